"""Errors that say where, what, and what to do next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from ..handlers.operations.apply_result import ApplyResult

NOTHING_APPLIED = "Nothing was applied."
NOTHING_CHANGED = "Nothing was changed."


@dataclass(frozen=True, slots=True)
class SourcePosition:
    """A place in a file of the project. Lines and columns count from 1."""

    file: str  # relative to the project's root, with forward slashes
    line: int
    column: int

    def __str__(self) -> str:
        return f"./{self.file}:{self.line}:{self.column}"


class DeedError(Exception):
    """Anything that a user can cause or mend. The parts stay apart for each front end to lay out."""

    kind: ClassVar[str] = "error"
    exit_code: int = 1
    applied: "ApplyResult | None" = None  # what the command had carried out by then, if anything

    def __init__(
        self,
        what: str,
        *,
        where: Iterable[SourcePosition | None] = (),
        excerpt: str | None = None,
        hint: str | None = None,
        effect: str | None = None,
    ) -> None:
        super().__init__(what)
        self.what = what
        self.where = tuple(position for position in where if position is not None)
        self.excerpt = excerpt  # source lines, or the tail of a program's output
        # What became of the estate. Whoever knows more, such as the loop over rounds, says it instead.
        self.effect = effect
        self._advice = hint

    @property
    def result(self) -> Any:
        return self.applied

    @property
    def hint(self) -> str | None:
        return " ".join(filter(None, (self.effect, self._advice))) or None

    @hint.setter
    def hint(self, hint: str | None) -> None:
        self.effect, self._advice = None, hint

    def __str__(self) -> str:
        lines = [self.what, *(f"    {position}" for position in self.where)]
        if self.excerpt:
            lines += [f"    {line}" for line in self.excerpt.splitlines()]
        if self.hint:
            lines.append(f"Hint: {self.hint}")
        return "\n".join(lines)


class InvalidCommand(DeedError):
    """An argument or a flag makes no sense."""

    kind = "usage"


class NotFound(DeedError):
    """An address, revision, transaction or output that the user named does not exist."""

    kind = "not_found"


class ProviderError(DeedError):
    """A provider could not be had, or answered a request with an error."""

    kind = "provider"


class ProviderLost(ProviderError):
    """No answer came, so whatever was asked for may or may not have happened."""

    kind = "provider_lost"


class Interrupted(DeedError):
    """A signal stopped the command. Whatever had finished by then is recorded."""

    kind = "interrupted"


class StalePlan(DeedError):
    kind = "stale_plan"
    exit_code = 3


class Locked(DeedError):
    kind = "locked"
    exit_code = 4
    holder: str | None = None  # the transaction whose lock it is


class Refused(DeedError):
    kind = "refused"
    exit_code = 5


class InvalidSpec(DeedError):
    kind = "invalid_spec"
    exit_code = 6


class BrokenLog(DeedError):
    kind = "broken_log"
    exit_code = 7


class StoreError(DeedError):
    """The log is missing, belongs to another estate, or cannot be read or written."""

    kind = "store"


class KeyUnavailable(DeedError):
    """Sealed data needs a key that is missing, locked or erased."""

    kind = "key_unavailable"


def did_you_mean(name: str, candidates: Iterable[str]) -> str | None:
    """A hint that offers the nearest candidate, if any is near."""
    near = get_close_matches(name, list(filter(None, candidates)), n=1)
    return f"Did you mean {near[0]}?" if near else None


def some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
