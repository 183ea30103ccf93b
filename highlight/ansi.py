"""Pieces as text for a terminal."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from ..domain.diff import Piece
from .text import plain_text
from .theme import TERMINAL_THEME, Style, Theme

_FONT_CODES = {"bold": "1", "italic": "3", "underline": "4", "strikethrough": "9"}
_LINE = re.compile(r"[^\r\n]+")


@dataclass(frozen=True, slots=True)
class AnsiRenderer:
    """Always colours: whether the output is a terminal is for the caller to find out."""

    theme: Theme = TERMINAL_THEME

    def render(self, pieces: Iterable[Piece]) -> str:
        codes_of = cache(lambda scope: _codes(self.theme.style(scope)))
        return "".join(_coloured(plain_text(piece), codes_of(piece.scope)) for piece in pieces)


def _coloured(text: str, codes: str) -> str:
    # Line by line, since pagers and CI logs forget the colour at each line's end.
    return _LINE.sub(lambda line: f"\x1b[{codes}m{line[0]}\x1b[0m", text) if codes else text


def _codes(style: Style) -> str:
    codes = [code for name, code in _FONT_CODES.items() if name in (style.font or ())]
    if isinstance(style.colour, int):
        codes.append(str(style.colour))
    elif style.colour is not None:
        codes.append("38;2;{};{};{}".format(*style.colour))
    return ";".join(codes)
