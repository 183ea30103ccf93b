"""From the graph to a `Declaration`. What the engine has no place for yet is refused here, by name."""

from collections.abc import Callable, Iterable

from ...domain.config.nodes import Declaration, Lifecycle, Move, Node, NodeKind, Results, Trigger, Undecided
from .config.settings import BUILT_IN
from .errors import position_of, unsupported
from .graph.nodes import Graph, GraphNode
from .graph.refactoring import Refactoring


def declaration_of(
    graph: Graph, refactoring: Refactoring, notes: Iterable[str], decide: Callable[[Results], Declaration]
) -> Declaration:
    _refuse_what_has_no_place(graph, refactoring)
    nodes = {address: _node(each) for address, each in graph.nodes.items() if not _is_built_in(each)}
    undecided = tuple(
        Undecided(each.address, each.dependencies, position_of(each.pos)) for each in graph.undecided
    )
    declared = Declaration(nodes, undecided=undecided)
    # A record that moves to where nothing is declared is deleted, which it can be where it is.
    moves = tuple(
        Move(old, new, position_of(pos))
        for old, new, pos in refactoring.moves
        if new in nodes or declared.may_yet_declare(new)
    )
    warnings = [
        f"{failure.where[0]}: {failure.what}" for check in graph.checks for failure in check.failures({})
    ]
    all_notes = tuple(dict.fromkeys([*notes, *refactoring.notes, *warnings]))
    return Declaration(nodes, moves, undecided, decide if undecided else None, all_notes)


def _is_built_in(node: GraphNode) -> bool:
    return node.provider is not None and node.provider.source == BUILT_IN


def _refuse_what_has_no_place(graph: Graph, refactoring: Refactoring) -> None:
    for address, pos in refactoring.forgets.items():
        hint = f"Forget {address} with `deed state rm`. The block can then stay."
        raise unsupported(pos, "removed without `destroy = true` yet", hint)
    for check in graph.checks:
        if check.dependencies:
            raise unsupported(
                check.pos, "a check that reads resources or data sources yet", "Use a postcondition."
            )
    for construct, pos in graph.apply_time_uses.items():
        raise unsupported(pos, f"{construct} yet", "Use a time_static or a random_uuid resource.")
    for node in graph.nodes.values():
        if node.check is not None:
            raise unsupported(node.pos, "a data source in a check yet", "Use a postcondition.")
        if node.kind is NodeKind.RESOURCE and _is_built_in(node):
            raise unsupported(node.pos, "terraform_data yet", "Use a null_resource.")


def _node(node: GraphNode) -> Node:
    checks = node.result_checks

    def check_result(results: Results) -> None:
        for check in checks:
            check(results)

    return Node(
        node.address,
        node.kind,
        node.configure,
        node.type,
        node.provider,
        node.dependencies,
        position_of(node.pos),
        _lifecycle(node) if node.kind is NodeKind.RESOURCE else Lifecycle(),
        node.import_id,
        check_result if checks else None,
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
