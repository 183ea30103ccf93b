"""One value on one line."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Final

from ..address import quote
from ..secrets.redaction import HIDDEN
from ..values.value import NO_PATHS, UNKNOWN, Paths, Value
from .documents import Verbatim
from .pieces import SCOPE_CONSTANT, SCOPE_NUMBER, SCOPE_PROPERTY, SCOPE_STRING, Piece
from .slot import FREE
from .tree import Forest

SENSITIVE_VALUE: Final = Piece(str(HIDDEN))
KNOWN_AFTER_APPLY: Final = Piece("(known after apply)")

_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_MOST_PADDING_ZEROS = 40


def value_pieces(value: Value, secret: Paths = NO_PATHS, *, reveal: bool = False) -> list[Piece]:
    """The value as `{ host = 443, tags = ["a"] }`, with placeholders for secret and unknown parts."""
    return list(outline_pieces(Forest(exact=True).grow(value, FREE, secret).value(reveal=reveal)))


def outline_pieces(value: Any) -> Iterator[Piece]:
    """The same, for plain data whose secrets are already hidden."""
    if isinstance(value, dict):
        for index, (key, item) in enumerate(value.items()):
            yield Piece(", " if index else "{ ")
            yield Piece(key if _BARE_KEY.fullmatch(key) else quote(key), SCOPE_PROPERTY)
            yield Piece(" = ")
            yield from outline_pieces(item)
        yield Piece(" }" if value else "{}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield Piece(", " if index else "[")
            yield from outline_pieces(item)
        yield Piece("]" if value else "[]")
    else:
        yield _scalar_piece(value)


def _scalar_piece(value: Any) -> Piece:
    if value is HIDDEN:
        return SENSITIVE_VALUE
    if value is UNKNOWN:
        return KNOWN_AFTER_APPLY
    if isinstance(value, str):
        return Piece(quote(value), SCOPE_STRING)
    if isinstance(value, Verbatim):
        return Piece(value.text, SCOPE_CONSTANT if value.text.isalpha() else SCOPE_NUMBER)
    if value is None or isinstance(value, bool):
        return Piece("null" if value is None else str(value).lower(), SCOPE_CONSTANT)
    number = Decimal(value)  # `str` refuses very long integers
    return Piece(format(number, "f" if abs(number.adjusted()) <= _MOST_PADDING_ZEROS else ""), SCOPE_NUMBER)
