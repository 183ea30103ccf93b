"""Pieces as a Markdown code block, for a pull request's comment."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..domain.diff import SCOPE_CHANGED, SCOPE_DELETED, SCOPE_INSERTED, Piece
from .text import plain_text

# Code hosts colour a `diff` block by each line's first character.
_GUTTERS = {SCOPE_INSERTED: "+", SCOPE_DELETED: "-", SCOPE_CHANGED: "!"}
_GITHUB_COMMENT_LIMIT = 65_536
_ROOM_FOR_FRAME = 200  # the fences, and the remark on what was left out


@dataclass(frozen=True, slots=True)
class MarkdownRenderer:
    limit: int | None = _GITHUB_COMMENT_LIMIT  # in bytes; a longer text is cut, and says so

    def render(self, pieces: Iterable[Piece]) -> str:
        marked = _marked_lines(pieces)
        is_diff = any(gutter for gutter, _ in marked)
        lines = [f"{gutter or ' '}{text}" if is_diff and text else text for gutter, text in marked]
        language = "diff" if is_diff else "text"
        whole = _fenced(lines, language)
        if self.limit is None or len(whole.encode()) <= self.limit:
            return whole
        kept = _fitting(lines, self.limit - _ROOM_FOR_FRAME)
        remark = f"**Too long for a comment: {len(lines) - len(kept)} of {len(lines)} lines are left out.**"
        return f"{remark}\n\n{_fenced(kept, language)}"


def _marked_lines(pieces: Iterable[Piece]) -> list[tuple[str, str]]:
    """Each line's text, with the gutter that its first marker calls for."""
    lines: list[list[Piece]] = [[]]
    for piece in pieces:
        first, *others = plain_text(piece).replace("\r\n", "\n").split("\n")
        lines[-1].append(Piece(first, piece.scope))
        lines += [[Piece(text, piece.scope)] for text in others]
    marked = [
        (
            next((_GUTTERS[part.scope] for part in line if part.text and part.scope in _GUTTERS), ""),
            "".join(part.text for part in line),
        )
        for line in lines
    ]
    return marked if marked[-1][1] else marked[:-1]


def _fenced(lines: list[str], language: str) -> str:
    body = "".join(f"{line}\n" for line in lines)
    # Only a run of backticks at least as long as the fence could close it.
    fence = "`" * max(3, _longest_backticks(body) + 1)
    return f"{fence}{language}\n{body}{fence}\n"


def _fitting(lines: list[str], room: int) -> list[str]:
    """The last line, which sums up, and as many of the first as fit before it."""
    kept: list[str] = []
    backticks = 0
    for line in lines[-1:] + lines[:-1]:
        room -= len(line.encode()) + 1
        backticks = max(backticks, _longest_backticks(line))
        if room < 2 * backticks:
            break
        kept.append(line)
    return kept[1:] + kept[:1]


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall(r"`+", text)), default=0)
