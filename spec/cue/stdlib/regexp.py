"""The package `regexp`, on RE2."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from ..scalars import regular_expression
from .conversions import as_string, check_length

__all__ = [
    "Find", "FindAll", "FindAllNamedSubmatch", "FindAllSubmatch", "FindNamedSubmatch", "FindSubmatch",
    "Match", "QuoteMeta", "ReplaceAll", "ReplaceAllLiteral", "Valid",
]  # fmt: skip


def _matches(pattern: str, data: bytes) -> Iterator[Any]:
    """As in Go, an empty match right after another match does not count."""
    compiled, at, last = regular_expression(pattern.encode()), 0, -1
    while at <= len(data) and (found := compiled.search(data, at)):
        if found.end() != last:
            yield found
        at = last = found.end()
        if found.start() == at:
            at += 1
            while at < len(data) and data[at] & 0xC0 == 0x80:
                at += 1


def _some(pattern: str, text: str, count: int) -> list[Any]:
    found = list(islice(_matches(pattern, text.encode()), None if count < 0 else min(count, len(text) + 1)))
    if not found:
        raise ValueError("no match")
    return found


def _groups(found: Any) -> list[str]:
    return [as_string(group or b"") for group in (found[0], *found.groups())]


def _names(pattern: str) -> dict[str, int]:
    names = regular_expression(pattern.encode()).groupindex
    return {as_string(name): names[name] for name in sorted(names)}


def Valid(pattern: str) -> bool:
    regular_expression(pattern.encode())
    return True


def Match(pattern: str, text: str) -> bool:
    return regular_expression(pattern).search(text) is not None


def QuoteMeta(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def Find(pattern: str, text: str) -> str:
    return FindAll(pattern, text, 1)[0]


def FindAll(pattern: str, text: str, count: int) -> list[str]:
    return [as_string(found[0]) for found in _some(pattern, text, count)]


def FindSubmatch(pattern: str, text: str) -> list[str]:
    return FindAllSubmatch(pattern, text, 1)[0]


def FindAllSubmatch(pattern: str, text: str, count: int) -> list[list[str]]:
    return [_groups(found) for found in _some(pattern, text, count)]


def FindNamedSubmatch(pattern: str, text: str) -> dict[str, str]:
    return FindAllNamedSubmatch(pattern, text, 1)[0]


def FindAllNamedSubmatch(pattern: str, text: str, count: int) -> list[dict[str, str]]:
    names = _names(pattern)
    return [{name: row[at] for name, at in names.items()} for row in FindAllSubmatch(pattern, text, count)]


def _replace(pattern: str, text: str, replacement: Callable[[Any], str]) -> str:
    data, pieces, at, length = text.encode(), [], 0, 0
    for found in _matches(pattern, data):
        pieces += [as_string(data[at : found.start()]), replacement(found)]
        at = found.end()
        check_length(length := length + len(pieces[-1]))
    return "".join(pieces) + as_string(data[at:])


def ReplaceAllLiteral(pattern: str, text: str, replacement: str) -> str:
    return _replace(pattern, text, lambda _: replacement)


def ReplaceAll(pattern: str, text: str, template: str) -> str:
    names = _names(pattern)

    def expand(found: Any) -> str:
        groups = _groups(found)
        check_length(template.count("$") * len(groups[0]))
        known = {name: groups[at] for name, at in names.items()} | {str(n): g for n, g in enumerate(groups)}
        return re.sub(
            r"\$(?:(\$)|(\w+)|\{(\w+)\})", lambda use: use[1] or known.get(use[2] or use[3], ""), template
        )

    return _replace(pattern, text, expand)
