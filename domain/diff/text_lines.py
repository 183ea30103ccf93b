"""Text of several lines, compared line by line."""

import re
from collections.abc import Iterator, Sequence

from ..text_output import printable
from .align import common_pairs, gaps
from .pieces import SCOPE_DELETED, SCOPE_INSERTED, SCOPE_STRING, Piece

_CONTEXT = 2  # unchanged lines shown on each side of a change
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def text_lines(before: str, after: str, indent: int) -> Iterator[Piece]:
    old, new = _LINE.findall(before), _LINE.findall(after)
    endings_differ = bool(before and after) and before.endswith("\n") != after.endswith("\n")
    if not endings_differ:
        # Or else a line would seem changed only because another now follows it.
        old, new = ([line.removesuffix("\n") for line in side] for side in (old, new))
    margin = " " * indent
    unchanged: list[str] = []
    at_start = True
    for gone, come, pair in gaps(common_pairs(old, new), range(len(old)), range(len(new))):
        if gone or come:
            yield from _context(unchanged, margin, head=0 if at_start else _CONTEXT, tail=_CONTEXT)
            unchanged, at_start = [], False
        for marker, scope, side, indexes in (
            ("-", SCOPE_DELETED, old, gone),
            ("+", SCOPE_INSERTED, new, come),
        ):
            for index in indexes:
                line = side[index]
                yield Piece(margin)
                yield Piece(f"{marker} {_shown(line)}" if _shown(line) else marker, scope)
                yield Piece(" (no newline at end)\n" if endings_differ and line[-1] != "\n" else "\n")
        if pair is not None:
            unchanged.append(old[pair[0]])
    yield from _context(unchanged, margin, head=_CONTEXT, tail=0)


def _context(lines: Sequence[str], margin: str, *, head: int, tail: int) -> Iterator[Piece]:
    skipped = len(lines) - head - tail
    if skipped > 1:
        yield from _context(lines[:head], margin, head=head, tail=0)
        yield Piece(f"{margin}({skipped} unchanged lines)\n")
        lines = lines[len(lines) - tail :]
    for line in map(_shown, lines):
        if line:
            yield from (Piece(f"{margin}  "), Piece(line, SCOPE_STRING))
        yield Piece("\n")


def _shown(line: str) -> str:
    return printable(line.removesuffix("\n"))
