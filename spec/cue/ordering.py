"""The order in which `cue` writes a struct's fields, which shows in the text of `json.Marshal`.

Each struct that was unified keeps its own order. Whole structs follow one another by their place in the
source, except that those joined by `&`, or reached by one reference, stand abreast. Names settle the rest.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, repeat
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from .sorting import Followers, in_order
from .source import Pos, Source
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

_ORDERS_KEPT = 5_000
_LABEL, _PRESENCE = attrgetter("label"), attrgetter("presence")


@dataclass(slots=True, eq=False)
class Run:
    """The labels that one struct gives, in its own order."""

    labels: tuple[Label, ...]
    source: Expr
    is_computed: bool  # some label is
    pos: Pos
    places: set[Pos]  # of its fields, of the references that gave them, and of those that it embeds
    is_joined: bool = False  # with `&`, or with itself


class Given(NamedTuple):
    label: Label
    pos: Pos


Row = tuple[bool, Source, tuple[tuple[Label, ...], ...]]  # whether abreast, its file, and each run's labels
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
        *vertex.arcs,
        *map(_PRESENCE, vertex.arcs.values()),
        *[conjunct[0] for conjunct in vertex.stands_for or vertex.conjuncts],
    )
    order = ev.orders.get(key) or _kept(ev, key, _order(ev, vertex))
    return [(label, arcs[label]) for label in order if label in arcs]


def _order(ev: "Evaluator", vertex: Vertex) -> list[Label]:
    labels = [label for label, arc in vertex.arcs.items() if arc.presence < ABSENT]
    rows = tuple(
        [
            (_is_abreast(row), row[0].pos.source, tuple([run.labels for run in row]))
            for row in _rows(_runs(vertex, dict(zip(labels, count()))))
        ]
    )
    # Structs that are written apart still agree in this, where they fill in one schema alike.
    key = frozenset(labels), rows
    return ev.orders.get(key) or _kept(ev, key, in_order(_linked(labels, rows)))


def _kept(ev: "Evaluator", key: tuple[Any, ...], order: list[Label]) -> list[Label]:
    if ev.shortcuts and len(ev.orders) < _ORDERS_KEPT:
        ev.orders[key] = order
    return order


def _counted(vertex: Vertex) -> Sequence[Member]:
    members = vertex.members
    if not any(member.via.entry is REPEATED for member in members):
        return members
    first = {member.source for member in members if member.via.entry is not REPEATED}
    return [member for member in members if member.via.entry is not REPEATED or member.source not in first]


def _runs(vertex: Vertex, rank: dict[Label, int]) -> list[Run]:
    members = _counted(vertex)
    computed = _computed_labels(members, rank)
    runs: dict[object, Run] = {}
    latest: dict[Pos, Moment] = {}  # when each place last gave a field
    for number, member in enumerate(members):
        source, entry = member.source, member.via.entry
        for part, declarations in enumerate(_parts(source)):
            others = [each for each in declarations if type(each) is not Field]
            is_computed = any(type(each) is DynamicField for each in others)
            given: Sequence[Any] = (
                _given(member, declarations, computed) if others or not declarations else declarations
            )
            labels = tuple(map(_LABEL, given))
            key = (source, part) if type(source) is StructLit and not is_computed else (number, part)
            if (run := runs.get(key)) is None:
                run = runs[key] = Run(labels, source, is_computed, source.pos, set())
            else:
                run.is_joined = True
            run.places.update([each.pos for each in others if isinstance(each, Expr) and each.is_reference])
            ranks = zip(map(rank.get, labels, repeat(-1)), count())
            # Only the field that was made last counts, unless other runs have its declaration too.
            for made, index in ranks if is_computed or not labels else [max(ranks)]:
                if made >= 0:
                    place, moment = entry or given[index].pos, (made, number, index)
                    run.places.add(place)
                    latest[place] = max(moment, latest.get(place, moment))
    for each in _comprehensions(vertex):
        if each.body.is_reference and each.body.pos in latest:  # the braces of `if x {y}` are a struct too
            runs[each] = Run((), each, False, each.pos, {each.body.pos})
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


def _computed_labels(
    members: Sequence[Member], rank: dict[Label, int]
) -> dict[DynamicField, Iterator[Label]]:
    """What each computed label came to, in the order in which those fields were first named."""
    found: dict[DynamicField, list[Label]] = {}
    for member in members:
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
) -> list[Field | Given]:
    if type(member.source) is not StructLit:
        return [Given(label, member.source.pos) for label in member.labels]
    given: list[Field | Given] = []
    for each in declarations:
        if type(each) is Field:
            given.append(each)
        elif type(each) is DynamicField and each in computed:
            given += [Given(label, each.pos) for label in islice(computed[each], 1)]
    return given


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


def _linked(labels: Iterable[Label], rows: Sequence[Row]) -> Followers:
    """Chains each run's labels, after the ends of the row before. A label said again keeps its place."""
    followers: Followers = {label: set() for label in labels}
    placed: dict[Label, tuple[int, Source]] = {}  # the run that last placed each, and its file
    ends: set[Label] = set()
    runs = count()
    for number, (is_abreast, file, row) in enumerate(rows):
        starts = ends if number and file is rows[number - 1][1] else set()
        ends = set()
        for written in row:
            latest, run = starts, (next(runs), file)
            for label in written:
                earlier = placed.get(label)
                if earlier is run or (earlier and not is_abreast and earlier[1] is file):
                    continue
                placed[label] = run
                if label not in followers:
                    followers[label] = set()
                for other in latest:
                    followers[other].add(label)
                latest = {label}
            ends |= latest
    return followers
