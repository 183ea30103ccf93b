"""Which part of a node a reference names. A trace has only the attribute, so this follows the syntax."""

from ..domain.config.nodes import Trigger
from .cue.errors import Failure
from .cue.evaluator import Evaluator
from .cue.expressions import evaluate, operand
from .cue.syntax import Expr, Index, Selector
from .cue.vertex import Env, Vertex
from .sites import Site

_MOST_ALIASES = 50


def part_named_by(ev: Evaluator, vertex: Vertex) -> Trigger | None:
    """None unless the value is plainly a reference into a node, through any number of other names."""
    start = len(ev.seen)
    try:
        return _of_vertex(ev, vertex, _MOST_ALIASES)
    except Failure:
        return None
    finally:
        del ev.seen[start:]


def _of_vertex(ev: Evaluator, vertex: Vertex, aliases_left: int) -> Trigger | None:
    expanded = ev.expanded(vertex)
    if isinstance(origin := (expanded.chosen or expanded).origin, Site):
        return Trigger(origin.address)
    references = [(expr, env) for expr, env, _ in vertex.conjuncts if expr.is_reference]
    named = {_of_expression(ev, *each, aliases_left - 1) for each in references if aliases_left} - {None}
    return named.pop() if len(named) == 1 else None


def _of_expression(ev: Evaluator, expr: Expr, env: Env, aliases_left: int) -> Trigger | None:
    if isinstance(expr, Selector | Index) and (base := _of_expression(ev, expr.base, env, aliases_left)):
        step = expr.label if isinstance(expr, Selector) else operand(ev, expr.index, env)
        return Trigger(base.address, (*base.path, step)) if isinstance(step, str | int) else None
    value = evaluate(ev, expr, env)
    return _of_vertex(ev, value, aliases_left) if isinstance(value, Vertex) else None
