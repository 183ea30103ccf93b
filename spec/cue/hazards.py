"""Two shapes of disjunction on which `cue` silently loses what was written. Both are refused.

`cue` takes a value's disjunctions one after another, and copies and compares half-evaluated structs in
between. Its result then hangs on their order, and is not what its specification says.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from .closedness import closings
from .equality import same_fields
from .errors import CueError, error_at
from .syntax import (
    MAYBE,
    OPTIONAL,
    REGULAR,
    Comprehension,
    Conjunction,
    DynamicField,
    Expr,
    Field,
    Label,
    Let,
    Pattern,
    StructLit,
)
from .vertex import Member, Vertex

if TYPE_CHECKING:
    from .disjunctions import Leaf, Pick
    from .evaluator import Evaluator
    from .expansion import Expansion


class Hazards:
    """Watches the search through one value's disjunctions."""

    def __init__(self, ev: "Evaluator") -> None:
        self.ev = ev
        self.fragile: set[object] = set()  # the fields that `cue` may lose
        self.halfway: dict[Pick, Vertex] = {}  # the value after a pick that was not the last
        self.refused: list[tuple[Sequence[Pick], Label]] = []  # the picks that did not allow a field

    def stopped(self, work: "Expansion", picks: "Sequence[Pick]") -> None:
        if picks:
            self.halfway[picks[-1]] = work.vertex
        if len(work.choices) > 1 and len({choice[:2] for choice in work.choices}) > 1:
            for member in work.vertex.members:
                self.fragile.update(_fragile_in(member.source))

    def check(self, leaves: "Sequence[Leaf]") -> None:
        start = len(self.ev.seen)
        for leaf, picks in leaves:
            if self.fragile:
                self.check_fields(leaf)
            for others, label in self.refused:
                if label in leaf.arcs and (pick := self.merged(others, picks)) is not None:
                    raise _merged_options(pick)
        del self.ev.seen[start:]

    def check_fields(self, vertex: Vertex) -> None:
        """A fragile declaration neither makes its field exist, nor allows it in a closed struct."""
        vertex = vertex.chosen or vertex
        for label, arc in list(vertex.arcs.items()):
            if arc.presence > MAYBE or not arc.members:
                continue
            if self.rests_on_fragile(vertex.members, label, REGULAR) or any(
                self.rests_on_fragile(allowing, label, OPTIONAL) for allowing in closings(vertex)
            ):
                raise _lost_field(arc)
            self.check_fields(arc)

    def rests_on_fragile(self, members: Sequence[Member], label: Label, presence: int) -> bool:
        found = list(_declarations(members, label, presence))
        return bool(found) and self.fragile.issuperset(found)

    def merged(self, failed: "Sequence[Pick]", passed: "Sequence[Pick]") -> "Pick | None":
        """Where the two part ways, if `cue` takes the later option there for the earlier."""
        for first, second in zip(failed, passed, strict=False):
            if first is not second:
                one, other = self.halfway.get(first), self.halfway.get(second)
                if one is None or other is None or first.option > second.option:
                    return None
                is_twin = len(closings(one)) > len(closings(other)) and same_fields(self.ev, one, other)
                return second if is_twin else None
        return None


def _fragile_in(source: object) -> Sequence[Field]:
    if type(source) is not StructLit:
        return list(_fragile_fields(source, False))
    if source.fragile is None:
        source.fragile = list(_fragile_fields(source, False))
    return source.fragile


def _fragile_fields(part: object, is_yielded: bool) -> Iterator[Field]:
    """Each field in a comprehension whose value is a struct of nothing but plain fields."""
    if type(part) is Comprehension:
        yield from _fragile_fields(part.body, True)
    elif type(part) is Conjunction:
        for term in part.terms:
            yield from _fragile_fields(term, False)
    elif type(part) is StructLit:
        for each in part.declarations:
            yield from _fragile_fields(each, is_yielded and type(each) is Field)
    elif isinstance(part, Field | DynamicField | Pattern):
        if is_yielded and type(part) is Field and _has_only_fields(part.value):
            yield part
        yield from _fragile_fields(part.value, is_yielded)


def _has_only_fields(expr: Expr) -> bool:
    if type(expr) is not StructLit or expr.is_open or not expr.declarations:
        return False
    return all(isinstance(each, Field | Let) for each in expr.declarations)


def _declarations(members: Sequence[Member], label: Label, presence: int) -> Iterator[object]:
    for member in members:
        if label not in member.labels:
            continue
        if type(member.source) is not StructLit:
            yield member.source
            continue
        for each in member.source.declarations:
            if type(each) is Field and each.label == label and each.presence <= presence:
                yield each


def _lost_field(arc: Vertex) -> CueError:
    return error_at(
        arc.pos,
        "cue would lose this field: a comprehension gives it, within a value that has two disjunctions",
        "Write its value as `{…} & {}`, which cue keeps.",
    )


def _merged_options(pick: "Pick") -> CueError:
    return error_at(
        pick.disjunction.options[pick.option].pos,
        "cue would drop this alternative: it differs from an earlier one only in being open",
        "Remove the closed alternative, or put the open one first.",
    )
