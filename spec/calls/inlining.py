"""Takes modules' inputs and outputs out of a graph, so that the engine sees only nodes that it settles.

Each is worked out when a node reads it. A rollback can then decide a condition from the records alone.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from operator import is_

from ...domain.address import Address
from ...domain.config.nodes import Node, NodeKind, Results, Undecided
from ...domain.errors import InvalidSpec
from ...domain.graph import find_cycle, reachable, reversed_edges
from ...domain.values.value import Marked


class Inlined:
    """Nodes whose results are what they configure, each kept while what it reads stays the same."""

    def __init__(self, nodes: Mapping[Address, Node]) -> None:
        self.nodes = nodes
        self._kept: dict[Address, tuple[list[Marked | None], Marked]] = {}

    def over(self, results: Results) -> Results:
        return _WithInlined(self, results)

    def result(self, address: Address, results: Results) -> Marked:
        node, kept = self.nodes[address], self._kept.get(address)
        read = [results.get(each) for each in node.dependencies]
        if kept is None or not all(map(is_, read, kept[0])):
            kept = self._kept[address] = read, node.configure(results)
        return kept[1]


class _WithInlined(Mapping[Address, Marked]):
    def __init__(self, inlined: Inlined, results: Results) -> None:
        self._inlined, self._results = inlined, results
        self._found: dict[Address, Marked] = {}

    def __getitem__(self, address: Address) -> Marked:
        if address not in self._inlined.nodes:
            return self._results[address]
        if address not in self._found:
            self._found[address] = self._inlined.result(address, self)
        return self._found[address]

    def __iter__(self) -> Iterator[Address]:
        return iter({**dict.fromkeys(self._results), **self._inlined.nodes})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def inline(
    nodes: Mapping[Address, Node], undecided: Iterable[Undecided], parts: set[Address]
) -> tuple[dict[Address, Node], tuple[Undecided, ...], Inlined]:
    """The other nodes, all that is undecided or reads what is, and the `parts` that can be worked out."""
    waiting = {each.address: each for each in undecided}
    edges = {at: node.dependencies for at, node in nodes.items()}
    _refuse_cycle(nodes, edges)
    readers = reversed_edges(edges)
    missing = {each for others in edges.values() for each in others if each not in nodes}
    for address in reachable(missing, lambda at: readers.get(at, ())) - missing:
        waiting.setdefault(address, Undecided(address, edges[address], nodes[address].position))
    decided = {at: node for at, node in nodes.items() if at not in waiting}
    inlined = Inlined({at: node for at, node in decided.items() if at in parts})

    def passed_through(address: Address) -> tuple[Address, ...]:
        if address in decided:
            return edges[address] if address in parts else ()
        return waiting[address].dependencies if address in waiting else ()

    @cache
    def nearest(dependencies: tuple[Address, ...]) -> tuple[Address, ...]:
        return tuple(
            sorted(at for at in reachable(dependencies, passed_through) if at in decided and at not in parts)
        )

    @cache
    def resources_behind(addresses: tuple[Address, ...]) -> tuple[Address, ...]:
        behind = reachable((at for at in addresses if at in parts), lambda at: edges.get(at, ()))
        return tuple(
            at for at in sorted({*addresses, *behind} & decided.keys()) if nodes[at].kind is NodeKind.RESOURCE
        )

    def reading_through(node: Node) -> Node:
        configure, check = node.configure, node.check_result
        return replace(
            node,
            configure=lambda results: configure(inlined.over(results)),
            check_result=check and (lambda results: check(inlined.over(results))),
            dependencies=nearest(node.dependencies)
            if not parts.isdisjoint(node.dependencies)
            else node.dependencies,
            waits_for=node.waits_for and resources_behind(node.waits_for),
        )

    return (
        {at: reading_through(node) for at, node in decided.items() if at not in parts},
        tuple(replace(each, dependencies=nearest(each.dependencies)) for each in waiting.values()),
        inlined,
    )


def _refuse_cycle(nodes: Mapping[Address, Node], edges: Mapping[Address, tuple[Address, ...]]) -> None:
    if loop := find_cycle({at: [each for each in others if each in nodes] for at, others in edges.items()}):
        raise InvalidSpec(
            f"dependency cycle: {' -> '.join(loop)}",
            where=dict.fromkeys(nodes[each].position for each in loop[:10]),
            hint="Each of these waits for the next. Move what they share into a plain field that both read.",
        )
