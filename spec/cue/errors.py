"""How evaluation fails: `Failure` inside the evaluator, `CueError` for its callers."""

from enum import IntEnum
from typing import TYPE_CHECKING, Any

from ...domain.errors import InvalidSpec
from .excerpts import Mask, excerpt_of
from .kinds import ANY
from .source import NOWHERE, Pos, user_positions

if TYPE_CHECKING:
    from .vertex import Vertex


class CueError(InvalidSpec):
    """CUE text that cannot be read or evaluated."""


class BeyondDeed(Exception):
    """A builtin met a limit or a case that deed leaves out. It must not quote a value.

    `cue` may have a result there, so this is no bottom that a default or `!= _|_` could pass over.
    """


def error_at(pos: Pos, what: str, hint: str | None = None) -> CueError:
    places = user_positions([pos])
    return CueError(
        what,
        where=[place.resolved() for place in places],
        excerpt=excerpt_of(places, Mask.STRINGS),
        hint=hint,
    )


class Severity(IntEnum):
    """Where several failures meet, the highest stands."""

    CYCLE = 1  # needs a value that is being worked out
    INCOMPLETE = 2  # more data could mend it
    UNKNOWN = 3  # a value that the host will give later
    FATAL = 4


class Failure(Exception):
    """CUE's bottom, and the unknown value.

    Each `{}` in the message stands for one of `values`. They are put in only when the failure is shown,
    by when it is known whether they are secret.
    """

    vertex: "Vertex | None" = None  # where it first arose
    culprit: "Vertex | None" = None  # the value that was not concrete
    kinds = ANY  # what the value would have been
    hint: str | None = None
    detail = ""  # free text that may quote values
    secret = False
    custom = False  # from `error()`
    structural = False
    missing = False  # a reference to a field that is not there
    refused: "Vertex | None" = None  # the closed struct that does not allow this field
    lacking: "tuple[Vertex, Any] | None" = None  # the struct in which a field was not found, and its label
    candidates: "tuple[Vertex, ...]" = ()  # an unknown value is, or is made from, one of these
    causes: "tuple[Failure, ...]" = ()  # why each disjunct failed

    def __init__(self, severity: Severity, message: str, values: tuple[Any, ...], pos: Pos) -> None:
        self.severity = severity
        self.message = message
        self.values = values
        self.positions = [pos]

    @property
    def is_fatal(self) -> bool:
        return self.severity is Severity.FATAL

    @property
    def is_unknown(self) -> bool:
        return self.severity is Severity.UNKNOWN

    def but(self, **changes: Any) -> "Failure":
        """A copy, since a failure that a vertex holds is shared by all its readers."""
        copy = Failure(self.severity, self.message, self.values, NOWHERE)
        copy.__dict__.update(self.__dict__, **changes)
        return copy


def fatal(pos: Pos, message: str, *values: Any) -> Failure:
    return Failure(Severity.FATAL, message, values, pos)


def incomplete(pos: Pos, message: str, *values: Any) -> Failure:
    return Failure(Severity.INCOMPLETE, message, values, pos)


def cycle(pos: Pos, culprit: "Vertex") -> Failure:
    failure = Failure(Severity.CYCLE, "the value depends on itself", (), pos)
    failure.culprit = culprit
    return failure


def unknown(kinds: int = ANY, pos: Pos = NOWHERE) -> Failure:
    failure = Failure(Severity.UNKNOWN, "the value is not known yet", (), pos)
    failure.kinds = kinds
    return failure


def required_but_absent(arc: "Vertex") -> Failure:
    failure = incomplete(arc.pos, "field is required but not present")
    failure.vertex = failure.culprit = arc
    return failure


def not_allowed(arc: "Vertex", struct: "Vertex") -> Failure:
    failure = fatal(arc.pos, "field not allowed")
    failure.vertex, failure.refused = arc, struct
    return failure


def worst(first: Failure | None, second: Failure) -> Failure:
    if first is None or second.severity > first.severity:
        return second
    if second.is_fatal and second.custom and not first.custom:
        return second
    return first


class Text(str):
    """A part of a message that is a name or a type, and so is shown bare and never hidden."""

    __slots__ = ()


class Key(str):
    """A label in a message: shown as CUE would write it, and hidden if it may be secret."""

    __slots__ = ()
