"""From the graph to a `Declaration`."""

from collections.abc import Callable, Iterable, Mapping

from ...domain.address import Address
from ...domain.config.nodes import (
    Declaration,
    Lifecycle,
    Node,
    NodeKind,
    Refactoring,
    Results,
    Trigger,
    Undecided,
)
from ...domain.values.value import Marked
from .errors import position_of
from .graph.nodes import CheckBlock, Graph, GraphNode


def declaration_of(
    graph: Graph,
    refactoring: Callable[[Mapping[Address, str]], Refactoring],
    notes: Iterable[str],
    decide: Callable[[Results], Declaration] | None = None,
) -> Declaration:
    nodes = {address: _node(each) for address, each in graph.nodes.items()}
    waiting = {each.address for each in graph.undecided}  # a check that reads these is made in a later round
    nodes |= {each.address: _check(each) for each in graph.checks if waiting.isdisjoint(each.dependencies)}
    undecided = tuple(
        Undecided(each.address, each.dependencies, position_of(each.pos)) for each in graph.undecided
    )
    return Declaration(
        nodes,
        undecided=undecided,
        decide=decide if undecided else None,
        notes=tuple(dict.fromkeys(notes)),
        language="hcl",
        calls={address: position_of(pos) for address, pos in graph.calls.items()},
        refactoring=refactoring,
        secret_looking=graph.secret_looking,
    )


def _check(check: CheckBlock) -> Node:
    def configure(results: Results) -> Marked:
        return Marked({"failures": [f"{each.where[0]}: {each.what}" for each in check.failures(results)]})

    position = position_of(check.pos)
    return Node(check.address, NodeKind.CHECK, configure, dependencies=check.dependencies, position=position)


def _node(node: GraphNode) -> Node:
    checks = node.result_checks

    def check_result(results: Results) -> None:
        for check in checks:
            check(results)

    return Node(
        node.address,
        NodeKind.CHECK if node.check else node.kind,
        node.configure,
        node.type,
        node.provider,
        node.dependencies,
        position_of(node.pos),
        _lifecycle(node) if node.kind is NodeKind.RESOURCE else Lifecycle(),
        node.import_id,
        check_result if checks else None,
        waits_for=node.waits_for if node.kind in (NodeKind.DATA, NodeKind.EPHEMERAL) else None,
    )


def _lifecycle(node: GraphNode) -> Lifecycle:
    written = node.lifecycle
    assert written is not None
    ignored = (
        ((),) if written.ignores_all else tuple(dict.fromkeys(path for path, _ in written.ignore_changes))
    )
    triggers = tuple(Trigger(address, path) for address, path, _ in node.triggers)
    # Absent means False here, where in CUE it leaves the record's flag as it is.
    return Lifecycle(
        written.create_before_destroy, written.prevent_destroy, ignored, replace_triggered_by=triggers
    )
