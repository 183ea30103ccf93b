"""Attribute changes as lines of labelled text."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..secrets.redaction import HIDDEN
from .change import AttributeChange
from .compare import document_changes
from .documents import as_documents, is_multiline
from .pieces import SCOPE_CHANGED, SCOPE_COMMENT, SCOPE_DELETED, SCOPE_INSERTED, SCOPE_STRING, Piece
from .text_lines import text_lines
from .value_text import SENSITIVE_VALUE, outline_pieces

_MARKERS = {"add": ("+", SCOPE_INSERTED), "remove": ("-", SCOPE_DELETED), "change": ("~", SCOPE_CHANGED)}
_WIDEST_ALIGNED_PATH = 72  # a longer one sticks out, and does not push every other value off the screen
_DEEPEST_DOCUMENT = 3  # documents within documents
_STEP = 4


def attribute_lines(changes: Iterable[AttributeChange], *, indent: int = 6) -> list[Piece]:
    """A line for each change with the `=` signs lined up, and further lines for documents and long text."""
    return [piece for piece in _lines(list(changes), indent, depth=0) if piece.text]


def _lines(changes: Sequence[AttributeChange], indent: int, depth: int) -> Iterator[Piece]:
    widths = [_columns(change.path) for change in changes]
    widest = max((width for width in widths if width <= _WIDEST_ALIGNED_PATH), default=0)
    for change, width in zip(changes, widths, strict=True):
        marker, scope = _MARKERS[change.kind]
        value, further = _value(change, indent, depth)
        yield from (Piece(" " * indent), Piece(marker, scope), Piece(" "), Piece(change.path, scope))
        yield Piece(" " * (widest - width) + " = ")
        yield from value
        if change.forces_replacement:
            yield from (Piece(" "), Piece("# forces replacement", SCOPE_COMMENT))
        yield Piece("\n")
        yield from further


def _value(change: AttributeChange, indent: int, depth: int) -> tuple[Iterable[Piece], Iterable[Piece]]:
    """What follows the `=`, and the lines below it."""
    before, after = change.outline or (change.before, change.after_value)
    old = "" if change.kind == "add" else before
    new = "" if change.kind == "remove" else after
    if isinstance(old, str) and isinstance(new, str):
        if depth < _DEEPEST_DOCUMENT and old and new and (documents := as_documents(old, new)):
            inner = document_changes(documents.before, documents.after)
            remark = documents.format if inner else f"{documents.format}, only its layout changes"
            return [Piece(f"({remark})")], _lines(inner, indent + _STEP, depth + 1)
        if is_multiline(old) or is_multiline(new):
            quotes = Piece('"""', SCOPE_STRING)
            closing = (Piece(" " * (indent + 2)), quotes, Piece("\n"))
            return [quotes], [*text_lines(old, new, indent + _STEP), *closing]
    return _one_line(change, before, after), ()


def _one_line(change: AttributeChange, before: Any, after: Any) -> Iterable[Piece]:
    if before is HIDDEN and after is HIDDEN:
        return [SENSITIVE_VALUE]
    if change.kind == "change":
        return [*outline_pieces(before), Piece(" -> "), *outline_pieces(after)]
    return outline_pieces(after if change.kind == "add" else before)


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(char) else 2 if unicodedata.east_asian_width(char) in "WF" else 1
        for char in text
    )
