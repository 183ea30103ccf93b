"""What a value that hangs on an unknown may turn out to hold."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..domain.address import Address, parse_address
from ..domain.errors import DeedError
from .cue.evaluator import Evaluator
from .cue.kinds import LIST
from .cue.syntax import MAYBE, Special
from .cue.vertex import Link, Perhaps, Vertex
from .recognition import has_kind


def possible_within(ev: Evaluator, vertices: Iterable[Vertex]) -> Iterator[Vertex]:
    """These, and all that they may become or hold, down to nodes."""
    queue, visited = list(vertices), set()
    while queue:
        vertex = ev.expanded(queue.pop())
        if vertex in visited:
            continue
        visited.add(vertex)
        yield vertex
        queue += [*vertex.possible, *vertex.alternatives()]
        if not has_kind(vertex) and (vertex.failure is None or not vertex.failure.is_fatal):
            arcs = vertex.arcs.items()
            queue += [arc for label, arc in arcs if type(label) is not Special and arc.presence <= MAYBE]


def possible_within_undecided(ev: Evaluator, struct: Vertex) -> Iterator[Vertex]:
    return possible_within(ev, [struct, *(struct.failure.candidates if struct.failure else ())])


def old_addresses_within(ev: Evaluator, struct: Vertex) -> tuple[Address, ...]:
    """What each `$from` that it may hold names. One that is not known yet is "", and may name anything."""
    arcs = (each.arcs.get("$from") for each in possible_within_undecided(ev, struct))
    present = (arc for arc in arcs if arc is not None and arc.presence <= MAYBE)
    values = (value for arc in present for value in _possible_values(ev, arc))
    return tuple(sorted({_address_in(each) for value in values for each in _chain_in(ev, value)}))


def _chain_in(ev: Evaluator, value: Vertex) -> list[Vertex]:
    if value.kinds != LIST or value.failure or value.undecided:
        return [value]
    return [ev.default(arc) for label, arc in value.arcs.items() if type(label) is int]


def _possible_values(ev: Evaluator, arc: Vertex) -> list[Vertex]:
    """A field under a condition has no value yet, but can only come to have one that is written for it."""
    found = []
    for expr, env, _ in arc.conjuncts if arc.presence == MAYBE else ():
        if type(expr) is Perhaps and type(expr.value) is Link:
            found += _possible_values(ev, expr.value.target)
        elif type(expr) is Perhaps:
            found.append(ev.default(ev.anonymous(expr.value, env) if expr.value else arc))
    return found or [ev.default(arc)]


def _address_in(value: Vertex) -> Address:
    if value.failure is None and isinstance(value.atom, str):
        with suppress(DeedError):  # a bad one is refused once its condition holds
            return parse_address(value.atom)
    return ""
