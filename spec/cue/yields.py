"""Adding what a comprehension yields to a struct, or what it may yield once an unknown is known."""

from typing import TYPE_CHECKING

from ...domain.values.value import UNKNOWN
from .comprehensions import Certainty, Clauses
from .errors import Failure, fatal, incomplete, unknown
from .fields import (
    add_conjunct,
    add_field,
    add_member,
    add_rule,
    add_shape,
    inherited,
)
from .kinds import SCALAR, STRUCT
from .rules import PatternRule
from .source import NOWHERE
from .syntax import (
    ABSENT,
    MAYBE,
    OPTIONAL,
    REGULAR,
    Comprehension,
    DynamicField,
    Expr,
    Field,
    For,
    Let,
    Pattern,
    StructLit,
)
from .traces import VOLATILE, Trace, combined, joined, without_marks
from .vertex import (
    DIRECT,
    NO_ENV,
    Data,
    Env,
    Failed,
    Link,
    Perhaps,
    Shadowed,
    Via,
)

if TYPE_CHECKING:
    from .expansion import Expansion


def add_comprehension(
    work: "Expansion", comprehension: Comprehension, env: Env, via: Via, certainty: Certainty = Certainty.SURE
) -> None:
    outer, work.running = work.running, (*work.running, comprehension)
    try:
        clauses = Clauses(work.ev, comprehension, env, certainty)
    finally:
        work.running = outer
    _add_bodies(work, comprehension, clauses, via)
    if work.peeked_at is not None and certainty is Certainty.SURE and not clauses.unknowns:
        work.outcomes = work.outcomes if isinstance(work.outcomes, list) else []
        work.outcomes.append((comprehension, env, len(clauses.yields)))


def recheck(work: "Expansion") -> None:
    """A field changed after it was read. No comprehension that read it may now say otherwise."""
    for comprehension, env, count in work.outcomes[: work.suspect]:
        try:
            again = len(Clauses(work.ev, comprehension, env, Certainty.SURE).yields)
        except Failure:
            continue
        if again != count:
            failure = fatal(comprehension.pos, "this comprehension reads a field that a later one changes")
            work.fail(failure.but(hint="Put what it reads in a field that no comprehension here adds to."))


def check_denied(work: "Expansion") -> None:
    for label, pos, tester in work.denied:
        if (arc := work.vertex.arcs[label]).presence == REGULAR:
            # Another struct has acted on the wrong answer, whether or not anything reads this field.
            make = incomplete if tester is None or tester.is_within(work.vertex) else fatal
            failure = make(pos, "this field is given by a condition that tests whether it is there")
            failure.hint = "To fill in a field that is not set, give it a default, as in `*1 | int`."
            add_conjunct(work, arc, (Failed(pos, failure), NO_ENV, DIRECT))


def _add_bodies(work: "Expansion", comprehension: Comprehension, clauses: Clauses, via: Via) -> None:
    body = comprehension.body
    gap = wait_for(work, combined(clauses.unknowns)) if clauses.unknowns else None
    if clauses.traces:
        read = combined(clauses.traces)
        add_shape(work, without_marks(read) if comprehension.labels else read)
        if not clauses.yields or not isinstance(comprehension.clauses[0], For):
            work.skipped = [*work.skipped, (comprehension, read)]
    if not clauses.yields:
        work.prefers_struct = True
    for inner, trace, certainty in clauses.yields:
        if certainty is Certainty.SURE:
            if trace is not None and not (type(body) is StructLit and body.is_struct):
                _add_embedded_trace(work, trace)
            work.add(body, inner, via.having_read(trace))
        elif certainty is Certainty.PERHAPS:
            add_perhaps(work, Perhaps(body.pos, body), inner, via.having_read(joined(trace, gap)))
        else:
            work.prefers_struct = True
            if (read := work.ev.speculate(body, inner, via)[1]) is not None:
                add_shape(work, without_marks(read))
                work.skipped = [*work.skipped, (comprehension, without_marks(read))]


def _add_embedded_trace(work: "Expansion", trace: Trace) -> None:
    """The body may be a scalar, which has no fields to carry what its conditions read."""
    if not work.vertex.composite:
        work.traces.append(trace)


def wait_for(work: "Expansion", read: Trace | None) -> Trace:
    """Gives the trace by which a reader can tell that it met this vertex while it was undecided."""
    vertex = work.vertex
    vertex.waits_for = joined(vertex.waits_for, read)
    gap = Trace(volatile=True, subject=vertex)
    add_shape(work, gap if read is None else combined((gap, read)))
    return gap


def add_perhaps(work: "Expansion", perhaps: Perhaps, env: Env, via: Via) -> None:
    """Passes the doubt down to the fields that the value names, so that the others stay known."""
    vertex, literal = work.vertex, perhaps.value
    work.uncertain = True
    vertex.plain = False
    if via.trace is not None:
        add_shape(work, via.trace)
    if type(literal) is not StructLit:
        work.queue(_leave_all_open, literal, env, via)
        return
    env = Env(env, vertex)
    add_member(work, literal, literal.labels, env, via)
    inner = inherited(via)
    for declaration in literal.declarations:
        if type(declaration) is Field:
            presence = MAYBE if declaration.presence == REGULAR else OPTIONAL
            value = Perhaps(declaration.value.pos, declaration.value)
            add_field(work, declaration.label, presence, declaration.pos, (value, env, inner))
        elif type(declaration) is Comprehension:
            work.defer(_add_perhaps_comprehension, declaration, env, via)
        elif type(declaration) is Pattern:
            doubt = Pattern(declaration.pos, declaration.matcher, Perhaps(declaration.pos, declaration.value))
            add_rule(work, PatternRule(doubt, env, inner))
        elif type(declaration) is DynamicField:
            work.defer(_read_only, declaration.key, env, via)
            work.defer(leave_open, declaration.value, env, via)
        elif not isinstance(declaration, Let):
            work.defer(_leave_all_open, declaration, env, via)


def _add_perhaps_comprehension(work: "Expansion", comprehension: Comprehension, env: Env, via: Via) -> None:
    add_comprehension(work, comprehension, env, via, Certainty.PERHAPS)


def _read_only(work: "Expansion", expr: Expr, env: Env, via: Via) -> None:
    if (read := work.ev.speculate(expr, env, via)[1]) is not None:
        add_shape(work, read)


def leave_open(work: "Expansion", value: Expr | None, env: Env, via: Via) -> None:
    """The struct may gain fields of any name."""
    vertex = work.vertex
    work.uncertain = vertex.open_ended = True
    work.unfinished = [*work.unfinished, via.scopes]
    if value is not None:
        scratch, read = work.ev.speculate(value, env, via)
        work.shadows |= bool(scratch.kinds & SCALAR)
        vertex.possible = [*vertex.possible, scratch]
        if read is not None:
            add_shape(work, read)


def _leave_all_open(work: "Expansion", value: Expr | None, env: Env, via: Via) -> None:
    """Something that is no struct literal may be unified in. It is tried on the side, to see its fields."""
    vertex = work.vertex
    work.uncertain = True
    if value is not None:
        scratch, read = work.ev.speculate(value, env, via)
        vertex.possible = [*vertex.possible, scratch]
        if read is not None:
            add_shape(work, read)
        if (
            scratch.kinds == STRUCT
            and scratch.failure is None
            and not (scratch.disjuncts or scratch.open_ended)
        ):
            add_member(work, Data(value.pos, {}), scratch.arcs, env, via)
            vertex.open_ended |= bool(scratch.rules)
            for label, arc in scratch.arcs.items():
                conjunct = Perhaps(arc.pos, Link(arc.pos, arc)), env, inherited(via)
                add_field(work, label, MAYBE if arc.presence <= MAYBE else OPTIONAL, arc.pos, conjunct)
            return
    leave_open(work, None, env, via)
    work.anything = True


def finish_undecided(work: "Expansion") -> None:
    vertex = work.vertex
    if work.unknown_kinds is not None:
        vertex.open_ended = work.anything = True
        wait_for(work, combined(work.traces) if work.traces else None)
    vertex.undecided = unknown(vertex.kinds)
    add_shape(work, VOLATILE)
    if not vertex.open_ended:
        return
    for rule in vertex.rules:
        if type(rule) is PatternRule:
            leave_open(work, rule.pattern.value, Env(rule.env, vertex, UNKNOWN), rule.via)
    if work.anything or work.shadows:
        read = without_marks(combined(work.shapes))
        doubt = (
            (Perhaps(NOWHERE, None), Via(trace=read)) if work.anything else (Shadowed(NOWHERE, read), DIRECT)
        )
        for label, arc in vertex.arcs.items():
            if type(label) is str and arc.presence < ABSENT and arc.work is None:
                arc.conjuncts.append((doubt[0], NO_ENV, doubt[1]))
                if arc.stamp:
                    arc.reset()
