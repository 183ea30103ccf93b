"""A value as the page is sent it, within an allowance of bytes. It is one of:

    {"kind": "string" | "number" | "bool" | "null" | "unknown", "text": …, "skipped"?, "cut"?}
    {"kind": "list" | "map", "items": [[key, value], …], "more": elements left out}
    {"withheld": "sensitive" | "write-only" | "schema" | "name" | "derived"}

`skipped` and `cut` count the bytes that are left out before and after the text.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ...domain.values.value import UNKNOWN, Value, ValuePath, same, untyped, value_at

Shown: TypeAlias = dict[str, Any]
Reasons: TypeAlias = Mapping[ValuePath, str]  # why each path is withheld

MOST_BYTES = 4096
MOST_ELEMENTS = 100
_CONTEXT = 256  # characters that are kept on each side of a difference


def shown(value: Value, path: ValuePath, reasons: Reasons, beside: Value = None) -> Shown:
    """`beside` is what it is compared with. What is left out is then taken from what the two share."""
    return _Showing(reasons).of(untyped(value), path, untyped(beside))


def members(value: dict[str, Any] | list[Any]) -> Iterable[tuple[str | int, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value)


def cut(text: str, most: int) -> tuple[str, int]:
    encoded = _encoded(text)
    kept = encoded[: max(most, 0)]
    return kept.decode(errors="ignore"), len(encoded) - len(kept)


class _Showing:
    def __init__(self, reasons: Reasons) -> None:
        self._reasons, self._bytes_left = reasons, MOST_BYTES

    def of(self, value: Value, path: ValuePath, beside: Value) -> Shown:
        self._bytes_left -= 1
        if value is None:
            return {"kind": "null", "text": "null"}
        if value is UNKNOWN:
            return {"kind": "unknown", "text": "known after apply"}
        if path in self._reasons:
            return {"withheld": self._reasons[path]}
        if isinstance(value, dict | list):
            return self._collection(value, path, beside)
        kind = "string" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"
        # Numbers go as text, since a browser would round a long one.
        whole, most = json.dumps(value) if kind == "bool" else str(value), self._bytes_left + 1
        start, end = 0, len(whole)
        if isinstance(value, str) and isinstance(beside, str) and max(map(_size, (value, beside))) > most:
            start, end = _differing_span(value, beside, _CONTEXT)
        text, rest = cut(whole[start:end], most)
        self._bytes_left -= _size(text)
        left_out = {"skipped": _size(whole[:start]), "cut": rest + _size(whole[end:])}
        return {"kind": kind, "text": text} | {name: count for name, count in left_out.items() if count}

    def _collection(self, value: dict[str, Any] | list[Any], path: ValuePath, beside: Value) -> Shown:
        wanted, items = members(value), []
        if type(beside) is type(value) and (self._overflows(value) or self._overflows(beside)):
            wanted = _differing_members(value, beside)
        for step, item in wanted:
            if len(items) == MOST_ELEMENTS or len(str(step)) >= self._bytes_left:
                break
            self._bytes_left -= len(str(step))
            items.append([step, self.of(item, (*path, step), value_at(beside, (step,)))])
        kind = "map" if isinstance(value, dict) else "list"
        return {"kind": kind, "items": items, "more": len(value) - len(items)}

    def _overflows(self, value: Any) -> bool:
        is_long = isinstance(value, dict | list) and len(value) > MOST_ELEMENTS
        return is_long or _size(repr(value)) > self._bytes_left


def _differing_members(value: dict[str, Any] | list[Any], other: Any) -> list[tuple[str | int, Any]]:
    if isinstance(value, dict):
        return [(key, item) for key, item in value.items() if key not in other or not same(item, other[key])]
    if len(value) == len(other):
        return [(index, item) for index, item in enumerate(value) if not same(item, other[index])]
    start, end = _differing_span([*map(repr, value)], [*map(repr, other)], 0)
    return [(index, value[index]) for index in range(start, end)]


def _differing_span(own: Sequence[str], other: Sequence[str], context: int) -> tuple[int, int]:
    """Of two texts or lists of texts: where `own` lies between their common start and their common end."""
    start = _common_length(own, other)
    end = len(own) - _common_length(own[start:][::-1], other[start:][::-1])
    return max(0, start - context), min(len(own), end + context)


def _common_length(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))


def _size(text: str) -> int:
    return len(_encoded(text))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
