"""Pieces as plain text."""

from collections.abc import Iterable
from typing import Protocol

from ..domain.diff import Piece
from ..domain.text_output import printable


class Renderer(Protocol):
    def render(self, pieces: Iterable[Piece]) -> str: ...


class TextRenderer:
    def render(self, pieces: Iterable[Piece]) -> str:
        return "".join(map(plain_text, pieces))


def plain_text(piece: Piece) -> str:
    """The piece's text, with nothing that a terminal would act on but tabs and line ends, Windows' too."""
    if piece.text.isprintable():
        return piece.text
    return "\r\n".join(map(printable, piece.text.split("\r\n")))
