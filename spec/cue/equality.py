"""Whether two values are the same."""

from typing import TYPE_CHECKING

from .closedness import is_closed
from .rules import PatternRule
from .scalars import same_check
from .syntax import ABSENT, OPTIONAL, Pattern
from .vertex import NO_ATOM, Native, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


def same_value(ev: "Evaluator", left: Vertex, right: Vertex) -> bool:
    """For telling disjuncts apart, so types, optional fields and closedness count."""
    left, right = ev.expanded(left), ev.expanded(right)
    if left is right:
        return True
    if left.work is not None or right.work is not None:
        return False
    left, right = _only(left), _only(right)
    if left.failure is not None or right.failure is not None:
        first, second = left.failure, right.failure
        return bool(first and second and first.severity == second.severity and _same_source(left, right))
    if left.disjuncts or right.disjuncts:
        return len(left.disjuncts) == len(right.disjuncts) and all(
            any(mark == other_mark and same_value(ev, one, other) for other, other_mark in right.disjuncts)
            for one, mark in left.disjuncts
        )
    if left.kinds != right.kinds or left.atom != right.atom or left.composite != right.composite:
        return False
    is_concrete = left.atom is not NO_ATOM or left.composite  # and so has passed its checks
    if not is_concrete and not (
        len(left.checks) == len(right.checks)
        and all(any(same_check(one, other) for other in right.checks) for one in left.checks)
    ):
        return False
    if (left.tail is None) != (right.tail is None) or is_closed(left) != is_closed(right):
        return False
    return _natives(left) == _natives(right) and _same_arcs(ev, left, right)


def same_fields(ev: "Evaluator", left: Vertex, right: Vertex) -> bool:
    """For structs that are not finished, of which `cue` compares the patterns too."""
    return (
        _patterns(left) == _patterns(right)
        and _natives(left) == _natives(right)
        and _same_arcs(ev, left, right)
    )


def _same_arcs(ev: "Evaluator", left: Vertex, right: Vertex) -> bool:
    ours = {label: arc for label, arc in left.arcs.items() if arc.presence < ABSENT}
    theirs = {label: arc for label, arc in right.arcs.items() if arc.presence < ABSENT}
    if ours.keys() != theirs.keys():
        return False
    for label, arc in ours.items():
        other = theirs[label]
        if arc.presence != other.presence:
            return False
        if not (arc.presence == OPTIONAL and _same_source(arc, other)) and not same_value(ev, arc, other):
            return False
    return True


def _only(vertex: Vertex) -> Vertex:
    return (vertex.chosen or vertex) if len(vertex.disjuncts) < 2 else vertex


def _same_source(left: Vertex, right: Vertex) -> bool:
    if left.conjuncts is right.conjuncts:
        return left.failure is right.failure
    return {conjunct[0] for conjunct in left.conjuncts} == {conjunct[0] for conjunct in right.conjuncts}


def _natives(vertex: Vertex) -> set[Native]:
    return {member.source for member in vertex.members if isinstance(member.source, Native)}


def _patterns(vertex: Vertex) -> set[Pattern]:
    return {rule.pattern for rule in vertex.rules if isinstance(rule, PatternRule)}
