"""Looking for failures throughout a value. What is found sound is not checked again, nor is a copy of it."""

from typing import TYPE_CHECKING

from . import limits
from .errors import Failure, Severity, worst
from .scalars import Bound, is_top
from .syntax import MAYBE, REGULAR, REQUIRED, Conjunction, Expr, Special
from .vertex import CONCRETE, DIRECT, NO_ATOM, SOUND, UNSURE, UNTRIED, AsData, Data, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


def validate(ev: "Evaluator", vertex: Vertex, doubts: list[Vertex] | None, strict: int) -> Failure | None:
    if vertex.stamp < ev.epoch:
        vertex = ev.expand(vertex)
        if vertex.work is not None:
            return None
    failure = vertex.failure
    if vertex.presence == MAYBE and (doubts is not None or failure is None or failure.refused is None):
        return None  # it may never exist; but a misspelt name is a mistake either way
    if failure is not None and _counts(failure, strict):
        ev.read(vertex)
        return failure
    if doubts is not None and (vertex.doubtful or vertex.undecided):
        doubts.append(vertex)
        ev.seen += [trace for trace in (vertex.trace, vertex.shape) if trace]
    if (chosen := vertex.chosen) is not None:
        grade = _graded(ev, chosen) if chosen.composite or chosen.arcs else _own_grade(chosen)
        _grade(ev, vertex, grade, chosen.size)
        # Its disjuncts were checked when tried, but the host's values may have changed since.
        return validate(ev, chosen, doubts, 0) if ev.epoch > 1 and len(vertex.disjuncts) == 1 else None
    if strict < 2 and (
        vertex.grade >= SOUND or (vertex.named and not vertex.origin and _is_sound_copy(ev, vertex))
    ):
        return None
    grade, size = _own_grade(vertex), 1
    for leaf, _ in vertex.disjuncts:
        size += leaf.size
    for arc in list(vertex.arcs.values()) if vertex.arcs else ():
        if arc.presence > REQUIRED:
            continue
        if arc.label in ev.mentions:
            grade = UNSURE
            continue
        if arc.stamp < ev.epoch and arc.work is None:
            if ev.enforcing and _is_sound_data(arc):
                continue
            ev.expand(arc)
        is_bare_atom = arc.atom is not NO_ATOM and arc.plain and not (arc.trace or arc.failure or arc.work)
        if not is_bare_atom or arc.presence != REGULAR:
            if (failure := validate(ev, arc, doubts, strict - 1)) is not None:
                return failure
            if arc.grade < grade and (arc.grade < SOUND or type(arc.label) is not Special):
                grade = arc.grade
            if arc.presence == REQUIRED:
                grade = min(grade, SOUND)
        size += arc.size
    if vertex.checks and vertex.composite:
        start = len(ev.seen)
        failure = run_validators(ev, vertex)
        if failure is not None and _counts(failure, strict):
            return failure
        if not vertex.passed:
            grade = UNSURE
        if failure is not None and failure.is_unknown and doubts is not None:
            doubts.append(vertex)
        else:
            del ev.seen[start:]
    _grade(ev, vertex, grade, size)
    return None


def _counts(failure: Failure, strict: int) -> bool:
    return failure.is_fatal or (strict > 0 and failure.severity is Severity.INCOMPLETE)


def _own_grade(vertex: Vertex) -> int:
    if vertex.trace or vertex.shape or vertex.origin:
        return UNSURE
    if vertex.failure is not None:
        return SOUND if vertex.failure.severity is Severity.INCOMPLETE else UNSURE
    return CONCRETE if vertex.composite or vertex.atom is not NO_ATOM else SOUND


def _grade(ev: "Evaluator", vertex: Vertex, grade: int, size: int) -> None:
    vertex.size = size
    if vertex.trace or grade < SOUND:
        grade = UNSURE
        ev.unsure += 1
    if ev.may_remember():
        vertex.grade = grade


def _graded(ev: "Evaluator", vertex: Vertex) -> int:
    """Checks it on the side, if nothing has yet."""
    if vertex.grade == UNTRIED and ev.may_remember():
        vertex.grade = UNSURE
        start = len(ev.seen)
        validate(ev, vertex, None, 0)
        del ev.seen[start:]
    return vertex.grade


def _is_sound_copy(ev: "Evaluator", vertex: Vertex) -> bool:
    """Whether it only names a sound value, and perhaps definitions which that value was made from.

    So it is with a module's input: `#in: #Schema` where it is declared, and `#in: value` where it is used.
    """
    named = vertex.named
    if not vertex.composite or _own_grade(vertex) != CONCRETE:
        return False
    if sum([_names_in(expr) for expr, _, _ in vertex.conjuncts]) != len(named):
        return False
    for original in named:
        if original.stamp < ev.epoch or original.unchecked or original.opened:
            return False
        if all(each is original or each in original.definitions for each in named):
            break
    else:
        return False
    if not original.is_copied and _root(original) is not _root(vertex):
        original.is_copied = True  # nothing else would check it, so that pays only from the second copy
        return False
    if _graded(ev, original) < SOUND or not ev.may_share(vertex, original):
        return False
    # Whatever writes the value out walks all of it, and copies of copies multiply.
    ev.budget.spend(original.size // limits.SHARED_PER_STEP, vertex.conjuncts[0][0].pos)
    _grade(ev, vertex, original.grade, original.size)
    if vertex.grade == CONCRETE and vertex.keeps_order:
        vertex.original = original.original or original
    return True


def _is_sound_data(vertex: Vertex) -> bool:
    """Whether it is a part of a validator's subject, of which the schema asks nothing."""
    parts = [
        None if via.trace else expr for expr, _, via in vertex.conjuncts if via.trace or not is_top(expr)
    ]
    if len(parts) == 1 and type(parts[0]) is AsData and parts[0].target.grade == CONCRETE:
        vertex.grade = CONCRETE
    return vertex.grade == CONCRETE


def _root(vertex: Vertex) -> Vertex:
    while vertex.parent is not None and not vertex.anonymous:
        vertex = vertex.parent
    return vertex


def _names_in(expr: Expr) -> float:
    """How many values it names, if it does nothing else."""
    if expr.is_reference or (type(expr) is Data and type(expr.value) is Vertex):
        return 1
    if type(expr) is Conjunction:
        return sum(map(_names_in, expr.terms))
    return 0 if is_top(expr) else float("inf")


def run_validators(ev: "Evaluator", vertex: Vertex) -> Failure | None:
    if vertex.passed or vertex in ev.visiting:
        return None
    ev.visiting.add(vertex)
    found = None
    before = len(ev.seen), ev.unsure
    outer = ev.enforcing, ev.current, ev.via
    ev.enforcing, ev.current, ev.via = (
        [*ev.enforcing, *(check.pos for check in vertex.checks)],
        vertex,
        DIRECT,
    )
    try:
        for check in vertex.checks:
            if not isinstance(check, Bound):
                try:
                    check.enforce(ev, vertex, vertex.pos)
                except Failure as failure:
                    failure.vertex = failure.vertex or vertex
                    found = worst(found, failure)
    finally:
        ev.enforcing, ev.current, ev.via = outer
        ev.visiting.discard(vertex)
    if found is None and (len(ev.seen), ev.unsure) == before and ev.may_remember():
        vertex.passed = True
    return found
