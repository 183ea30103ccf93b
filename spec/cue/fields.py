"""The fields of a struct that is being expanded, which may be read before it is finished."""

from typing import TYPE_CHECKING

from .closedness import close_enclosing
from .errors import Key, cycle, fatal
from .rules import NativeRule, PatternRule
from .source import Pos
from .syntax import (
    ABSENT,
    REGULAR,
    Comprehension,
    Label,
    Special,
)
from .traces import Trace
from .vertex import (
    Conjunct,
    Env,
    Member,
    Vertex,
    Via,
)

if TYPE_CHECKING:
    from .expansion import Expansion, Task


def add_member(work: "Expansion", source: object, labels: object, env: Env, via: Via) -> Member:
    vertex, member = work.vertex, Member(source, labels, env, via, work.turn)
    if work.enclosing:
        close_enclosing(member, work.enclosing)  # at once, since a condition may read a field
    if isinstance(vertex.members, list):
        vertex.members.append(member)
    else:
        vertex.members = [member]
        if vertex.parent is not None and vertex.parent.opened:
            vertex.opened = [*vertex.parent.opened, *vertex.opened]
        if not vertex.arcs:
            vertex.arcs = {}
    return member


def add_rule(work: "Expansion", rule: PatternRule | NativeRule) -> None:
    work.vertex.rules = [*work.vertex.rules, rule]


def inherited(via: Via) -> Via:
    for scope in via.scopes:
        if scope.shallow:
            scopes = tuple([scope for scope in via.scopes if not scope.shallow])
            return Via(scopes, via.references, via.cyclic, via.trace, via.entry)
    return via


def arc_for(vertex: Vertex, label: Label, pos: Pos) -> Vertex:
    arc = vertex.arcs.get(label)
    if arc is None:
        arc = vertex.arcs[label] = Vertex(vertex, label, [])
        arc.presence = ABSENT
        arc.pos = pos
    return arc


def add_shape(work: "Expansion", trace: Trace) -> None:
    if isinstance(work.shapes, list):
        work.shapes.append(trace)
    else:
        work.shapes = [trace]


def add_field(work: "Expansion", label: Label, presence: int, pos: Pos, conjunct: Conjunct) -> None:
    arc = work.vertex.arcs.get(label) or arc_for(work.vertex, label, pos)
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
