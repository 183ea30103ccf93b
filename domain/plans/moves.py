"""Which records a rename takes with it: a resource's, a module's or a provider's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from ..address import Address, is_within
from ..config.nodes import Declaration, Move, Node, NodeKind
from ..errors import InvalidSpec
from ..records.record import Mode, Record, ResourceObject

MODES: dict[NodeKind, Mode] = {NodeKind.RESOURCE: "managed", NodeKind.DATA: "data"}


def moved_below(old: Address, new: Address, recorded: Iterable[Address]) -> dict[Address, Address]:
    return {address: new + address.removeprefix(old) for address in recorded if is_within(address, old)}


def resolve_moves(
    declaration: Declaration, records: Mapping[Address, Record]
) -> tuple[dict[Address, Address], dict[Address, Address]]:
    """Each recorded address that `$from` moves, with where it goes: now, and once that place is decided."""
    nodes = declaration.nodes
    resolved: dict[Address, Address] = {}
    later: dict[Address, Address] = {}
    # The most exact `$from` wins, so that a resource can be renamed along with its module.
    for move in sorted(declaration.moves, key=lambda move: -len(move.old)):
        left = (address for address in records if address not in resolved and address not in later)
        for old, new in moved_below(move.old, move.new, left).items():
            if is_within(move.new, move.old) and is_within(old, move.new):
                continue  # a move into its own old address, which has been made already
            if new not in nodes and declaration.may_yet_declare(new):
                _check_that_it_can_wait(move, old, new, nodes)
                later[old] = new
                continue
            _check(move, old, new, nodes, records, taken=new in resolved.values())
            resolved[old] = new
    for struct in (each for each in declaration.undecided if each.takes_from):
        left = (address for address in records if address not in resolved and address not in nodes)
        later = dict.fromkeys(filter(struct.may_take, left), struct.address) | later
    return resolved, later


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
    move: Move,
    old: Address,
    new: Address,
    nodes: Mapping[Address, Node],
    records: Mapping[Address, Record],
    *,
    taken: bool,
) -> None:
    node = nodes.get(new)
    if new in records or taken:
        problem, hint = f"{new} has a record too", "Remove `$from`, or drop one record with `deed state rm`."
    elif node is None:
        problem, hint = f"nothing is declared at {new}", f"Give its new place a `$from` of its own: {old}."
    elif MODES.get(node.kind) != records[old].metadata.mode:
        problem, hint = f"it is recorded as {records[old].metadata.mode}, and {new} is not", "Remove `$from`."
    else:
        return
    raise InvalidSpec(f"{old} cannot move to {new}: {problem}", where=[move.position], hint=hint)
