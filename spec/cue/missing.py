"""Why a field is not there: it may be unknown, yet to come, optional, or never allowed."""

from typing import TYPE_CHECKING

from .closedness import is_refused
from .errors import (
    Failure,
    Key,
    Text,
    cycle,
    fatal,
    incomplete,
    unknown,
)
from .kinds import LIST, STRUCT, kind_name
from .source import Pos
from .syntax import MAYBE, OPTIONAL, REQUIRED, Label, Special, name_of
from .vertex import Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


def missing(ev: "Evaluator", vertex: Vertex, label: Label, arc: Vertex | None, pos: Pos) -> Failure:
    if vertex.shape is not None:
        ev.seen.append(vertex.shape)
    if arc is not None and arc.presence == MAYBE:
        ev.explore(arc)
        return unknown().but(candidates=(arc,))
    if vertex.open_ended and type(label) is str:
        return unknown().but(candidates=tuple(vertex.possible))
    if vertex.failure is not None:
        return vertex.failure
    work = vertex.work
    if work is not None and any(label in comprehension.labels for comprehension in work.running):
        ev.absences.append((work, label))
    if work is not None and (work.choices or not vertex.composite):
        return cycle(pos, vertex)
    name = Key(label) if type(label) is str else Text(name_of(label))
    if arc is not None and arc.presence == REQUIRED:
        failure = incomplete(pos, "required field missing: {}", name)
        failure.culprit = arc
    elif arc is not None and arc.presence == OPTIONAL:
        failure = incomplete(pos, "cannot reference optional field: {}", name)
    elif type(label) is int and vertex.kinds == LIST:
        length = Text(sum([type(each) is int for each in vertex.arcs]))
        make = fatal if vertex.tail is None and work is None else incomplete
        failure = make(pos, "index out of range [{}] with length {}", label, length)
    elif type(label) is not Special and not vertex.kinds & (LIST if type(label) is int else STRUCT):
        message = "invalid selector or index {} for {} (type {})"
        return fatal(pos, message, name, vertex, Text(kind_name(vertex.kinds)))
    elif not vertex.composite and not vertex.members:
        return ev.not_concrete(vertex, pos)
    else:
        make = fatal if work is None and is_refused(ev, vertex, label) else incomplete
        failure = make(pos, "undefined field: {}", name)
        failure.lacking = vertex, label
    failure.missing = True
    return failure
