"""Adding structs to a vertex: their fields, patterns, embeddings and comprehensions."""

from typing import TYPE_CHECKING

from .arrival import restore_order
from .closedness import Scope, outermost, refused_labels
from .errors import Failure, not_allowed
from .expressions import computed_label
from .fields import (
    add_conjunct,
    add_field,
    add_member,
    add_rule,
    add_shape,
    apply_rules,
    arc_for,
    inherited,
)
from .kinds import STRUCT
from .rules import NativeRule, PatternRule
from .scalars import TOP, Constraint
from .syntax import (
    OPTIONAL,
    REGULAR,
    Comprehension,
    DynamicField,
    Expr,
    Field,
    Pattern,
    StructLit,
)
from .traces import Trace
from .vertex import (
    DIRECT,
    NO_ENV,
    REPEATED,
    Data,
    Env,
    Failed,
    Native,
    Traced,
    Vertex,
    Via,
)
from .yields import (
    add_comprehension,
    finish_undecided,
    leave_open,
    wait_for,
)

if TYPE_CHECKING:
    from .expansion import Expansion, Task


def add_literal(work: "Expansion", literal: StructLit, env: Env, via: Via) -> None:
    if not work.begin_composite(STRUCT if literal.is_struct else 0, literal, via):
        return
    vertex = work.vertex
    if not literal.is_struct and not literal.embeds:
        work.prefers_struct = True
    if via.entry is REPEATED:
        env = _earlier_env(work, literal, env, via)
    else:
        env = Env(env, vertex)
        env.via = via
    enclosing = holder = None
    if literal.embeds or literal.has_comprehension:
        via, enclosing = _enclose(work, literal, via)
        holder = via.scopes[-1]
    member = add_member(work, literal, literal.labels, env, via)
    inner = inherited(via) if via.scopes else via
    arcs = vertex.arcs
    for declaration in literal.declarations:
        if type(declaration) is Field:
            label, conjunct = declaration.label, (declaration.value, env, inner)
            if label in arcs or work.iterated:
                add_field(work, label, declaration.presence, declaration.pos, conjunct)
            else:  # as that would, with no call: a schema has many fields that nothing else names
                arc = arcs[label] = Vertex(vertex, label, [conjunct])
                arc.presence, arc.pos = declaration.presence, declaration.pos
        elif type(declaration) is DynamicField:
            work.defer(_add_dynamic_field, declaration, env, via)
        elif type(declaration) is Pattern:
            rule = PatternRule(declaration, env, inner)
            member.patterns += (rule,)
            add_rule(work, rule)
        elif type(declaration) is Comprehension:
            for label in declaration.labels:
                arc_for(vertex, label, declaration.pos)  # keeps its place in the order
            scope = Scope(enclosing=enclosing, holder=holder if declaration.embeds else None)
            work.defer(add_comprehension, declaration, env, via.within(scope))
        elif isinstance(declaration, Expr):
            work.add(declaration, env, via.within(Scope(enclosing=enclosing, holder=holder)))


def _earlier_env(work: "Expansion", literal: StructLit, up: Env, via: Via) -> Env:
    """A literal that comes again has the same scope, so each disjunction in it is picked from once."""
    if work.envs is None:
        work.envs = {(each.source, each.env.up): each.env for each in work.vertex.members if each.env.via}
    env = work.envs.get((literal, up))
    if env is None:
        env = work.envs[literal, up] = Env(up, work.vertex)
        env.via = via
    return env


def _enclose(work: "Expansion", literal: StructLit, via: Via) -> tuple[Via, Scope]:
    """The way into a struct that has embeddings, and the struct that they stand in."""
    outer = outermost(via.scopes)
    if outer is not None and not literal.embeds:
        return via, outer
    own = Scope(encloses=True, is_file=work.vertex.parent is None, outer=outer)
    if literal.embeds:
        work.enclosing = {**work.enclosing, own: via.entry is not None}
    return via.within(own), outer or own


def add_native(work: "Expansion", native: Native, env: Env, via: Via) -> None:
    if work.begin_composite(STRUCT, native, via):
        env = Env(env, work.vertex)
        if native.closes:
            via = via.within(Scope(closes=True, is_native=True))
        rule = NativeRule(native, env, inherited(via))
        add_member(work, native, (), env, via).patterns = (rule,)
        add_rule(work, rule)


def add_data(work: "Expansion", data: Data, env: Env, via: Via) -> None:
    if work.begin_composite(STRUCT, data, via):
        add_member(work, data, data.value, env, via)
        inner = inherited(via)
        for label, value in data.value.items():
            add_field(work, label, REGULAR, data.pos, (Data(data.pos, value), env, inner))


def _add_dynamic_field(work: "Expansion", field: DynamicField, env: Env, via: Via) -> None:
    ev = work.ev
    start = len(ev.seen)
    try:
        label = computed_label(ev, field.key, env)
    except Failure as failure:
        if not failure.is_unknown:
            raise
        wait_for(work, ev.collect(start))
        leave_open(work, field.value, env, via)
        return
    if (read := ev.collect(start)) is not None:
        add_shape(work, read)
        if read.marks:
            work.traces.append(Trace(read.marks))  # a key is shown wherever its struct is
        via = via.having_read(read)
    add_member(work, field, (label,), env, via)
    add_field(work, label, field.presence, field.pos, (field.value, env, inherited(via)))


def abandon(work: "Expansion", task: "Task", failure: Failure) -> None:
    """A task has failed for good."""
    _, subject, env, via, _ = task
    work.fail(failure)
    if failure.is_fatal:
        return
    work.unfinished = [*work.unfinished, via.scopes]
    if type(subject) is Comprehension and not failure.is_unknown:
        for label in subject.labels:
            arc = arc_for(work.vertex, label, subject.pos)
            if not arc.stamp and arc.work is None:
                arc.conjuncts.append((Failed(subject.pos, failure), env, DIRECT))


def finish(work: "Expansion") -> None:
    ev, vertex = work.ev, work.vertex
    start = len(ev.seen)
    if work.later is not None and len(vertex.arcs) > 1:
        restore_order(vertex)
    if vertex.rules:
        _check_patterns(work)
        for arc in list(vertex.arcs.values()):
            apply_rules(work, arc)
    for comprehension, trace in work.skipped:
        # A field keeps its default because of what the condition read.
        for label in comprehension.labels:
            vertex.arcs[label].conjuncts.append((Traced(comprehension.pos, TOP, trace), NO_ENV, DIRECT))
    if work.uncertain or work.unknown_kinds is not None:
        finish_undecided(work)
    if len(vertex.members) > 1:
        for label in list(refused_labels(ev, vertex, work.unfinished)):
            _refuse(work, vertex.arcs[label])
    if (read := ev.collect(start)) is not None:
        add_shape(work, read)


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


def _refuse(work: "Expansion", arc: Vertex) -> None:
    if arc.presence < OPTIONAL:
        failure = not_allowed(arc, work.vertex)
        arc.conjuncts.insert(0, (Failed(arc.pos, failure), NO_ENV, DIRECT))
        if arc.work is not None:
            arc.work.fail(failure)
        elif arc.stamp:
            arc.reset()
