"""The entry of a copied struct: the reference at whose place its fields count as written, in `ordering`."""

from typing import TYPE_CHECKING

from .errors import Failure
from .expressions import evaluate
from .scalars import is_top
from .source import Pos
from .syntax import Conjunction, Expr, StructLit, is_path
from .vertex import REPEATED, Env, Link, Vertex, Via

if TYPE_CHECKING:
    from .evaluator import Evaluator
    from .expansion import Expansion


def entry_of(work: "Expansion", target: Vertex, via: Via, reference: Expr | None) -> Pos | None:
    """`cue` adds a target once, where it is first named. Here it may come again, for its closedness alone."""
    entry = _entry(work, target, via, reference)
    if len(work.turn) == 2:
        work.vertex.keeps_order = entry is None and bool(work.vertex.stands_for)
    if entry is REPEATED or target.anonymous:
        return entry
    if work.entries is None:
        work.entries = {}
    original = id(target.stands_for or target.conjuncts)
    first = work.entries.setdefault(original, entry)
    if target.stands_for:
        return entry
    work.entries[original] = REPEATED
    return first if entry or first is REPEATED else None


def _entry(work: "Expansion", target: Vertex, via: Via, reference: Expr | None) -> Pos | None:
    """With none, the target's fields keep the order that they have there."""
    if via.entry is REPEATED:
        return REPEATED
    if reference is None or not reference.is_reference or type(reference) is Link:
        return None if _only_renames(work, target) else via.entry
    if not _only_renames(work, target) or target.is_let or _is_passing(target):
        return via.entry or reference.pos
    return None


def _is_passing(vertex: Vertex | None) -> bool:
    """Whether it is part of an operand, which `cue` copies and never shares."""
    while vertex is not None and (not vertex.anonymous or vertex.is_let):
        vertex = vertex.parent
    return vertex is not None


def _only_renames(work: "Expansion", target: Vertex) -> bool:
    """Whether nothing is added to the target, so that `cue` would share it."""
    vertex = work.vertex
    if work.picks or work.adds_more:
        return False
    conjuncts = vertex.stands_for or vertex.conjuncts
    for expr, _, via in conjuncts:
        terms = expr.terms if type(expr) is Conjunction else (expr,)
        if StructLit in map(type, terms) and via.entry is not REPEATED:
            work.adds_more = True  # as most do
            return False
    written = [each for each in conjuncts if not is_top(each[0])]
    written = [each for each in written if each[2].entry is not REPEATED] or written
    is_sole = len(written) == 1 and not isinstance(written[0][0], Conjunction | StructLit)
    if not is_sole and not (written and all(_names(work.ev, expr, env, target) for expr, env, _ in written)):
        return False
    if _is_under_definition(vertex) and not _is_closed_deeply(target):
        return False
    vertex.stands_for = target.conjuncts
    return True


def _is_under_definition(vertex: Vertex) -> bool:
    return any(_is_from_definition(via) for _, _, via in vertex.conjuncts) or vertex.in_definition()


def _is_from_definition(via: Via) -> bool:
    """`cue` forgets so at a reference to an open struct, within an embedding."""
    if via.references and any(scope.enclosing for scope in via.scopes):
        return _closes_deeply(via) and _is_closed_deeply(via.references[-1][0])
    return _closes_deeply(via)


def _is_closed_deeply(target: Vertex) -> bool:
    return any(_closes_deeply(member.via) for member in target.members) or target.in_definition()


def _closes_deeply(via: Via) -> bool:
    return any(scope.closes and not scope.shallow for scope in via.scopes)


def _names(ev: "Evaluator", expr: Expr, env: Env, target: Vertex) -> bool:
    """Whether it is only a name for the target, or several."""
    if type(expr) is Conjunction:
        return all(is_top(term) or _names(ev, term, env, target) for term in expr.terms)
    try:
        return is_path(expr) and evaluate(ev, expr, env) is target
    except Failure:
        return False
