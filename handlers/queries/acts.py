"""What a transaction did, as an act for each thing that an auditor counts. Values are opened on demand."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeAlias

from ...domain import events as ev
from ...domain.address import Address
from ...domain.diff import AttributeChange
from ...domain.errors import KeyUnavailable
from ...domain.events.actions import OUTSIDE_ACTIONS, action_of
from ...domain.records.object_diff import differences
from ...domain.records.record import Output
from ...domain.state.history import OutputRow, ResourceEntry, TransactionRow, is_version, output_resource
from ...domain.team.members import describe_change
from ...domain.values.value import Marked
from ...store.store import Store

Sides: TypeAlias = tuple[Marked | None, Marked | None]
Step: TypeAlias = ResourceEntry[ev.ResourceEvent]


@dataclass(frozen=True, slots=True)
class ChangeEntry:
    address: Address
    type: str
    action: str  # one of `ACTIONS`; "policy" is followed by its name
    outcome: str = "done"  # or failed, in doubt, running, skipped; of a policy: violated, added, …
    attributes: tuple[str, ...] = ()
    changes: tuple[AttributeChange, ...] = ()
    moved_from: Address | None = None
    deposed: str | None = None
    error: str | None = None
    withheld: str | None = None  # why its values cannot be shown
    resource: str | None = None
    at: datetime | None = None
    outside: bool = False  # it was done outside deed, and the transaction only found it
    caused_by: tuple[Address, ...] = ()  # of a side effect
    until: datetime | None = None  # of a lock
    holder: str | None = None  # of a lock that is freed: the transaction that took it
    found: tuple[AttributeChange, ...] = ()  # of a drift finding in a transaction's view: what differed
    detail: str | None = None  # of an act of the team, in words
    text_found: str | None = None  # of a search for a value: "appeared" or "went"


@dataclass(frozen=True, slots=True)
class Act:
    entry: ChangeEntry
    sides: Callable[[], Sides] | None = None  # its values before and after; raises `KeyUnavailable`

    def with_values(self, *, reveal: bool) -> ChangeEntry:
        try:
            return (
                replace(self.entry, changes=differences(*self.sides(), reveal=reveal))
                if self.sides
                else self.entry
            )
        except KeyUnavailable as error:
            return replace(self.entry, withheld=error.what)


def acts_of(
    store: Store, row: TransactionRow, *, is_running: bool, resources: Collection[str] | None = None
) -> Iterator[Act]:
    """With `resources`, only the acts that concern those."""
    txn = row.opened.txn
    steps = store.history.steps_of(txn, resources)
    unpaired = {step.seq for step in _deletions_with_no_successor(steps)}
    yield from step_acts(store, steps, unpaired)
    yield from _unanswered(steps, is_running=is_running)
    is_unfinished = row.outcome != "succeeded" and not is_running
    own = store.events_of(txn) if is_unfinished or store.audit.has_own_acts(row) else []
    others = [
        *own_acts(store, row, own, steps),
        *(_skipped(row, own, steps) if is_unfinished and resources is None else ()),
        *(output_act(store, each) for each in store.history.outputs_of(txn)),
    ]
    yield from (each for each in others if resources is None or each.entry.resource in resources)


def closing_acts(store: Store, row: TransactionRow) -> Iterator[Act]:
    """Those that can be told only once the transaction is over."""
    steps = store.history.steps_of(row.opened.txn)
    yield from (_version_step(store, step) for step in _deletions_with_no_successor(steps))
    yield from _unanswered(steps, is_running=False)
    if row.outcome != "succeeded":
        yield from _skipped(row, store.events_of(row.opened.txn), steps)


def step_acts(store: Store, steps: Iterable[Step], unpaired: Collection[int] = ()) -> Iterator[Act]:
    """A deletion that is half of a replacement is told with the other half, unless it is among `unpaired`."""
    for step in steps:
        event = step.event
        if isinstance(event, ev.Deleted) and event.replaced and step.seq not in unpaired:
            continue
        if is_version(step):
            yield _version_step(store, step)
        elif isinstance(event, ev.ChangeFailed):
            entry = _entry_of(step, store.audit.type_of(event.resource))
            outcome = "in doubt" if event.in_doubt else "failed"
            yield Act(replace(entry, outcome=outcome, error=error_in(store, event)))
        elif isinstance(event, ev.DoubtSettled):
            yield Act(_entry_of(step, store.audit.type_of(event.resource)))


def own_acts(
    store: Store, row: TransactionRow, events: Iterable[ev.Event], steps: Sequence[Step]
) -> Iterator[Act]:
    """Those of the transaction's own stream. A finding that its `steps` take in is told there."""
    taken_in = {each.event.resource for each in steps if isinstance(each.event, ev.Refreshed | ev.Vanished)}
    for event in events:
        entry = ChangeEntry("", "", action_of(event) or "", at=row.opened_at)
        match event:
            case ev.DriftSeen() if event.resource not in taken_in:
                yield _finding(store, event, entry)
            case ev.PolicyViolated():
                violated = replace(entry, action=f"policy {event.policy}", outcome="violated")
                yield Act(
                    replace(violated, address=event.address or "the plan", error=error_in(store, event))
                )
            case ev.PolicyChanged():
                yield Act(replace(policy_entry(event.policy, event.change), at=row.opened_at))
            case _ if isinstance(event, ev.TeamEvent):
                yield Act(_team_entry(event, entry))
            case ev.LockPlaced():
                yield from (Act(replace(entry, address=at, until=event.until)) for at in event.addresses)
            case ev.LockReleased() if row.opened.kind == "unlock":
                yield Act(replace(entry, address=event.address, holder=event.holder))


def policy_entry(name: str, change: str) -> ChangeEntry:
    return ChangeEntry(name, "policy", f"policy {name}", change)


def output_act(store: Store, row: OutputRow) -> Act:
    earlier = store.history.output_before(row)
    action = "delete" if row.sealed is None else "update" if earlier and earlier.sealed else "create"

    def sides() -> Sides:
        before, after = (store.outputs([each] if each else []).get(row.name) for each in (earlier, row))
        return marked_output(before), marked_output(after)

    return Act(ChangeEntry(row.name, "output", action, resource=output_resource(row.name), at=row.at), sides)


def marked_output(output: Output | None) -> Marked | None:
    return output and Marked({"value": output.value}, frozenset(("value", *path) for path in output.secret))


def version_act(store: Store, action: str, before: ev.RecordChanged | None, after: ev.RecordChanged) -> Act:
    metadata = after.metadata or (before and before.metadata)
    entry = ChangeEntry(
        after.address,
        metadata.type if metadata else "",
        action,
        attributes=after.attributes,
        resource=after.resource,
    )
    return Act(entry, lambda: (marked_version(store, before), marked_version(store, after)))


def marked_version(store: Store, version: ev.RecordChanged | None) -> Marked | None:
    current = store.record(version).current if version and version.metadata else None
    return current and current.marked


def error_in(store: Store, event: ev.Event) -> str | None:
    with suppress(KeyUnavailable):
        return store.open(event.payload).error if event.payload else None
    return None


def _team_entry(event: ev.TeamEvent, entry: ChangeEntry) -> ChangeEntry:
    subject, detail = "team", "late results were taken in that nothing in the log authorises"
    match event:
        case ev.TeamCreated():
            detail = f"the team is started, and {describe_change(event.founder)}"
        case ev.TeamChanged():
            detail = describe_change(event.to)
        case ev.Proposed():
            what = describe_change(event.team_change) if event.team_change else f"this {event.kind}"
            subject, detail = event.txn, f"proposed {what}"
        case ev.Reviewed():
            subject, detail = event.proposal, "approved" if event.verdict == "approve" else "rejected"
        case ev.GlassBroken():
            detail = f"went ahead with no approvals: {event.reason}"
    return replace(entry, address=subject, type="team" if subject == "team" else "proposal", detail=detail)


def _entry_of(step: Step, type_name: str) -> ChangeEntry:
    event, action = step.event, action_of(step.event) or ""
    return ChangeEntry(
        event.address,
        type_name,
        action,
        attributes=getattr(event, "attributes", ()),
        moved_from=getattr(event, "previous", None),
        deposed=getattr(event, "deposed", None),
        resource=event.resource,
        at=step.at,
        outside=action in OUTSIDE_ACTIONS,
        caused_by=getattr(event, "causes", ()),
    )


def _version_step(store: Store, step: ResourceEntry[Any]) -> Act:
    before = store.history.version_before(step)
    is_replacement = isinstance(step.event, ev.Created) and step.event.replaces
    if is_replacement and before and isinstance(before.event, ev.Deleted) and not before.event.deposed:
        before = store.history.version_before(before)
    act = version_act(store, "", before and before.event, step.event)
    return replace(act, entry=_entry_of(step, act.entry.type))


def _finding(store: Store, seen: ev.DriftSeen, entry: ChangeEntry) -> Act:
    def sides() -> Sides:
        recorded = store.history.version_numbered(seen.resource, seen.revision)
        found = seen.payload and store.open(seen.payload)
        return marked_version(store, recorded and recorded.event), found and Marked(
            found.observed, found.secret
        )

    described = replace(
        entry,
        address=seen.address,
        type=store.audit.type_of(seen.resource),
        attributes=seen.attributes,
        resource=seen.resource,
        outside=True,
    )
    return Act(described, None if seen.status == "healed" else sides)


def _deletions_with_no_successor(steps: Sequence[Step]) -> list[Step]:
    replaced = {each.event.resource for each in steps if action_of(each.event) == "replace"}
    return [
        each
        for each in steps
        if isinstance(each.event, ev.Deleted) and each.event.replaced and each.event.resource not in replaced
    ]


def _unanswered(steps: Iterable[Step], *, is_running: bool) -> Iterator[Act]:
    waiting: dict[tuple[str, str | None], ChangeEntry] = {}
    for step in steps:
        event = step.event
        slot = event.resource, getattr(event, "deposed", None)
        if isinstance(event, ev.ChangeStarted):
            waiting[slot] = _entry_of(step, event.type)
        elif isinstance(event, ev.Created | ev.Updated | ev.Deleted | ev.ChangeFailed):
            waiting.pop(slot, None)
    return (Act(replace(each, outcome="running" if is_running else "in doubt")) for each in waiting.values())


def _skipped(row: TransactionRow, own: Iterable[ev.Event], steps: Iterable[Step]) -> Iterator[Act]:
    only_noted = ev.Refreshed | ev.Vanished | ev.Moved | ev.SideEffect
    started = {step.event.address for step in steps if not isinstance(step.event, only_noted)}
    for planned in (each for each in own if isinstance(each, ev.ChangesPlanned)):
        for address, action in planned.actions:
            if address not in started:
                yield Act(ChangeEntry(address, "", action, "skipped", at=row.closed_at or row.opened_at))
