"""The package `encoding/json`."""

import json
import re
from decimal import Decimal
from typing import Any

from .. import limits
from ..calls import Concrete, Invalid, Lazy
from ..errors import BeyondDeed
from ..export import equal_data, json_text
from .conversions import check_length, unsupported

__all__ = [
    "Compact", "HTMLEscape", "Indent", "Marshal", "MarshalStream", "Unmarshal", "UnmarshalStream", "Valid",
    "Validate",
]  # fmt: skip

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}\[\],:]|[^\s{}\[\],:"]+')
_NOT_BLANK = re.compile(r"[^ \t\r\n]")


def _refuse_constant(name: str) -> Any:
    raise ValueError(f"invalid JSON: {name}")


def _float(text: str) -> Decimal:
    number = Decimal(text)
    return number or number.copy_abs()


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if not equal_data(fields.setdefault(key, value), value):
            raise unsupported("a key that is repeated with another value")
    return fields


def _whole_characters(value: Any) -> Any:
    try:
        json_text(value).encode()
    except UnicodeEncodeError:
        raise ValueError("a string holds half of a surrogate pair") from None
    return value


_SYNTAX = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=_refuse_constant)
_DECODER = json.JSONDecoder(parse_float=_float, parse_constant=_refuse_constant, object_pairs_hook=_object)


def _text(data: str | bytes) -> str:
    """The C decoder recurses, so the depth is checked first."""
    text = data.decode(errors="replace") if isinstance(data, bytes) else data
    if text.count("[") + text.count("{") > limits.SYNTAX_DEPTH:
        depth = 0
        for token in _TOKEN.findall(text):
            depth += (token in ("[", "{")) - (token in ("]", "}"))
            if depth > limits.SYNTAX_DEPTH:
                raise BeyondDeed(f"the JSON passes the limit of {limits.SYNTAX_DEPTH} nested brackets")
    return text


def Marshal(value: Concrete) -> str:
    return json_text(value)


def MarshalStream(values: list[Concrete]) -> str:
    return "".join(json_text(value) + "\n" for value in values)


def Unmarshal(data: str | bytes) -> Concrete:
    return _whole_characters(_DECODER.decode(_text(data)))


def UnmarshalStream(data: str | bytes) -> list[Concrete]:
    text, values, at = _text(data), [], 0
    while start := _NOT_BLANK.search(text, at):
        value, at = _DECODER.raw_decode(text, start.start())
        values.append(_whole_characters(value))
    return values


def Valid(data: str | bytes) -> bool:
    try:
        _SYNTAX.decode(_text(data))
    except ValueError:
        return False
    return True


def Validate(data: str | bytes, schema: Lazy) -> bool:
    if schema.unify(Unmarshal(data)).problem(concrete=True) is not None:
        raise Invalid("the JSON does not match the schema")
    return True


def _tokens(data: str | bytes) -> list[str]:
    _SYNTAX.decode(_text(data))
    return [
        token[0] + token[-1] if token[0] in "[{" and token[1:] else token
        for token in _TOKEN.findall(_text(data))
    ]


def Compact(data: str | bytes) -> str:
    return "".join(_tokens(data))


def Indent(data: str | bytes, prefix: str, indent: str) -> str:
    pieces, depth, length = [], 0, 0
    for token in _tokens(data):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        line = "\n" + prefix + indent * depth if token in ("[", "]", "{", "}", ",") else ""
        if token in ("]", "}"):
            pieces.append(line + token)
        else:
            pieces.append(token + (" " if token == ":" else line))
        check_length(length := length + len(pieces[-1]))
    text = _text(data)
    return "".join(pieces) + text[len(text.rstrip()) :]


def HTMLEscape(data: str | bytes) -> str:
    return re.sub("[<>&\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", _text(data))
