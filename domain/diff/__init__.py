"""What differs between two states, as data and as labelled text."""

from ..text_output import printable
from .change import AttributeChange, ChangeKind
from .compare import attribute_changes
from .lines import attribute_lines
from .pieces import (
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
from .result import Dependency, Diff, DiffAction, DiffSummary, ReplaceReason, ResourceDiff
from .value_text import value_pieces

__all__ = [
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
    "AttributeChange",
    "ChangeKind",
    "Dependency",
    "Diff",
    "DiffAction",
    "DiffSummary",
    "Piece",
    "ReplaceReason",
    "ResourceDiff",
    "attribute_changes",
    "attribute_lines",
    "printable",
    "value_pieces",
]
