"""The functions of Go templates, and how Go prints values."""

import operator
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote_plus

from .conversions import as_string, check_length, unsupported
from .html import Escape
from .strconv import Quote, float_text


def shown(value: Any) -> str:
    if isinstance(value, dict):
        return f"map[{' '.join(f'{key}:{shown(value[key])}' for key in sorted(value))}]"
    if isinstance(value, list | bytes):
        return f"[{' '.join(map(shown, value))}]"
    if isinstance(value, float):
        return float_text(value, "g", -1)
    return "<nil>" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def html_escape(text: str) -> str:
    return Escape(text).replace("\0", "\ufffd")


def js_escape(text: str) -> str:
    def escaped(char: str) -> str:
        if char in "\\'\"":
            return "\\" + char
        is_kept = char not in "<>&=" and (char.isprintable() or char == "\x7f")
        return char if is_kept else f"\\u{ord(char):04X}"

    return "".join(map(escaped, text))


def _print(*values: Any) -> str:
    pieces = []
    for index, value in enumerate(values):
        is_spaced = index > 0 and not isinstance(value, str) and not isinstance(values[index - 1], str)
        pieces.append(" " * is_spaced + shown(value))
    return "".join(pieces)


def _escaping(escape: Callable[[str], str]) -> Callable[..., str]:
    return lambda *values: escape(_print(*("<no value>" if value is None else value for value in values)))


def _printf(form: str, *values: Any) -> str:
    rest = list(values)

    def verb(found: re.Match[str]) -> str:
        flags, width, precision, letter = found.groups()
        if letter == "%":
            return "%"
        if not rest:
            raise unsupported("printf with too few values")
        value, size = rest.pop(0), int(width or 0)
        check_length(size + int(precision or 0))
        kind = type(value)
        if (kind is int and letter in "dxXov" and precision is None) or (kind is float and letter in "feE"):
            if "+" not in flags or letter != "v":
                return (found[0][:-1] + letter.replace("v", "d")) % value
        elif flags in ("", "-") and (precision is None or (kind is str and letter == "s")):
            text = None
            if letter == "v" and not (size and kind in (list, dict, bytes)):
                text = shown(value)
            elif (kind, letter) in ((str, "s"), (bool, "t"), (bytes, "s")):
                text = (
                    as_string(value)
                    if kind is bytes
                    else shown(value)[: int(precision) if precision else None]
                )
            elif kind is str and letter in "qx":
                text = Quote(value) if letter == "q" else value.encode().hex()
            if text is not None:
                return text.ljust(size) if flags else text.rjust(size)
        raise unsupported("this verb of printf with this kind of value")

    text = re.sub(r"%([-+0 ]*)([0-9]*)(?:\.([0-9]+))?(.|\Z)", verb, form, flags=re.S)
    if rest:
        raise unsupported("printf with too many values")
    return text


def _sized(value: Any) -> Any:
    return value.encode() if isinstance(value, str) else value


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        if isinstance(value, dict) and isinstance(key, str):
            value = value.get(key)
        elif type(key) is int and not isinstance(value, dict) and 0 <= key < len(_sized(value)):
            value = _sized(value)[key]
        else:
            raise ValueError("index out of range, or of the wrong type")
    return value


def _slice(value: Any, start: int = 0, end: int | None = None) -> Any:
    whole = _sized(value)
    if not 0 <= start <= (len(whole) if end is None else end) <= len(whole):
        raise ValueError("slice bounds out of range")
    return as_string(whole[start:end]) if isinstance(value, str) else whole[start:end]


def _equal(left: Any, first: Any, *others: Any) -> bool:
    for right in (first, *others):
        is_comparable = type(left) is type(right) and not isinstance(left, list | dict | bytes)
        if not is_comparable and left is not None and right is not None:
            raise ValueError("incompatible types for comparison")
        if left == right:
            return True
    return False


def _ordering(holds: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def compare(left: Any, right: Any) -> bool:
        if type(left) is not type(right) or type(left) not in (int, float, str):
            raise ValueError("incompatible types for comparison")
        return holds(left, right)

    return compare


# `and` and `or` have no function, since they stop at the first value that decides.
FUNCTIONS: dict[str, Any] = {
    "and": None,
    "or": None,
    "not": operator.not_,
    "len": lambda value: len(_sized(value)),
    "index": _index,
    "slice": _slice,
    "eq": _equal,
    "ne": lambda left, right: not _equal(left, right),
    **{name: _ordering(getattr(operator, name)) for name in ("lt", "le", "gt", "ge")},
    "print": _print,
    "printf": _printf,
    "println": lambda *values: " ".join(map(shown, values)) + "\n",
    "html": _escaping(html_escape),
    "js": _escaping(js_escape),
    "urlquery": _escaping(quote_plus),
}
