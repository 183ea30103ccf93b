"""Whether a change touched an attribute, or brought or took away a piece of text."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from ..secrets.redaction import HIDDEN, redact
from ..values.packing import fingerprint
from ..values.value import NO_PATHS, Marked, ValuePath, untyped


def parts_at(value: Any, path: ValuePath) -> Iterator[Any]:
    """A name is looked for in each element of a list, so `ingress.cidr_blocks` needs no index."""
    if not path:
        yield value
    elif isinstance(value, dict) and path[0] in value:
        yield from parts_at(value[path[0]], path[1:])
    elif isinstance(value, list) and isinstance(path[0], int):
        yield from (part for item in value[path[0] : path[0] + 1] for part in parts_at(item, path[1:]))
    elif isinstance(value, list):
        yield from (part for item in value for part in parts_at(item, path))


def differs_at(before: Marked | None, after: Marked | None, path: ValuePath, *, reveal: bool) -> bool:
    """That a secret changed is no secret, but what lies within it is."""
    shown = _visible(before, after, reveal=reveal)
    if not any(part not in _BLANK for side in shown for part in parts_at(side, path)):
        return False
    then, now = (
        Counter(
            fingerprint(part) for part in parts_at(untyped(side and side.value), path) if part not in _BLANK
        )
        for side in (before, after)
    )
    return then != now


def text_change(
    before: Marked | None, after: Marked | None, text: str, path: ValuePath, *, reveal: bool
) -> Literal["appeared", "went"] | None:
    """By how often each attribute holds the text, in its values and in the keys of its maps."""
    then, now = (
        Counter(
            {
                name: sum(_count(text, part) for part in parts_at(value, path[1:]))
                for name, value in (side or {}).items()
                if not path or name == path[0]
            }
        )
        for side in _visible(before, after, reveal=reveal)
    )
    return "appeared" if now - then else "went" if then - now else None


_BLANK = (None, "", [], {})


def _visible(before: Marked | None, after: Marked | None, *, reveal: bool) -> list[Any]:
    secret = (before.secret if before else NO_PATHS) | (after.secret if after else NO_PATHS)
    return [side and redact(side.value, secret, reveal=reveal) for side in (before, after)]


def _count(text: str, value: Any) -> int:
    if isinstance(value, dict):
        return sum(key.count(text) + _count(text, item) for key, item in value.items() if item is not None)
    if isinstance(value, list):
        return sum(_count(text, item) for item in value)
    if isinstance(value, str):
        return 0 if value is HIDDEN else value.count(text)
    return value is not None and str(value).lower() == text  # a port of 22 is not found in 2200
