"""Labelled text. The labels are TextMate scopes, so that an editor's theme can colour them."""

from typing import Final

from ..immutable import immutable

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


@immutable
class Piece:
    text: str
    scope: str = ""  # empty for indentation, punctuation, placeholders and the summary
