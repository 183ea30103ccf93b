"""Which fields a closed struct allows.

Every conjunct carries the scopes that it came through. Each reference that names a definition, and each
`close`, is a closing scope. A field is allowed if, for every closing scope that reaches the struct, some
member within that scope declares it. An embedding widens this: what stands beside it counts too.

`cue` is wider still than its specification. A comprehension is an embedding, and what stands beside an
embedding is all of the outermost struct around it that has one, short of the file. A `matchN` or
`matchIf` opens the scopes that it stands in, at every depth: it is left to say which fields are allowed.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .syntax import Label
from .vertex import Member, Native, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


@dataclass(slots=True, eq=False, kw_only=True)
class Scope:
    closes: bool = False
    shallow: bool = False  # `close` leaves the fields' own values open
    is_native: bool = False  # the host's schema, which only what the specification calls an embedding widens
    encloses: bool = False  # it is a struct that has embeddings
    is_file: bool = False  # and that struct is the top of a file
    outer: "Scope | None" = None  # or lies within this other one
    enclosing: "Scope | None" = None  # of an embedding: the outermost struct that it stands in
    holder: "Scope | None" = None  # and the nearest, unless it is a comprehension of plain fields


Scopes = tuple[Scope, ...]


def outermost(scopes: Scopes) -> Scope | None:
    for scope in scopes:
        if scope.encloses and not scope.is_file:
            return scope
    return None


def grafted(outer: Scopes, inner: Scopes, copies: dict[Scope, Scope]) -> Scopes:
    """The scopes of a copied conjunct. It keeps its embeddings, but what closed its parent stays behind."""
    for scope in inner:
        if scope.encloses or scope.enclosing:
            copy = copies.get(scope)
            if copy is None:
                copy = copies[scope] = Scope(
                    encloses=scope.encloses,
                    is_file=scope.is_file,
                    outer=scope.outer and copies.get(scope.outer, scope.outer),
                    enclosing=scope.enclosing and copies.get(scope.enclosing, scope.enclosing),
                    holder=scope.holder and copies.get(scope.holder, scope.holder),
                )
            outer += (copy,)
    return outer


def close_enclosing(member: Member, enclosing: dict[Scope, bool]) -> None:
    """A struct that embeds a definition is closed as one is, all the way down.

    Its own `...` opens only one level. That of the definition leaves it open, unless it came by a reference:
    `enclosing` holds the structs that may yet close, with whether each came so.
    """
    is_closed = False
    for scope in reversed(member.via.scopes):
        if is_closed and scope in enclosing:
            scope.closes = enclosing[scope] or not member.source.is_open
            if not scope.closes:
                del enclosing[scope]
        is_closed |= scope.closes and not scope.shallow


def refused_labels(ev: "Evaluator", vertex: Vertex, unfinished: Collection[Scopes]) -> Iterator[Label]:
    """`unfinished` holds the scopes of whatever may still add members."""
    for allowing, others in _divisions(vertex, unfinished, strictest=ev.shortcuts):
        if len(allowing) == 1:
            declared = allowing[0].labels
        else:
            declared = (
                set().union(*[member.labels for member in allowing]) if len(allowing) > 4 and others else ()
            )
        for member in others:
            for label in member.labels:
                if label not in declared and type(label) is str and not _allows(ev, allowing, label):
                    yield label


def is_refused(ev: "Evaluator", vertex: Vertex, label: Label) -> bool:
    if type(label) is not str:
        return False
    return any(not _allows(ev, allowing, label) for allowing, _ in _divisions(vertex, ()))


def is_closed(vertex: Vertex) -> bool:
    """As `cue` has it in telling disjuncts apart: whatever `...` and validators have opened."""
    return any(scope.closes for member in vertex.members for scope in member.via.scopes)


def closings(vertex: Vertex) -> list[list[Member]]:
    """For each closing scope, the members that say what it allows."""
    return [allowing for allowing, _ in _divisions(vertex, ())]


def allowed_labels(vertex: Vertex) -> list[Label]:
    """The names that every closing scope declares."""
    allowed: list[Label] | None = None
    for allowing, _ in _divisions(vertex, ()):
        names = {
            label: None
            for member in allowing
            for label in (member.source.labels() if isinstance(member.source, Native) else member.labels)
        }
        allowed = list(names) if allowed is None else [label for label in allowed if label in names]
    return allowed or []


def _divisions(
    vertex: Vertex, unfinished: Collection[Scopes], strictest: bool = False
) -> Iterator[tuple[list[Member], list[Member]]]:
    """For each closing scope, the members that say what it allows, and the others."""
    members = vertex.members
    done: set[Scope] = set()
    for holder in members:
        embeddings: list[Scope] = []
        around = holder.via.scopes
        for scope in _strictest(around) if strictest and not vertex.opened else around:
            if scope.enclosing is not None:
                embeddings.append(scope)
            if not scope.closes or scope in done:
                continue
            done.add(scope)
            if unfinished and any(_counts(scopes, scope, embeddings) for scopes in unfinished):
                continue
            if vertex.opened and not scope.is_native and _is_opened(vertex, scope, embeddings):
                continue
            allowing: list[Member] = []
            others: list[Member] = []
            for member in members:
                scopes = member.via.scopes
                if scope in scopes or ((embeddings or scope.outer) and _counts(scopes, scope, embeddings)):
                    if member.source.is_open:
                        break
                    allowing.append(member)
                else:
                    others.append(member)
            else:
                yield allowing, others


def _strictest(scopes: Scopes) -> Scopes:
    """Where no embedding widens it, the innermost closing scope refuses all that those around it would."""
    innermost = None
    for scope in scopes:
        if scope.enclosing is not None or (scope.closes and scope.outer):
            return scopes
        if scope.closes:
            innermost = scope
    return () if innermost is None else (innermost,)


def _is_opened(vertex: Vertex, closing: Scope, embeddings: list[Scope]) -> bool:
    return any(_counts(scopes, closing, embeddings) for scopes in vertex.opened)


def _counts(scopes: Scopes, closing: Scope, embeddings: list[Scope]) -> bool:
    if closing in scopes or closing.outer in scopes:
        return True
    return any(
        (e.holder if closing.is_native else e.enclosing) in scopes and e not in scopes for e in embeddings
    )


def _allows(ev: "Evaluator", members: list[Member], label: str) -> bool:
    for member in members:
        if label in member.labels:
            return True
        for rule in member.patterns:
            if rule.admits(ev, label):
                return True
    return False
