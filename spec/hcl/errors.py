"""Errors that show their place in a file."""

from collections.abc import Iterable

from ...domain.errors import InvalidSpec, SourcePosition, did_you_mean
from ..cue.excerpts import Mask, excerpt_of
from ..cue.source import Pos as Pos
from ..cue.source import Source as Source


class Unsupported(InvalidSpec):
    """OpenTofu would accept it, and deed does not."""


class Refusal(Exception):
    """What becomes `Unsupported` once its place is known. `try` and `can` never catch it."""

    def __init__(self, construct: str, hint: str) -> None:
        super().__init__(construct)
        self.construct, self.hint = construct, hint


class SecretSource(Source):
    """Text that may be a secret anywhere, such as a variable's value, so that no error shows it."""


class StringSource(Source):
    """Text that was a string at some place in a file. Its errors are shown at that place."""

    def __init__(self, text: str, pos: Pos) -> None:
        super().__init__(pos.source.name, "")
        self.text, self.pos = text, pos


def in_file(pos: Pos) -> Pos:
    while isinstance(pos.source, StringSource):
        pos = pos.source.pos
    return pos


def position_of(pos: Pos) -> SourcePosition:
    return in_file(pos).resolved()


def error_at(
    pos: Pos | None,
    what: str,
    hint: str | None = None,
    *,
    also: Iterable[Pos] = (),
    hides_literals: bool = False,
    kind: type[InvalidSpec] = InvalidSpec,
) -> InvalidSpec:
    given = dict.fromkeys(in_file(each) for each in (pos, *also) if each)
    places = [each for each in given if not each.source.generated]
    shown = [each for each in places if not isinstance(each.source, SecretSource)]
    excerpt = excerpt_of(shown, Mask.LITERALS if hides_literals else Mask.NOTHING)
    return kind(what, where=[each.resolved() for each in places], excerpt=excerpt, hint=hint)


def unsupported(pos: Pos | None, construct: str, hint: str) -> InvalidSpec:
    return error_at(pos, f"deed does not support {construct}", hint, kind=Unsupported)


def near(name: str, candidates: Iterable[str], otherwise: str | None = None) -> str | None:
    return did_you_mean(name, candidates) or otherwise
