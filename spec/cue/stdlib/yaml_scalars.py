"""What a plain YAML scalar means to `cue`: mostly YAML 1.2, with the octals and underscores of 1.1."""

import re
from decimal import Decimal
from typing import Any

from .conversions import check_digits

_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
    **dict.fromkeys([".nan", ".NaN", ".NAN"], Decimal("NaN")),
    **{sign + word: Decimal("Inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_INT = re.compile("[-+]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]+)|0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def resolved(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789":
        return text
    digits = text.replace("_", "")
    if found := _INT.fullmatch(digits):
        check_digits(len(digits))
        number = int(digits, 8 if found[2] else 0)
        return number if -(2**63) <= number < 2**64 or digits.lstrip("+-").isdigit() else text
    return Decimal(digits) if _FLOAT.fullmatch(digits) and abs(float(digits)) != float("inf") else text
