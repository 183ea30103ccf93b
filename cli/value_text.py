"""Values whose secrets have been masked already, as text."""

from ..domain.address import format_label, quote
from ..domain.diff import Piece, value_pieces
from ..domain.secrets.redaction import HIDDEN
from ..domain.values.value import Value, leaves


def shown_value(value: Value) -> list[Piece]:
    """On one line."""
    hidden = frozenset(path for path, leaf in leaves(value) if leaf is HIDDEN)
    return value_pieces(value, hidden)


def cue_text(value: Value, margin: str = "") -> str:
    inner = margin + "\t"
    if isinstance(value, dict) and value:
        labels = {key: f"{format_label(key)}:" for key in value}
        width = max(map(len, labels.values()))
        fields = (f"{inner}{labels[key]:<{width}} {cue_text(item, inner)}\n" for key, item in value.items())
        return "{\n" + "".join(fields) + margin + "}"
    if isinstance(value, list):
        return "[" + ", ".join(cue_text(item, margin) for item in value) + "]"
    if isinstance(value, str):
        return value if value is HIDDEN else quote(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else str(value)
