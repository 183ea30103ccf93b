"""The source lines shown under an error."""

import re
from collections.abc import Sequence
from enum import IntEnum

from ...domain.secrets.names import looks_secret
from .source import Pos

_LITERAL = re.compile(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|(?<![\w$#])\d[\w.]*""")
_KEPT = re.compile(r"""\\\([\w$#.]+\)|^["']|["']$|(.)""")
_IMPORT = re.compile(r'\s*+(?:import\b.*|\w*\s*"[\w.:@-]*+/[\w./:@-]*+"\s*)')
_WIDTH = 140


class Mask(IntEnum):
    NOTHING = 0
    STRINGS = 1  # where one on the line could be a secret
    LITERALS = 2  # where the value in question is one


def excerpt_of(positions: Sequence[Pos], mask: Mask) -> str | None:
    """Each line once, with a caret under its first position."""
    lines: dict[tuple[str, int], list[str]] = {}
    several_files = len({pos.source.name for pos in positions}) > 1
    for pos in positions[:4]:
        place = pos.resolved()
        text = _masked_line(pos, mask)
        start = max(len(text) - len(text.lstrip()), place.column - _WIDTH + 20)
        gutter = f"{place.file}:{place.line}" if several_files else f"{place.line:>3}"
        shown = [
            f"{gutter} | {text[start : start + _WIDTH]}".rstrip(),
            f"{' ' * len(gutter)} | {' ' * (place.column - 1 - start)}^",
        ]
        lines.setdefault((place.file, place.line), shown)
    return "\n".join(line for shown in lines.values() for line in shown) or None


def _masked_line(pos: Pos, mask: Mask) -> str:
    """Of the same length, so that the caret stays in place."""
    text = "".join(char if char.isprintable() else " " for char in pos.line_text())
    if looks_secret(text):
        mask = max(mask, Mask.STRINGS)
    if not mask or _IMPORT.fullmatch(text):
        return text
    line_start = pos.source.text.rfind("\n", 0, pos.offset) + 1
    if pos.source.text.count('"""', 0, line_start) % 2:
        return re.sub(r"\\\([\w$#.]+\)|(\S)", _starred, text)
    return _LITERAL.sub(
        lambda found: (
            found[0] if found[0][0].isdigit() and mask < Mask.LITERALS else _KEPT.sub(_starred, found[0])
        ),
        text,
    )


def _starred(part: re.Match[str]) -> str:
    return "*" if part[1] else part[0]
