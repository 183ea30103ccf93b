"""Labelled text. The labels are TextMate scopes, so that an editor's theme can colour them."""

import json
import re
from dataclasses import dataclass
from typing import Final

SCOPE_INSERTED: Final = "markup.inserted.diff"
SCOPE_DELETED: Final = "markup.deleted.diff"
SCOPE_CHANGED: Final = "markup.changed.diff"
SCOPE_COMMENT: Final = "comment.line"
SCOPE_STRING: Final = "string.quoted.double"
SCOPE_NUMBER: Final = "constant.numeric"
SCOPE_CONSTANT: Final = "constant.language"
SCOPE_KEYWORD: Final = "keyword.control"
SCOPE_OPERATOR: Final = "keyword.operator"
SCOPE_TYPE: Final = "entity.name.type"
SCOPE_PROPERTY: Final = "variable.other.property"

_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f"  # controls, with which every escape sequence starts
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # these reorder the text around them
    r"\u2028\u2029\u200b\u2060\ufeff"  # line breaks and spaces that cannot be seen
    r"\ud800-\udfff]"  # lone surrogates cannot be encoded
)


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    scope: str = ""  # empty for indentation, punctuation, placeholders and the summary


def printable(text: str) -> str:
    """The text with all that a terminal would act on written as an escape. Newlines and tabs stay."""
    return _UNPRINTABLE.sub(lambda found: json.dumps(found[0])[1:-1], text)
