"""What a value was made from: which of the host's values it read, and the marks that came with them."""

from collections.abc import Iterable, Sequence
from typing import Any, Final

# A mark is SECRET, or any other hashable thing that the host wants to follow.
SECRET: Final = ("secret",)
NO_MARKS: Final[frozenset[Any]] = frozenset()


class Trace:
    """Traces share their parts, so joining them costs nothing like the size of what they hold."""

    __slots__ = ("marks", "parts", "subject", "volatile")

    def __init__(
        self,
        marks: frozenset[Any] = NO_MARKS,
        volatile: bool = False,
        subject: Any = None,
        parts: "Sequence[Trace]" = (),
    ) -> None:
        self.marks = marks
        self.volatile = volatile  # whether it holds only until the host's values change
        self.subject = subject  # the thing that was read
        self.parts = parts


VOLATILE: Final = Trace(volatile=True)
SENSITIVE: Final = Trace(frozenset({SECRET}))


def combined(parts: Sequence[Trace]) -> Trace:
    if len(parts) == 1:
        return parts[0]
    distinct = tuple(dict.fromkeys(parts))
    if len(distinct) == 1:
        return distinct[0]
    marks, volatile = NO_MARKS, False
    for part in distinct:
        volatile |= part.volatile
        if part.marks and not part.marks <= marks:
            marks |= part.marks
    return Trace(marks, volatile, None, distinct)


def joined(first: Trace | None, second: Trace | None) -> Trace | None:
    if first is None or second is None or first is second:
        return first or second
    return combined((first, second))


def without_marks(trace: Trace) -> Trace:
    return Trace(NO_MARKS, trace.volatile, None, (trace,)) if trace.marks else trace


def subjects(traces: Iterable[Trace]) -> list[Any]:
    """Everything that was read, in the order of reading."""
    found: dict[Any, None] = {}
    visited: set[Trace] = set()
    stack = list(traces)[::-1]
    while stack:
        trace = stack.pop()
        if trace not in visited:
            visited.add(trace)
            if trace.subject is not None:
                found[trace.subject] = None
            stack += trace.parts[::-1]
    return list(found)
