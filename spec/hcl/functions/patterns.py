"""Functions on regular expressions, which are RE2's, as in Go."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from .. import limits
from ..values.types import DYNAMIC, STRING, Type, list_type, object_type, tuple_type
from ..values.value import Misfit, Value, list_of, null, object_of, string, tuple_of
from .signature import function

_GROUP_USE = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern.encode(), options)
    except re2.error as error:
        # What follows the colon is a part of the pattern, which may be secret.
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise Misfit(f"the pattern is not valid: {reason}") from None
    if compiled.groups > limits.PATTERN_GROUPS:
        raise limits.LimitExceeded(limits.PATTERN_GROUPS, "groups in one pattern")
    return compiled


def _matches(pattern: str, data: bytes) -> Iterator[Any]:
    """An empty match does not count right after another match, nor within a character."""
    last_end = -1
    for found in _compiled(pattern).finditer(data):
        start, end = found.span()
        if end != last_end and not (start == end < len(data) and data[start] & 0xC0 == 0x80):
            yield found
        last_end = end


def _names(pattern: str) -> dict[str, int]:
    return {name.decode(): at for name, at in _compiled(pattern).groupindex.items()}


def _match_type(pattern: Value, text: Value) -> Type:
    if not pattern.known:
        return DYNAMIC
    groups, names = _compiled(pattern.data).groups, _names(pattern.data)
    if 0 < len(names) < groups:
        raise Misfit("the pattern has both named and unnamed groups")
    return (
        object_type(dict.fromkeys(names, STRING))
        if names
        else tuple_type([STRING] * groups)
        if groups
        else STRING
    )


def _match_value(pattern: str, found: Any) -> Value:
    groups = [
        null(STRING) if each is None else string(each.decode(errors="replace"))
        for each in (found[0], *found.groups())
    ]
    if names := _names(pattern):
        return object_of({name: groups[at] for name, at in names.items()})
    return tuple_of(groups[1:]) if len(groups) > 1 else groups[0]


@function(STRING, STRING, returns=_match_type)
def regex(pattern: Value, text: Value) -> Value:
    _match_type(pattern, text)
    if (found := _compiled(pattern.data).search(text.data.encode())) is None:
        raise Misfit("the pattern matches no part of the string")
    return _match_value(pattern.data, found)


@function(STRING, STRING, returns=lambda pattern, text: list_type(_match_type(pattern, text)))
def regexall(pattern: Value, text: Value) -> Value:
    type, found = _match_type(pattern, text), []
    for each in _matches(pattern.data, text.data.encode()):
        found.append(_match_value(pattern.data, each))
        if len(found) > limits.VALUE_SIZE:
            break
    return list_of(found, type)


@function(STRING, STRING, STRING, returns=STRING, plain=True)
def replace(text: str, old: str, new: str) -> str:
    if len(old) < 2 or old[0] != "/" or old[-1] != "/":
        limits.check_length(text.count(old) * len(new))
        return text.replace(old, new)
    pattern, data = old[1:-1], text.encode()
    places = _names(pattern) | {str(at): at for at in range(_compiled(pattern).groups + 1)}
    pieces, at, length = [], 0, 0
    for found in _matches(pattern, data):
        limits.check_length(length + new.count("$") * len(found[0]))
        pieces += [data[at : found.start()], _expanded(new, found, places).encode()]
        at, length = found.end(), length + len(pieces[-1])
    return b"".join([*pieces, data[at:]]).decode(errors="replace")


def _expanded(template: str, found: Any, places: dict[str, int]) -> str:
    def group(use: re.Match[str]) -> str:
        at = places.get(use[2] or use[3])
        return use[1] or ("" if at is None else (found[at] or b"").decode(errors="replace"))

    return _GROUP_USE.sub(group, template)
