"""Adding structs to a vertex: their fields, patterns, embeddings and comprehensions."""

from typing import TYPE_CHECKING

from ...domain.values import UNKNOWN
from .closedness import Scope, close_enclosing, refused_labels
from .comprehensions import Certainty, Clauses
from .errors import Failure, Key, Text, cycle, fatal, unknown
from .expressions import operand, type_name
from .kinds import SCALAR, STRING, STRUCT
from .rules import NativeRule, PatternRule
from .scalars import TOP, Constraint
from .source import NOWHERE, Pos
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
    Label,
    Let,
    Pattern,
    Special,
    StructLit,
)
from .traces import VOLATILE, Trace, combined, joined, without_marks
from .vertex import (
    DIRECT,
    NO_ENV,
    Conjunct,
    Data,
    Env,
    Failed,
    Link,
    Member,
    Native,
    Perhaps,
    Shadowed,
    Traced,
    Vertex,
    Via,
)

if TYPE_CHECKING:
    from .expansion import Expansion, Task


def add_literal(work: "Expansion", literal: StructLit, env: Env, via: Via) -> None:
    if not work.begin_composite(STRUCT if literal.is_struct else 0, literal, via):
        return
    vertex = work.vertex
    if not literal.is_struct and not literal.embeds:
        work.prefers_struct = True
    env = Env(env, vertex)
    enclosing = None
    if literal.embeds:
        enclosing = Scope(encloses=True)
        via = via.within(enclosing)
        work.enclosing = [*work.enclosing, enclosing]
    member = _add_member(vertex, literal, literal.labels, env, via)
    inner = _inherited(via) if via.scopes else via
    for declaration in literal.declarations:
        if type(declaration) is Field:
            add_field(
                work,
                declaration.label,
                declaration.presence,
                declaration.pos,
                (declaration.value, env, inner),
            )
        elif type(declaration) is DynamicField:
            work.defer((_add_dynamic_field, declaration, env, via))
        elif type(declaration) is Pattern:
            rule = PatternRule(declaration, env, inner)
            member.patterns += (rule,)
            _add_rule(work, rule)
        elif type(declaration) is Comprehension:
            for label in declaration.labels:
                _arc(vertex, label, declaration.pos)  # keeps its place in the order
            is_embedding = enclosing and (type(declaration.body) is not StructLit or declaration.body.embeds)
            work.defer(
                (
                    _add_comprehension,
                    declaration,
                    env,
                    via.within(Scope(enclosing=enclosing)) if is_embedding else via,
                )
            )
        elif isinstance(declaration, Expr):
            work.add(declaration, env, via.within(Scope(enclosing=enclosing)))


def add_native(work: "Expansion", native: Native, env: Env, via: Via) -> None:
    if work.begin_composite(STRUCT, native, via):
        env = Env(env, work.vertex)
        if native.closes:
            via = via.within(Scope(closes=True))
        rule = NativeRule(native, env, _inherited(via))
        _add_member(work.vertex, native, (), env, via).patterns = (rule,)
        _add_rule(work, rule)


def add_data(work: "Expansion", data: Data, env: Env, via: Via) -> None:
    if work.begin_composite(STRUCT, data, via):
        _add_member(work.vertex, data, data.value, env, via)
        inner = _inherited(via)
        for label, value in data.value.items():
            add_field(work, label, REGULAR, data.pos, (Data(data.pos, value), env, inner))


def _add_member(vertex: Vertex, source: object, labels: object, env: Env, via: Via) -> Member:
    member = Member(source, labels, env, via)
    if isinstance(vertex.members, list):
        vertex.members.append(member)
    else:
        vertex.members = [member]
        if not vertex.arcs:
            vertex.arcs = {}
    return member


def _add_rule(work: "Expansion", rule: PatternRule | NativeRule) -> None:
    work.vertex.rules = [*work.vertex.rules, rule]


def _inherited(via: Via) -> Via:
    for scope in via.scopes:
        if scope.shallow:
            scopes = tuple([scope for scope in via.scopes if not scope.shallow])
            return Via(scopes, via.references, via.cyclic, via.trace)
    return via


def _arc(vertex: Vertex, label: Label, pos: Pos) -> Vertex:
    arc = vertex.arcs.get(label)
    if arc is None:
        arc = vertex.arcs[label] = Vertex(vertex, label, [])
        arc.presence = ABSENT
        arc.pos = pos
    return arc


def add_field(work: "Expansion", label: Label, presence: int, pos: Pos, conjunct: Conjunct) -> None:
    arc = work.vertex.arcs.get(label) or _arc(work.vertex, label, pos)
    if presence < arc.presence:
        if work.iterated and presence == REGULAR and type(label) is str:
            work.fail(
                fatal(pos, "cannot add the field {}: a loop has already gone over this struct", Key(label))
            )
        arc.presence = presence
        arc.pos = pos
    if work.peeked_at is None:
        arc.conjuncts.append(conjunct)
    else:
        add_conjunct(work, arc, conjunct)


def add_conjunct(work: "Expansion", arc: Vertex, conjunct: Conjunct) -> None:
    """The field may have been read already, by the very comprehension that now adds to it."""
    arc.conjuncts.append(conjunct)
    if arc.work is not None:
        arc.work.add(*conjunct)
    elif arc.stamp:
        arc.reset()
        work.ev.forget_since(work.peeked_at)
        work.changed = True
        work.suspect = len(work.outcomes)


def _add_dynamic_field(work: "Expansion", field: DynamicField, env: Env, via: Via) -> None:
    ev, vertex = work.ev, work.vertex
    start = len(ev.seen)
    try:
        label = operand(ev, field.key, env, STRING)
    except Failure as failure:
        if not failure.is_unknown:
            raise
        _wait_for(work, ev.collect(start))
        _leave_open(work, field.value, env, via)
        return
    if type(label) is not str:
        raise fatal(field.key.pos, "invalid label {} (type {}, want string)", label, Text(type_name(label)))
    if (read := ev.collect(start)) is not None:
        _add_shape(work, read)
        if read.marks:
            work.traces.append(Trace(read.marks))  # a key is shown wherever its struct is
        via = via.having_read(read)
    _add_member(vertex, field, (label,), env, via)
    add_field(work, label, field.presence, field.pos, (field.value, env, _inherited(via)))


def _add_shape(work: "Expansion", trace: Trace) -> None:
    if isinstance(work.shapes, list):
        work.shapes.append(trace)
    else:
        work.shapes = [trace]


def _add_comprehension(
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


def _add_bodies(work: "Expansion", comprehension: Comprehension, clauses: Clauses, via: Via) -> None:
    body = comprehension.body
    gap = _wait_for(work, combined(clauses.unknowns)) if clauses.unknowns else None
    if clauses.traces:
        read = combined(clauses.traces)
        _add_shape(work, without_marks(read) if comprehension.labels else read)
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
                _add_shape(work, without_marks(read))
                work.skipped = [*work.skipped, (comprehension, without_marks(read))]


def _add_embedded_trace(work: "Expansion", trace: Trace) -> None:
    """The body may be a scalar, which has no fields to carry what its conditions read."""
    if not work.vertex.composite:
        work.traces.append(trace)


def _wait_for(work: "Expansion", read: Trace | None) -> Trace:
    """Gives the trace by which a reader can tell that it met this vertex while it was undecided."""
    vertex = work.vertex
    vertex.waits_for = joined(vertex.waits_for, read)
    gap = Trace(volatile=True, subject=vertex)
    _add_shape(work, gap if read is None else combined((gap, read)))
    return gap


def add_perhaps(work: "Expansion", perhaps: Perhaps, env: Env, via: Via) -> None:
    """Passes the doubt down to the fields that the value names, so that the others stay known."""
    vertex, literal = work.vertex, perhaps.value
    work.uncertain = True
    vertex.plain = False
    if via.trace is not None:
        _add_shape(work, via.trace)
    if type(literal) is not StructLit:
        work.ready.append((_leave_all_open, literal, env, via))
        return
    env = Env(env, vertex)
    _add_member(vertex, literal, literal.labels, env, via)
    inner = _inherited(via)
    for declaration in literal.declarations:
        if type(declaration) is Field:
            presence = MAYBE if declaration.presence == REGULAR else OPTIONAL
            value = Perhaps(declaration.value.pos, declaration.value)
            add_field(work, declaration.label, presence, declaration.pos, (value, env, inner))
        elif type(declaration) is Comprehension:
            work.defer((_add_perhaps_comprehension, declaration, env, via))
        elif type(declaration) is Pattern:
            doubt = Pattern(declaration.pos, declaration.matcher, Perhaps(declaration.pos, declaration.value))
            _add_rule(work, PatternRule(doubt, env, inner))
        elif type(declaration) is DynamicField:
            work.defer((_read_only, declaration.key, env, via))
            work.defer((_leave_open, declaration.value, env, via))
        elif not isinstance(declaration, Let):
            work.defer((_leave_all_open, declaration, env, via))


def _add_perhaps_comprehension(work: "Expansion", comprehension: Comprehension, env: Env, via: Via) -> None:
    _add_comprehension(work, comprehension, env, via, Certainty.PERHAPS)


def _read_only(work: "Expansion", expr: Expr, env: Env, via: Via) -> None:
    if (read := work.ev.speculate(expr, env, via)[1]) is not None:
        _add_shape(work, read)


def _leave_open(work: "Expansion", value: Expr | None, env: Env, via: Via) -> None:
    """The struct may gain fields of any name."""
    vertex = work.vertex
    work.uncertain = vertex.open_ended = True
    work.unfinished = [*work.unfinished, via.scopes]
    if value is not None:
        scratch, read = work.ev.speculate(value, env, via)
        work.shadows |= bool(scratch.kinds & SCALAR)
        vertex.possible = [*vertex.possible, scratch]
        if read is not None:
            _add_shape(work, read)


def _leave_all_open(work: "Expansion", value: Expr | None, env: Env, via: Via) -> None:
    """Something that is no struct literal may be unified in. It is tried on the side, to see its fields."""
    vertex = work.vertex
    work.uncertain = True
    if value is not None:
        scratch, read = work.ev.speculate(value, env, via)
        vertex.possible = [*vertex.possible, scratch]
        if read is not None:
            _add_shape(work, read)
        if (
            scratch.kinds == STRUCT
            and scratch.failure is None
            and not (scratch.disjuncts or scratch.open_ended)
        ):
            _add_member(vertex, Data(value.pos, {}), scratch.arcs, env, via)
            vertex.open_ended |= bool(scratch.rules)
            for label, arc in scratch.arcs.items():
                conjunct = Perhaps(arc.pos, Link(arc.pos, arc)), env, _inherited(via)
                add_field(work, label, MAYBE if arc.presence <= MAYBE else OPTIONAL, arc.pos, conjunct)
            return
    _leave_open(work, None, env, via)
    work.anything = True


def abandon(work: "Expansion", task: "Task", failure: Failure) -> None:
    """A task has failed for good."""
    _, subject, env, via = task
    work.fail(failure)
    if failure.is_fatal:
        return
    work.unfinished = [*work.unfinished, via.scopes]
    if type(subject) is Comprehension and not failure.is_unknown:
        for label in subject.labels:
            arc = _arc(work.vertex, label, subject.pos)
            if not arc.stamp and arc.work is None:
                arc.conjuncts.append((Failed(subject.pos, failure), env, DIRECT))


def prepare(work: "Expansion", label: Label | None) -> None:
    """A field of a struct that is still being expanded is wanted: first add what could bear on it."""
    vertex = work.vertex
    work.drain()
    for comprehension in work.running[:-1]:
        if label in comprehension.labels and label not in work.running[-1].labels:
            raise cycle(comprehension.pos, vertex)  # to be tried again once that one has had its say
    while (work.later or work.last) and not work.choices:
        arc = vertex.arcs.get(label) if label is not None else None
        is_missing = arc is None or arc.presence == ABSENT
        # Searching the tasks of a large loop each time would be quadratic. `recheck` guards what is missed.
        queues = [queue for queue in (work.last, work.later) if is_missing or len(queue) <= 200]
        found = [
            (q, task)
            for q in queues
            if (task := next((t for t in q if _may_give(t, label, is_missing)), None))
        ]
        if not found:
            break
        queue, task = found[0]
        queue.remove(task)
        work.perform(task)
        work.drain()
    work.iterated |= label is None and not work.choices
    if vertex.rules:
        for arc in list(vertex.arcs.values()) if label is None else [vertex.arcs.get(label)]:
            if arc is not None:
                apply_rules(work, arc)


def _may_give(task: "Task", label: Label | None, is_missing: bool) -> bool:
    subject = task[1]
    if type(subject) is Comprehension:
        return label is None or label in subject.labels or (is_missing and subject.dynamic)
    return is_missing and type(label) is not Special


def apply_rules(work: "Expansion", arc: Vertex) -> None:
    assert arc.label is not None
    if work.applied is None:
        work.applied = {}
    rules = work.vertex.rules
    done = work.applied.get(arc.label, 0)
    work.applied[arc.label] = len(rules)
    for rule in rules[done:]:
        if (conjunct := rule.conjunct_for(work.ev, arc)) is not None:
            add_conjunct(work, arc, conjunct)


def finish(work: "Expansion") -> None:
    ev, vertex = work.ev, work.vertex
    start = len(ev.seen)
    if vertex.rules:
        _check_patterns(work)
        for arc in list(vertex.arcs.values()):
            apply_rules(work, arc)
    for comprehension, trace in work.skipped:
        # A field keeps its default because of what the condition read.
        for label in comprehension.labels:
            vertex.arcs[label].conjuncts.append((Traced(comprehension.pos, TOP, trace), NO_ENV, DIRECT))
    if work.uncertain or work.unknown_kinds is not None:
        _finish_undecided(work)
    for enclosing in reversed(work.enclosing):
        close_enclosing(vertex.members, enclosing)
    if len(vertex.members) > 1:
        for label in list(refused_labels(ev, vertex, work.unfinished)):
            _refuse(work, vertex.arcs[label])
    if (read := ev.collect(start)) is not None:
        _add_shape(work, read)


def _check_patterns(work: "Expansion") -> None:
    for rule in work.vertex.rules:
        if type(rule) is PatternRule and type(rule.pattern.matcher) is not Constraint:
            try:
                rule.evaluated(work.ev)
            except Failure as failure:
                if failure.is_fatal:
                    work.fail(failure)
            for label in tuple(rule.postponed):
                arc = work.vertex.arcs.get(label)
                if arc is not None and (conjunct := rule.conjunct_for(work.ev, arc)) is not None:
                    add_conjunct(work, arc, conjunct)


def _finish_undecided(work: "Expansion") -> None:
    vertex = work.vertex
    if work.unknown_kinds is not None:
        vertex.open_ended = work.anything = True
        _wait_for(work, combined(work.traces) if work.traces else None)
    vertex.undecided = unknown(vertex.kinds)
    _add_shape(work, VOLATILE)
    if not vertex.open_ended:
        return
    for rule in vertex.rules:
        if type(rule) is PatternRule:
            _leave_open(work, rule.pattern.value, Env(rule.env, vertex, UNKNOWN), rule.via)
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


def _refuse(work: "Expansion", arc: Vertex) -> None:
    if arc.presence < OPTIONAL:
        failure = fatal(arc.pos, "field not allowed")
        failure.vertex, failure.refused = arc, work.vertex
        arc.conjuncts.insert(0, (Failed(arc.pos, failure), NO_ENV, DIRECT))
        if arc.work is not None:
            arc.work.fail(failure)
        elif arc.stamp:
            arc.reset()
