"""The order in which `cue` writes a struct's fields, which shows in the text of `json.Marshal`.

Each struct that was unified keeps its own order. Whole structs follow one another by their place in the
source, except that those joined by `&`, or reached by one reference, stand abreast. Names settle the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from .sorting import Followers, in_order
from .source import Pos
from .syntax import (
    ABSENT,
    Comprehension,
    Conjunction,
    Declaration,
    DynamicField,
    Expr,
    Field,
    Label,
    Let,
    StructLit,
)
from .vertex import REPEATED, Member, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator

_ORDERS_KEPT = 1_000


@dataclass(slots=True, eq=False)
class Run:
    """The labels that one struct gives, in its own order."""

    labels: list[Label]
    source: Expr
    is_computed: bool  # some label is
    pos: Pos
    places: set[Pos]  # of its fields, of the references that gave them, and of those that it embeds
    is_joined: bool = False  # with `&`, or with itself


Moment = tuple[int, int, int]  # the number of a field, of a member, and of a declaration in that


def in_export_order(
    ev: "Evaluator", vertex: Vertex, fields: Sequence[tuple[Any, Vertex]]
) -> Sequence[tuple[Any, Vertex]]:
    members = _counted(vertex)
    if len(fields) < 2 or (
        len([each for each in members if each.labels]) < 2 and not _comprehensions(vertex)
    ):
        return fields
    arcs = dict(fields)
    # The instances of a module mostly agree in all that decides the order.
    key = (
        *[
            (each.source, each.via.entry, type(each.source) is DynamicField and each.labels)
            for each in members
        ],
        *[(label, arc.presence) for label, arc in vertex.arcs.items()],
        *[conjunct[0] for conjunct in vertex.stands_for or vertex.conjuncts],
    )
    order = ev.orders.get(key)
    if order is None:
        followers: Followers = {label: set() for label, arc in vertex.arcs.items() if arc.presence < ABSENT}
        _link(_rows(_runs(vertex)), followers)
        order = in_order(followers)
        if len(ev.orders) < _ORDERS_KEPT:
            ev.orders[key] = order
    return [(label, arcs[label]) for label in order if label in arcs]


def _counted(vertex: Vertex) -> Sequence[Member]:
    members = vertex.members
    if not any(member.via.entry is REPEATED for member in members):
        return members
    first = {member.source for member in members if member.via.entry is not REPEATED}
    return [member for member in members if member.via.entry is not REPEATED or member.source not in first]


def _runs(vertex: Vertex) -> list[Run]:
    rank = {label: number for number, (label, arc) in enumerate(vertex.arcs.items()) if arc.presence < ABSENT}
    computed = _computed_labels(vertex, rank)
    runs: dict[object, Run] = {}
    latest: dict[Pos, Moment] = {}  # when each place last gave a field
    for number, member in enumerate(_counted(vertex)):
        source, entry = member.source, member.via.entry
        for part, declarations in enumerate(_parts(source)):
            given = list(_given(member, declarations, computed))
            is_computed = any(type(each) is DynamicField for each in declarations)
            key = (source, part) if type(source) is StructLit and not is_computed else (number, part)
            if (run := runs.get(key)) is None:
                run = runs[key] = Run([label for label, _ in given], source, is_computed, source.pos, set())
            else:
                run.is_joined = True
            run.places.update(
                each.pos for each in declarations if isinstance(each, Expr) and each.is_reference
            )
            for index, (label, pos) in enumerate(given):
                if label in rank:
                    place, moment = entry or pos, (rank[label], number, index)
                    run.places.add(place)
                    latest[place] = max(moment, latest.get(place, moment))
    for each in _comprehensions(vertex):
        if each.body.is_reference and each.body.pos in latest:  # the braces of `if x {y}` are a struct too
            runs[each] = Run([], each, False, each.pos, {each.body.pos})
    joined = set(_joined_terms(vertex))
    for run in runs.values():
        # It stands at whichever of its places gave a field last.
        run.pos = max(run.places & latest.keys(), key=latest.__getitem__, default=run.pos)
        run.is_joined |= run.source.pos in joined or not joined.isdisjoint(run.places)
    return list(runs.values())


def _comprehensions(vertex: Vertex) -> list[Comprehension]:
    sources = dict.fromkeys(member.source for member in vertex.members)
    literals = [each for each in sources if type(each) is StructLit and each.has_comprehension]
    return [each for literal in literals for each in literal.declarations if type(each) is Comprehension]


def _computed_labels(vertex: Vertex, rank: dict[Label, int]) -> dict[DynamicField, Iterator[Label]]:
    """What each computed label came to, in the order in which those fields were first named."""
    found: dict[DynamicField, list[Label]] = {}
    for member in _counted(vertex):
        if type(member.source) is DynamicField:
            found.setdefault(member.source, []).extend(member.labels)
    return {
        each: iter(sorted(labels, key=lambda label: rank.get(label, 0))) for each, labels in found.items()
    }


def _parts(source: object) -> list[Sequence[Declaration]]:
    """A comprehension's plain fields count as one struct, and the rest of its body as another."""
    if type(source) is not StructLit:
        return [] if type(source) is DynamicField else [()]
    if not source.is_yielded:
        return [source.declarations]
    plain = [each for each in source.declarations if isinstance(each, Field | Let)]
    rest = [each for each in source.declarations if not isinstance(each, Field | Let)]
    return [part for part in (plain, rest) if part]


def _given(
    member: Member, declarations: Sequence[Declaration], computed: dict[DynamicField, Iterator[Label]]
) -> Iterator[tuple[Label, Pos]]:
    if type(member.source) is not StructLit:
        yield from ((label, member.source.pos) for label in member.labels)
    for each in declarations:
        if type(each) is Field:
            yield each.label, each.pos
        elif type(each) is DynamicField and each in computed:
            yield from ((label, each.pos) for label in islice(computed[each], 1))


def _joined_terms(vertex: Vertex) -> Iterator[Pos]:
    waiting: list[Any] = [expr for expr, _, _ in vertex.stands_for or vertex.conjuncts]
    for source in {member.source for member in vertex.members}:
        waiting += source.declarations if type(source) is StructLit and source.embeds else ()
    while waiting:
        if type(expr := waiting.pop()) is Conjunction:
            yield from (term.pos for term in expr.terms)
            waiting += expr.terms


def _rows(runs: list[Run]) -> list[list[Run]]:
    """Runs that stand abreast, row after row."""
    places: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: (run.pos.source.name, run.pos.offset, run.is_computed)):
        if places and places[-1][0].pos == run.pos and not run.is_computed:
            places[-1].append(run)
        else:
            places.append([run])
    rows: list[list[Run]] = []
    for place in places:
        if rows and _is_abreast(place) and _is_abreast(rows[-1]) and _same_file(place[0], rows[-1][0]):
            rows[-1] += place
        else:
            rows.append(place)
    return rows


def _is_abreast(row: list[Run]) -> bool:
    return len(row) > 1 or row[0].is_joined


def _same_file(one: Run, other: Run) -> bool:
    return one.pos.source is other.pos.source


def _link(rows: list[list[Run]], followers: Followers) -> None:
    """Chains each run's labels, after the ends of the row before. A label said again keeps its place."""
    placed: dict[Label, Run] = {}
    ends: set[Label] = set()
    for number, row in enumerate(rows):
        starts = ends if number and _same_file(row[0], rows[number - 1][0]) else set()
        ends = set()
        for run in row:
            latest = starts
            for label in run.labels:
                earlier = placed.get(label)
                if earlier is run or (earlier and not _is_abreast(row) and _same_file(earlier, run)):
                    continue
                placed[label] = run
                followers.setdefault(label, set())
                for other in latest:
                    followers[other].add(label)
                latest = {label}
            ends |= latest
