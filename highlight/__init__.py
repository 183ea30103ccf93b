"""Labelled text to plain, ANSI or Markdown.

    print(highlight.ANSI.render(estate.diff().pieces()), end="")

A renderer of your own needs only each piece's `text` and `scope`.
"""

from typing import Final

from ..domain.diff import (
    SCOPE_CHANGED,
    SCOPE_COMMENT,
    SCOPE_CONSTANT,
    SCOPE_DELETED,
    SCOPE_INSERTED,
    SCOPE_KEYWORD,
    SCOPE_NUMBER,
    SCOPE_OPERATOR,
    SCOPE_PROPERTY,
    SCOPE_STRING,
    SCOPE_TYPE,
    Piece,
)
from .ansi import AnsiRenderer
from .cue import cue_pieces
from .markdown import MarkdownRenderer
from .text import Renderer, TextRenderer
from .theme import Style, Theme
from .theme_file import ThemeError, load_theme

Text: Final = TextRenderer()
ANSI: Final = AnsiRenderer()
Markdown: Final = MarkdownRenderer()

__all__ = [
    "ANSI",
    "SCOPE_CHANGED",
    "SCOPE_COMMENT",
    "SCOPE_CONSTANT",
    "SCOPE_DELETED",
    "SCOPE_INSERTED",
    "SCOPE_KEYWORD",
    "SCOPE_NUMBER",
    "SCOPE_OPERATOR",
    "SCOPE_PROPERTY",
    "SCOPE_STRING",
    "SCOPE_TYPE",
    "AnsiRenderer",
    "Markdown",
    "MarkdownRenderer",
    "Piece",
    "Renderer",
    "Style",
    "Text",
    "TextRenderer",
    "Theme",
    "ThemeError",
    "cue_pieces",
    "load_theme",
]
