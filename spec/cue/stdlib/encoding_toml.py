"""The package `encoding/toml`. The writer is ours: no Python library lays out tables as `cue` does."""

import datetime
import json
import re
import tomllib
from decimal import Decimal
from functools import cache
from typing import Any

from .. import limits
from ..calls import Concrete
from ..errors import BeyondDeed
from .conversions import as_string, to_float, unsupported
from .strconv import float_text

__all__ = ["Marshal", "Unmarshal"]


def Unmarshal(data: str | bytes) -> Concrete:
    import tomlkit

    text = as_string(data)
    value = tomllib.loads(text, parse_float=Decimal)
    return _checked(value, lambda: tomlkit.parse(text), 0)


def _checked(value: Any, written: Any, depth: int) -> Any:
    """`written` gives the same place in a parse that keeps the text, since a date stays as it was typed."""
    if depth > limits.SYNTAX_DEPTH:
        raise BeyondDeed(f"the TOML passes the limit of {limits.SYNTAX_DEPTH} levels")
    if isinstance(value, dict | list):
        here = cache(written)
        keys = value if isinstance(value, dict) else range(len(value))
        for key in keys:
            value[key] = _checked(value[key], lambda key=key: here()[key], depth + 1)  # type: ignore[index]
    elif isinstance(value, datetime.date | datetime.time):
        text = written().as_string()
        if re.search("[ tz]", text):
            raise ValueError("a date and time must be written with T and Z")
        return text
    elif isinstance(value, Decimal) and not value.is_finite():
        raise unsupported("infinity and NaN")
    return value


def Marshal(value: dict[str, Concrete]) -> str:
    return _table(value, "", header="")


def _is_tables(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _table(table: dict[str, Any], path: str, header: str) -> str:
    lines, sections = [], []
    for key, value in sorted(table.items()):
        name = path + _key(key)
        if isinstance(value, dict):
            sections.append(_table(value, name + ".", f"[{name}]\n"))
        elif _is_tables(value):
            sections += [_table(item, name + ".", f"[[{name}]]\n") for item in value]
        elif value is not None:
            lines.append(f"{_key(key)} = {_inline(value)}\n")
    return header + "\n".join(["".join(lines)] * bool(lines) + sections)


def _key(key: str) -> str:
    return key if re.fullmatch("[A-Za-z0-9_-]+", key) else _inline(key)


def _inline(value: Any) -> str:
    if isinstance(value, str):
        if not re.search("['\0-\x08\n-\x1f\x7f]", value):
            return f"'{value}'"
        quoted = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
        return re.sub(r"\\(u....|.)", lambda found: "\\" + found[1][0] + found[1][1:].upper(), quoted)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        if not -(2**63) <= value < 2**63:
            raise unsupported("an integer of more than 64 bits in TOML")
        return str(value)
    if isinstance(value, Decimal):
        number = to_float(value)
        return float_text(number, "f", 1 if number.is_integer() else -1)
    if isinstance(value, list | bytes):
        return f"[{', '.join(map(_inline, value))}]"
    if value is None:
        raise ValueError("TOML has no null")
    fields = sorted((key, item) for key, item in value.items() if item is not None)
    return "{" + ", ".join(f"{_key(key)} = {_inline(item)}" for key, item in fields) + "}"
