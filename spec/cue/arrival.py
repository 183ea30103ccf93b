"""The order in which `cue` makes a struct's fields, which is the order in which a loop visits them.

It takes literals at once, all other work first come, first served, and disjunctions last. This evaluator
works in another order, so each piece of work carries the turn that it would have had.
"""

from collections.abc import Iterator

from .syntax import Comprehension, Conjunction, Field, Label, StructLit
from .vertex import Vertex


def restore_order(vertex: Vertex) -> None:
    arcs = vertex.arcs
    ordered: dict[Label, Vertex] = {}
    literals: set[StructLit] = set()
    for member in sorted(vertex.members, key=lambda each: (each.turn[0], len(each.turn), each.turn)):
        source = member.source
        if type(source) is not StructLit:
            labels = member.labels
        elif source in literals:
            continue
        else:
            literals.add(source)
            labels = _named_at_once(source)
        for label in labels:
            if label in arcs:
                ordered[label] = arcs[label]
    vertex.arcs = ordered | arcs


def _named_at_once(part: object) -> Iterator[Label]:
    if type(part) is Field:
        yield part.label
    elif isinstance(part, StructLit | Conjunction):
        for each in part.declarations if isinstance(part, StructLit) else part.terms:
            yield from _named_at_once(each)
    elif type(part) is Comprehension and type(part.body) is StructLit:
        yield from part.body.labels
