"""The order in which `cue` writes a struct's fields, which shows in the text of `json.Marshal`."""

import heapq
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from .syntax import DynamicField, Field, StructLit
from .vertex import Vertex


def in_export_order(vertex: Vertex, fields: Sequence[tuple[Any, Vertex]]) -> Sequence[tuple[Any, Vertex]]:
    """Each struct that was unified keeps its own order, and names settle the rest."""
    if len(vertex.members) < 2 or len(fields) < 2:
        return fields
    arcs = dict(fields)
    after: dict[str, set[str]] = {label: set() for label in arcs}
    for run in _runs(vertex):
        for first, second in pairwise(dict.fromkeys(label for label in run if label in arcs)):
            after[first].add(second)
    waiting = dict.fromkeys(arcs, 0)
    for followers in after.values():
        for label in followers:
            waiting[label] += 1
    ready = sorted(label for label, count in waiting.items() if not count)
    order = []
    while waiting:
        label = heapq.heappop(ready) if ready else next(iter(waiting))
        del waiting[label]
        order.append((label, arcs[label]))
        for follower in after[label]:
            if follower in waiting:
                waiting[follower] -= 1
                if not waiting[follower]:
                    heapq.heappush(ready, follower)
    return order


def _runs(vertex: Vertex) -> list[list[Any]]:
    """Labels to keep in order: those of the declarations, of the loops, and of each other struct."""
    declared = {conjunct[0] for conjunct in vertex.conjuncts}
    computed: dict[Any, str] = {
        (m.source, m.env): m.labels[0] for m in vertex.members if isinstance(m.source, DynamicField)
    }
    looped: list[Any] = []
    written: list[Any] = []
    runs = [looped, written]
    for member in vertex.members:
        if isinstance(member.source, DynamicField):
            continue
        labels = list(member.labels)
        if computed and isinstance(member.source, StructLit):
            each = member.source.declarations
            labels = [d.label if isinstance(d, Field) else computed.get((d, member.env)) for d in each]
        if member.source in declared:
            written += labels
        elif computed and any(
            isinstance(d, DynamicField) for d in getattr(member.source, "declarations", ())
        ):
            looped += labels
        else:
            runs.append(labels)
    return runs
