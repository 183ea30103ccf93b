"""What is left to do of a saved plan, once parts of it are done or only parts are wanted."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from ..address import Address
from ..errors import NOTHING_APPLIED, Refused
from ..graph import reachable
from ..records.record import Record
from ..state.prior_state import PriorState
from ..state.working_state import StateEdits, WorkingState
from ..text_output import command_line
from .exclusion import excluded_with
from .plan import UNPLANNED, Action, Change, Plan
from .selection import select


def narrowed(
    plan: Plan,
    then: PriorState,
    now: PriorState,
    done: Collection[Address],
    only: tuple[str, ...],
    exclude: tuple[str, ...] = (),
) -> Plan:
    """The plan, to be carried out on today's records. `done` names what its earlier applies finished."""
    unmoved = {old: new for old, new in plan.edits.moves.items() if _is_still_there(old, then, now)}
    moved_here = {
        new: old for old, new in plan.edits.moves.items() if old in unmoved or new not in now.records
    }
    pending = [
        each
        for each in plan.changes
        if each.address not in done and (each.is_work or each.address in moved_here)
    ]
    excluded = _excluded(plan, pending, unmoved, exclude)
    wanted = _wanted(plan, pending, unmoved, only, excluded)
    # Only a rollback or a revert forgets or reinstates, and a proposal of one is never narrowed.
    edits = StateEdits(
        forget=tuple(at for at in plan.edits.forget if at not in done and _is_still_there(at, then, now)),
        moves={old: new for old, new in unmoved.items() if new in wanted or not (only or exclude)},
        reinstate=tuple(each for each in plan.edits.reinstate if each.address not in done),
        identities={at: each for at, each in plan.edits.identities.items() if at not in done},
        moves_done=plan.edits.moves_done,
        tainted={at: flag for at, flag in plan.edits.tainted.items() if at not in done},
    )
    working_state = WorkingState("", now.records)
    working_state.apply_edits(edits)

    def is_as_planned(address: Address) -> bool:
        return _version(then.records, address) == _version(now.records, address)

    changes, results = list[Change](), dict(plan.results)
    for change in plan.changes:
        if change.address in done:
            if (record := now.records.get(change.address)) and record.current:
                results[change.address] = record.current.marked
        elif change.address in wanted or (
            not only and change.address not in excluded and is_as_planned(change.address)
        ):
            # An earlier apply of this plan may have taken in what the read found.
            changes.append(change if is_as_planned(change.address) else replace(change, reading=None))
    unmade = {each.address for each in pending} - wanted
    outputs = [
        replace(each, before=now.outputs.get(each.name))
        for each in plan.outputs
        if each.is_work
        and each.name not in done
        and each.name not in excluded
        and not (unmade and (each.after is None or _reads(plan, each.name, unmade)))
    ]
    return replace(
        plan,
        options=replace(
            plan.options, only=only or plan.options.only, exclude=(*plan.options.exclude, *exclude)
        ),
        edits=edits,
        records=working_state.records,
        results=results,
        changes=changes,
        outputs=outputs,
        stale_data=tuple(
            at for at in plan.stale_data if at in now.records and is_as_planned(at) and at not in excluded
        ),
        excluded=tuple(
            sorted(
                {
                    *plan.excluded,
                    *(excluded & {*unmade, *(each.name for each in plan.outputs if each.is_work)}),
                }
            )
        ),
    )


def _is_still_there(address: Address, then: PriorState, now: PriorState) -> bool:
    return address in now.records and now.records[address].identity.id == then.records[address].identity.id


def _excluded(
    plan: Plan, pending: list[Change], moves: Mapping[Address, Address], patterns: tuple[str, ...]
) -> set[Address]:
    if not patterns:
        return set()
    types = {change.address: change.type for change in plan.changes} | {
        each.name: "" for each in plan.outputs
    }
    named = select(patterns, dict.fromkeys(moves, "") | types, among="is in this plan", flag="--exclude")
    leaving = {change.address for change in pending if change.action is Action.DELETE and not change.deposed}
    return excluded_with(named, plan.nodes, plan.records, leaving, moves, plan.conditions)


def _wanted(
    plan: Plan,
    pending: list[Change],
    moves: Mapping[Address, Address],
    only: tuple[str, ...],
    excluded: set[Address],
) -> set[Address]:
    """A saved plan never draws anything in: what was reviewed is what is named."""
    if not only:
        return {change.address for change in pending} - excluded
    doable = {change.address: change.type for change in pending if change.action not in UNPLANNED}
    chosen: set[Address] = select(only, doable, among="is left to do in this plan") - excluded
    going = {change.address for change in pending if change.action in (Action.DELETE, Action.REPLACE)}
    needs: dict[Address, set[Address]] = defaultdict(set)
    needs.update((address, set(node.dependencies)) for address, node in plan.nodes.items())
    for old, new in moves.items():
        needs[old].add(new)  # nothing takes an address before its record has left
    for change in pending:
        if change.action is Action.DELETE and (record := plan.records.get(change.address)):
            for dependency in going & set(record.metadata.dependencies):
                needs[dependency].add(change.address)
    closed = {at for at in reachable(chosen, needs.__getitem__) if at in doable}
    flags = " ".join(f"--only {command_line(address)}" for address in sorted(closed))
    if closed != chosen:
        raise Refused(
            f"--only leaves out {', '.join(sorted(closed - chosen))}, which must come first",
            effect=NOTHING_APPLIED,
            hint=f"The smallest set that works is: {flags}",
        )
    return chosen


def _reads(plan: Plan, address: Address, others: set[Address]) -> bool:
    inputs = reachable([address], lambda at: plan.nodes[at].dependencies if at in plan.nodes else ())
    return not others.isdisjoint(inputs)


def _version(records: Mapping[Address, Record], address: Address) -> object:
    return records[address].identity if address in records else None
