"""`--exclude`: what must stay out of a plan along with what is named."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from ..address import Address, is_within
from ..config.nodes import Node, NodeKind, Undecided
from ..graph import reachable, reversed_edges
from ..records.record import Record
from .selection import matching, may_select_within, select
from .unmanaged import up_to_listing


def named_by(
    patterns: Collection[str],
    types: Mapping[Address, str],
    undecided: Iterable[Undecided],
    *,
    is_listing: bool,
) -> set[Address]:
    """A pattern must name something, unless that may show only in a listing or once a struct is decided."""

    def may_name_later(pattern: str) -> bool:
        return (is_listing and pattern != up_to_listing(pattern)) or any(
            is_within(pattern, each.address) or may_select_within(pattern, each.address, ())
            for each in undecided
            if each.address
        )

    select((each for each in patterns if not may_name_later(each)), types, flag="--exclude")
    return matching(patterns, types)


def excluded_with(
    named: Iterable[Address],
    nodes: Mapping[Address, Node],
    records: Mapping[Address, Record],
    leaving: Collection[Address],
    moves: Mapping[Address, Address],
    conditions: Iterable[Undecided] = (),
) -> set[Address]:
    """`records` are as after the moves, and `leaving` names what the plan would delete."""
    follows: dict[Address, list[Address]] = defaultdict(list)
    for address, node in nodes.items():
        for dependency in node.dependencies:
            follows[dependency].append(address)
    for old, new in moves.items():
        follows[old].append(new)
        follows[new].append(old)
    for address, record in records.items():
        # What an object that stays still uses is not destroyed.
        follows[address] += (each for each in record.metadata.dependencies if each in leaving)
        for obj in record.objects if address in leaving else ():
            follows[obj.binding.instance.address].append(address)
    for struct in conditions:
        # Its members were decided by values that will not be applied.
        within = [address for address in leaving if struct.holds(address)]
        for dependency in struct.dependencies:
            follows[dependency] += within
    return reachable(named, lambda address: follows.get(address, ()))


def with_dependents(named: Iterable[Address], records: Mapping[Address, Record]) -> set[Address]:
    """For a drift read, which has the records alone."""
    dependents = reversed_edges({at: record.metadata.dependencies for at, record in records.items()})
    return reachable(named, lambda address: dependents.get(address, ()))


def outputs_of_what_stays(
    nodes: Mapping[Address, Node], records: Collection[Address], staying: set[Address]
) -> set[Address]:
    """For a destroy: the outputs that read records, and none that is to go."""
    outputs = (address for address, node in nodes.items() if node.kind is NodeKind.OUTPUT)
    inputs = {
        name: reachable([name], lambda at: nodes[at].dependencies).intersection(records) for name in outputs
    }
    return {name for name, read in inputs.items() if read and read <= staying}
