"""The source lines shown under an error."""

import re
from collections.abc import Sequence

from .source import Pos

_SECRET_NAME = re.compile(r"password|passwd|secret|token|private_key|credential|api_key|access_key", re.I)
_LITERAL = re.compile(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|(?<![\w$#])\d[\w.]*""")
_WIDTH = 140


def excerpt_of(positions: Sequence[Pos], *, mask: bool) -> str | None:
    """Each line once, with a caret under its first position. `mask` hides every literal."""
    lines: dict[tuple[str, int], list[str]] = {}
    several_files = len({pos.source.name for pos in positions}) > 1
    for pos in positions[:4]:
        place = pos.resolved()
        text = pos.line_text()
        if mask or _SECRET_NAME.search(text):
            text = _LITERAL.sub(_masked, text)
        text = "".join(char if char.isprintable() else " " for char in text)
        start = max(len(text) - len(text.lstrip()), place.column - _WIDTH + 20)
        gutter = f"{place.file}:{place.line}" if several_files else f"{place.line:>3}"
        shown = [
            f"{gutter} | {text[start : start + _WIDTH]}".rstrip(),
            f"{' ' * len(gutter)} | {' ' * (place.column - 1 - start)}^",
        ]
        lines.setdefault((place.file, place.line), shown)
    return "\n".join(line for shown in lines.values() for line in shown) or None


def _masked(literal: re.Match[str]) -> str:
    """Of the same length, so that the caret stays in place."""
    text = literal[0]
    if text[0] not in "\"'":
        return "*" * len(text)
    closed = len(text) > 1 and text[-1] == text[0]
    return text[0] + "*" * (len(text) - 1 - closed) + text[0] * closed
