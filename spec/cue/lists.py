"""Adding lists to a vertex."""

from typing import TYPE_CHECKING

from .comprehensions import Certainty, Clauses
from .errors import Text, fatal, unknown
from .fields import add_conjunct
from .kinds import LIST
from .rules import renewed
from .syntax import Comprehension, Expr, ListLit
from .traces import combined
from .vertex import Conjunct, Data, Env, Vertex, Via

if TYPE_CHECKING:
    from .expansion import Expansion


def add_literal(work: "Expansion", literal: ListLit, env: Env, via: Via) -> None:
    if not work.begin_composite(LIST, literal, via):
        return
    if literal.has_comprehension:
        work.queue(_add_generated, literal, env, via)
    else:
        tail = None if literal.tail is None else (literal.tail, env, via)
        _merge(work, literal, [(element, env, via) for element in literal.elements], tail)


def add_data(work: "Expansion", data: Data, env: Env, via: Via) -> None:
    if work.begin_composite(LIST, data, via):
        _merge(work, data, [(Data(data.pos, item), env, via) for item in data.value], None)


def _add_generated(work: "Expansion", literal: ListLit, env: Env, via: Via) -> None:
    ev, vertex = work.ev, work.vertex
    elements: list[Conjunct] = []
    doubtful: list[Conjunct] = []
    is_unknown = False
    for element in literal.elements:
        if not isinstance(element, Comprehension):
            elements.append((element, env, via))
            continue
        clauses = Clauses(ev, element, env, Certainty.SURE)
        if clauses.traces:
            # Which element stands where hangs on every condition.
            work.traces.append(combined(clauses.traces))
        if clauses.unknowns:
            vertex.waits_for = combined(clauses.unknowns)
        for inner, trace, certainty in clauses.yields:
            is_unknown |= certainty is Certainty.PERHAPS
            conjunct = element.body, inner, via.having_read(trace)
            (elements if certainty is Certainty.SURE else doubtful).append(conjunct)
    if ev.tracing:
        for conjunct in elements + doubtful if is_unknown else doubtful:
            scratch, read = ev.speculate(*conjunct)
            work.traces += [read] if read else []
            if is_unknown:
                vertex.possible = [*vertex.possible, scratch]
    if is_unknown:
        work.fail(unknown(LIST))
    else:
        _merge(work, literal, elements, None if literal.tail is None else (literal.tail, env, via))


def _merge(work: "Expansion", source: Expr, elements: list[Conjunct], tail: Conjunct | None) -> None:
    vertex = work.vertex
    if not vertex.arcs:
        vertex.arcs = {}
    arcs, known, length = vertex.arcs, work.elements, len(elements)
    if (work.length is not None and length > work.length) or (tail is None and length < known):
        lengths = Text(known), Text(length)
        failure = fatal(source.pos, "incompatible list lengths ({} and {})", *lengths)
        failure.positions.insert(0, work.narrowed_by[1])
        work.fail(failure)
        return
    for index, conjunct in enumerate(elements):
        if index < known:
            add_conjunct(work, arcs[index], conjunct)
        else:
            arcs[index] = Vertex(
                vertex, index, [conjunct, *[_tail_for(each, [conjunct]) for each in vertex.tail or ()]]
            )
    work.elements = max(known, length)
    if tail is None:
        work.length, vertex.tail = length, None
        return
    for index in range(length, known):
        add_conjunct(work, arcs[index], _tail_for(tail, arcs[index].conjuncts))
    if work.length is None:
        vertex.tail = [*(vertex.tail or ()), tail]


def _tail_for(tail: Conjunct, written: list[Conjunct]) -> Conjunct:
    return tail[0], tail[1], renewed(tail[2], written)


def finish(work: "Expansion") -> None:
    """Whatever an unknown list turns out to hold will be unified with its tail."""
    vertex = work.vertex
    for conjunct in vertex.tail or ():
        scratch, read = work.ev.speculate(*conjunct)
        work.traces += [read] if read else []
        vertex.possible = [*vertex.possible, scratch]
