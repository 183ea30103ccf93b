"""Which records a rename takes with it: a resource's, a module's or a provider's."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import zip_longest

from ..address import Address, address_steps, is_within
from ..config.nodes import Declaration, Move, Node, NodeKind
from ..errors import InvalidSpec
from ..records.record import Mode, Record, ResourceObject

MODES: dict[NodeKind, Mode] = {NodeKind.RESOURCE: "managed", NodeKind.DATA: "data"}
_DISPLACED = '"(displaced)"'


def moved_below(old: Address, new: Address, recorded: Iterable[Address]) -> dict[Address, Address]:
    return {address: new + address.removeprefix(old) for address in recorded if is_within(address, old)}


def displaced(address: Address, taken: Collection[Address] = ()) -> Address:
    """Where a record waits to be deleted, once another has its address."""
    aside = f"{address}.{_DISPLACED}"
    return displaced(aside, taken) if aside in taken else aside


def resolve_moves(
    declaration: Declaration, records: Mapping[Address, Record]
) -> tuple[dict[Address, Address], dict[Address, Address]]:
    """Each recorded address that `$from` moves, with where it goes: now, and once that place is decided.

    The moves are made all at once, so a record may take an address that another one leaves.
    """
    nodes = declaration.nodes
    resolved: dict[Address, Address] = {}
    later: dict[Address, Address] = {}
    arrivals: dict[Address, tuple[Move, Address]] = {}
    # The most exact `$from` wins, so that a resource can be renamed along with its module.
    for move in sorted(declaration.moves, key=lambda move: -len(move.old)):
        left = (address for address in records if address not in resolved and address not in later)
        for old, new in moved_below(move.old, move.new, left).items():
            if _is_done(move, records[old]) or old.endswith(_DISPLACED):
                continue
            if new not in nodes and declaration.may_yet_declare(new):
                _check_that_it_can_wait(move, old, new, nodes)
                later[old] = new
                continue
            _check(move, records[old], new, nodes, rival=arrivals[new][1] if new in arrivals else None)
            resolved[old], arrivals[new] = new, (move, old)
    for new, (move, old) in arrivals.items():
        if new in records and new not in resolved:
            if new in later or not is_shift(move.old, move.new):
                hint = "Remove `$from`, or drop one record with `deed state rm`."
                raise _cannot_move(move, old, new, f"{new} has a record too", hint)
            resolved[new] = displaced(new, records)  # the element that was taken out of the list
    for struct in (each for each in declaration.undecided if each.takes_from):
        left = (address for address in records if address not in resolved and address not in nodes)
        later = dict.fromkeys(filter(struct.may_take, left), struct.address) | later
    return resolved, later


def moves_done_by(
    declaration: Declaration, records: Mapping[Address, Record]
) -> dict[Address, tuple[Address, ...]]:
    """For each declared address that a `$from` names, where that leads. What is put there now stays there."""
    done: dict[Address, set[Address]] = defaultdict(set)
    for move in declaration.moves:
        for old, new in moved_below(move.old, move.new, declaration.nodes).items():
            if not _has_gone_inward(move, old):
                done[old].add(new)
    for address, record in records.items():
        # A `$from` in a struct that is not decided yet cannot be seen, and is still there.
        done[address].update(filter(declaration.may_yet_declare, record.metadata.moves_done))
    return {address: tuple(sorted(each)) for address, each in done.items() if each}


def is_shift(old: Address, new: Address) -> bool:
    """Whether they are the same place in two elements of one list."""
    before, after = address_steps(old), address_steps(new)
    differing = [step for pair in zip_longest(before, after) if pair[0] != pair[1] for step in pair]
    return bool(differing) and all(isinstance(step, int) for step in differing)


def relabelled(records: dict[Address, Record], sources: Mapping[str, str]) -> dict[Address, Record]:
    """With each object handed to the provider that succeeds its own. The facts stay, to show the change."""

    def handed_over(obj: ResourceObject) -> ResourceObject:
        instance = obj.binding.instance
        if instance.source not in sources:
            return obj
        # No version of the successor wrote it, so the successor is asked to upgrade it.
        binding = replace(
            obj.binding, instance=replace(instance, source=sources[instance.source]), version=""
        )
        return replace(obj, binding=binding)

    return (
        records
        if not sources
        else {
            address: replace(
                record,
                current=record.current and handed_over(record.current),
                deposed={key: handed_over(obj) for key, obj in record.deposed.items()},
            )
            for address, record in records.items()
        }
    )


def _check_that_it_can_wait(move: Move, old: Address, new: Address, nodes: Mapping[Address, Node]) -> None:
    if old in nodes:
        raise InvalidSpec(
            f"{old} cannot move to {new} until that is decided, and something else is declared at {old}",
            where=[move.position],
            hint=f"Apply the move first, and declare the new {old} after it.",
        )


def _check(
    move: Move, record: Record, new: Address, nodes: Mapping[Address, Node], rival: Address | None
) -> None:
    node, old = nodes.get(new), record.address
    if rival:
        problem = f"{new} has a record too, from {rival}"
        hint = "Take one out of `$from`, or drop one record with `deed state rm`."
    elif node is None:
        problem, hint = f"nothing is declared at {new}", f"Give its new place a `$from` of its own: {old}."
    elif MODES.get(node.kind) != record.metadata.mode:
        problem, hint = f"it is recorded as {record.metadata.mode}, and {new} is not", "Remove `$from`."
    else:
        return
    raise _cannot_move(move, old, new, problem, hint)


def _cannot_move(move: Move, old: Address, new: Address, problem: str, hint: str) -> InvalidSpec:
    return InvalidSpec(f"{old} cannot move to {new}: {problem}", where=[move.position], hint=hint)


def _is_done(move: Move, record: Record) -> bool:
    """Whether the record came to the old address after what `$from` means had left it."""
    below = record.address.removeprefix(move.old)
    noted = any(each + below in record.metadata.moves_done for each in (*move.by_way_of, move.new))
    return noted or _has_gone_inward(move, record.address)


def _has_gone_inward(move: Move, address: Address) -> bool:
    """As from `web` to `web.main`, whose records are still within the old address."""
    return is_within(move.new, move.old) and is_within(address, move.new)
