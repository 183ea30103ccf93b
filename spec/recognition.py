"""What a vertex's conjuncts tell of it: whether it is a node, and whether the author wrote it."""

from typing import Any

from ..domain.values.schema import Block
from .cue.evaluator import Evaluator
from .cue.rules import NativeRule
from .cue.syntax import REGULAR, Atom
from .cue.vertex import Data, Traced, Vertex
from .natives import NodeStruct


def is_written(arc: Vertex) -> bool:
    """Whether the author gave the field anything, beyond what its schema gives."""
    for expr, _, _ in arc.conjuncts:
        if (not expr.pos.source.generated and type(expr) is not Traced) or type(expr) is Data:
            return True
    return False


def native_rule(vertex: Vertex) -> NativeRule | None:
    for rule in vertex.rules:
        if type(rule) is NativeRule and type(rule.native) is NodeStruct:
            return rule
    return None


def _kind_field(vertex: Vertex) -> Vertex | None:
    """A key of that name in a provider's result, or in parsed text, declares nothing."""
    arc = vertex.arcs.get("$kind")
    if arc is None or arc.presence != REGULAR or all(type(expr) is Data for expr, _, _ in arc.conjuncts):
        return None
    return arc


def has_kind(vertex: Vertex) -> bool:
    return _kind_field(vertex) is not None or native_rule(vertex) is not None


def is_made_as_node(vertex: Vertex) -> bool:
    """Whether a node's definition gave it its kind. In an attribute, the author's `$kind` is only a key."""
    arc = _kind_field(vertex)
    if arc is not None and any(type(e) is Atom and e.pos.source.generated for e, _, _ in arc.conjuncts):
        return True
    return native_rule(vertex) is not None


def is_constraint(block: Block, label: str, value: Vertex) -> bool:
    """A struct or list on an attribute that only the provider sets can be nothing else."""
    attribute = block.attributes.get(label)
    return attribute is not None and attribute.computed and not attribute.optional and value.composite


def written_kind(ev: Evaluator, vertex: Vertex) -> Any:
    arc = _kind_field(vertex)
    if arc is None:
        return None
    arc = ev.expanded(arc)
    return (arc.chosen or arc).atom
