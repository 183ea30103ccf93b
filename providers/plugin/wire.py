"""Values as msgpack, which says too little to be read without the schema.

A shape is compiled once into a pair of functions that translate between deed's values and what the msgpack
library packs and unpacks.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from typing import Any, NamedTuple
from unicodedata import normalize

import msgpack

from ...domain.address import HALF_CHARACTER
from ...domain.limits import DATA_DEPTH, NUMBER_DIGITS, TOO_DEEP, is_too_deep
from ...domain.values.schema import Block, Nested, Type
from ...domain.values.shapes import (
    Shape,
    absent_block,
    describe_path,
    distinct,
    implied_type,
    plain_number,
    type_from_json,
)
from ...domain.values.value import UNKNOWN, Attributes, Typed, Value, ValuePath
from .dynamic import concrete_type, fits, holds_dynamic, inner_types, travels_as_dynamic, with_types

NULL = b"\xc0"

_PACKED_UNKNOWN = msgpack.ExtType(0, b"\x00")
_UNREADABLE_TYPE = "comes with a type that cannot be read"


class Malformed(Exception):
    """Bytes that are no value of the expected shape."""

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.path: ValuePath = ()

    def __str__(self) -> str:
        return f"{describe_path(self.path)} {self.problem}"


class _Translation(NamedTuple):
    """Neither function is ever given a null or an unknown."""

    outward: Callable[[Any], Any] | None  # None where msgpack can take the value as it is
    inward: Callable[[Any], Any]


class Codec:
    """Encodes and decodes the values of one shape."""

    def __init__(self, shape: Shape) -> None:
        self._translation = _compile(shape)

    def encode(self, value: Value) -> bytes:
        return _pack(_out(self._translation, value))

    def decode(self, packed: bytes, as_json: bytes = b"") -> Any:
        """Raises `Malformed`. No bytes at all are null, which is what comes with an error."""
        return _in(self._translation, _parse(packed, as_json))

    def salvage(self, packed: bytes, as_json: bytes = b"") -> Attributes | None:
        """An object that `decode` refuses, with null for each attribute that is to blame."""
        try:
            raw = _parse(packed, as_json)
        except Malformed:
            return None
        if not isinstance(raw, dict):
            return None
        sound = {}
        for name, item in raw.items():
            with suppress(Malformed):
                _in(self._translation, {name: item})
                sound[name] = item
        return _in(self._translation, sound)


def _pack(raw: Any) -> bytes:
    return msgpack.packb(raw, default=_packable) or b""


def _packable(value: Any) -> Any:
    if value is UNKNOWN:
        return _PACKED_UNKNOWN
    if isinstance(value, Typed):
        return value.value
    raise TypeError(f"a {type(value).__name__} does not fit its place in the schema")


def _parse(packed: bytes, as_json: bytes) -> Any:
    try:
        if packed:
            # Every extension is an unknown; what it refines can be ignored.
            return msgpack.unpackb(packed, ext_hook=lambda _code, _data: UNKNOWN, unicode_errors="replace")
        return json.loads(as_json, parse_float=Decimal) if as_json else None
    except (RecursionError, msgpack.StackError):
        raise Malformed(TOO_DEEP) from None
    except (ValueError, ArithmeticError, msgpack.UnpackException):
        raise Malformed(f"is not valid {'msgpack' if packed else 'JSON'}") from None


def _out(translation: _Translation, value: Any) -> Any:
    outward = translation.outward
    if outward is None or value is None or value is UNKNOWN:
        return value
    if type(value) is Typed and outward is not _dynamic_out:
        return _out(translation, value.value)
    return outward(value)


def _in(translation: _Translation, raw: Any) -> Any:
    return raw if raw is None or raw is UNKNOWN else translation.inward(raw)


def _in_at(translation: _Translation, raw: Any, step: str | int) -> Any:
    try:
        return raw if raw is None or raw is UNKNOWN else translation.inward(raw)
    except Malformed as fault:
        fault.path = (step, *fault.path)
        raise


def _compile(shape: Shape) -> _Translation:
    if isinstance(shape, Block):
        members = {name: _compile(a.nested or a.type) for name, a in shape.attributes.items()}
        for name, nested in shape.blocks.items():
            members[name] = _dynamic_blocks(nested) if travels_as_dynamic(nested) else _compile(nested)
        return _object(members, shape.blocks)
    if isinstance(shape, Nested):
        if shape.nesting in ("single", "group"):
            return _compile(shape.block)
        return _collection(shape.nesting, shape.block)
    if shape.element is not None:
        return _collection(shape.kind, shape.element)
    if shape.kind == "object":
        return _object({name: _compile(member) for name, member in shape.attributes.items()}, {})
    if shape.kind == "tuple":
        return _tuple([_compile(element) for element in shape.elements])
    return _SIMPLE[shape.kind]


def _object(members: dict[str, _Translation], blocks: dict[str, Nested]) -> _Translation:
    names = members.keys()
    nulls = dict.fromkeys(sorted(names))
    translated = [(name, member) for name, member in members.items() if member.outward]

    def outward(value: dict[str, Any]) -> Any:
        raw = dict(value) if value.keys() == names else {name: value.get(name) for name in names}
        for name, member in translated:
            if raw[name] is not None:
                raw[name] = _out(member, raw[name])
        return raw

    def inward(raw: Any) -> Any:
        if type(raw) is not dict:
            raise Malformed("is not an object")
        value = nulls.copy()
        for name, item in raw.items():
            member = members.get(name)
            if member is None:
                fault = Malformed("is not in the schema")
                fault.path = (name if type(name) is str else name.decode(errors="replace"),)
                raise fault
            if item is not None:
                value[name] = _in_at(member, item, name)
        # The legacy SDK gives null for blocks that are merely absent.
        for name, nested in blocks.items():
            if value[name] is None:
                value[name] = absent_block(nested)
        return value

    return _Translation(outward, inward)


def _collection(kind: str, shape: Shape) -> _Translation:
    element = _compile(shape)

    def map_out(value: dict[str, Any]) -> Any:
        return {key: _out(element, item) for key, item in value.items()}

    def map_in(raw: Any) -> Any:
        if type(raw) is not dict or any(type(key) is not str for key in raw):
            raise Malformed("is not a map")
        return {_string_in(key): _in_at(element, raw[key], key) for key in sorted(raw)}

    def list_out(value: list[Any]) -> Any:
        return [_out(element, item) for item in value]

    def list_in(raw: Any) -> Any:
        if type(raw) is not list:
            raise Malformed(f"is not a {kind}")
        items = [_in_at(element, item, index) for index, item in enumerate(raw)]
        return sorted(distinct(shape, items), key=_rank) if kind == "set" else items

    outward, inward = (map_out, map_in) if kind == "map" else (list_out, list_in)
    return _Translation(outward if element.outward else None, inward)


def _tuple(elements: list[_Translation]) -> _Translation:
    def outward(value: list[Any]) -> Any:
        return [_out(element, item) for element, item in zip(elements, value, strict=True)]

    def inward(raw: Any) -> Any:
        if type(raw) is not list or len(raw) != len(elements):
            raise Malformed(f"is not a tuple of {len(elements)}")
        return [_in_at(element, raw[index], index) for index, element in enumerate(elements)]

    return _Translation(outward, inward)


def _dynamic_blocks(nested: Nested) -> _Translation:
    declared = implied_type(nested)

    def outward(value: Any) -> Any:
        return _dynamic_out(Typed(concrete_type(value, declared), value))

    def inward(raw: Any) -> Any:
        typed = _dynamic_in(raw)
        if not fits(typed, declared):
            raise Malformed("comes with a type that is not its schema's")
        return (
            with_types(typed.value, declared, type_from_json(typed.type))
            if isinstance(typed, Typed)
            else typed
        )

    return _Translation(outward, inward)


def _rank(value: Any) -> tuple[int, Any]:
    """A total order, so that a set reads the same however its provider listed it."""
    match value:
        case str():
            return 0, value
        case int() | Decimal():
            return 1, value
        case list():
            return 2, [_rank(item) for item in value]
        case dict():
            return 3, [(key, _rank(value[key])) for key in sorted(value)]
        case Typed():
            return _rank(value.value)
        case _:
            return (4 if value is None else 5), 0


def _string_in(raw: Any) -> str:
    if type(raw) is not str:
        raise Malformed("is not a string")
    return raw if raw.isascii() else normalize("NFC", HALF_CHARACTER.sub("\ufffd", raw))


def _bool_in(raw: Any) -> bool:
    if type(raw) is not bool:
        raise Malformed("is not a bool")
    return raw


def _number_out(number: int | Decimal) -> int | float | str:
    if isinstance(number, Decimal):
        number = plain_number(number)
    if isinstance(number, int):
        return number if -(2**63) <= number < 2**63 else format(Decimal(number), "f")
    return float(number) if Decimal(float(number)) == number else format(number, "f")


def _number_in(raw: Any) -> int | Decimal:
    if type(raw) is int:
        return raw
    try:
        # A float's shortest digits name it exactly, and are what its author wrote.
        if type(raw) in (float, str, Decimal) and not (number := Decimal(str(raw))).is_nan():
            if number and abs(number.adjusted()) >= NUMBER_DIGITS:
                raise Malformed(f"is a number past the limit of {NUMBER_DIGITS:,} digits")
            return plain_number(number) if number else 0
    except InvalidOperation:
        pass
    raise Malformed("is not a number")


def _dynamic_out(value: Any) -> Any:
    form = concrete_type(value)
    if form == "dynamic":
        return value
    written = json.dumps(form, separators=(",", ":"), sort_keys=True).encode()
    return [written, _out(_for_type(written)[1], value)]


def _dynamic_in(raw: Any) -> Any:
    if type(raw) is dict and raw.keys() == {"type", "value"}:
        raw = [_written_type(raw["type"]), raw["value"]]
    if type(raw) is not list or len(raw) != 2 or type(raw[0]) not in (bytes, str):
        raise Malformed("is dynamic, but comes with no type")
    form, translation, is_open = _for_type(raw[0])
    if is_open and is_too_deep(raw[1]):  # any other type bounds its value's depth by its own
        raise Malformed(TOO_DEEP)
    value = _in(translation, raw[1])
    return value if value is None or value is UNKNOWN or form == "dynamic" else Typed(form, value)


def _written_type(form: Any) -> bytes:
    try:
        return json.dumps(form).encode()
    except (TypeError, ValueError, RecursionError):
        raise Malformed(_UNREADABLE_TYPE) from None


@lru_cache(maxsize=512)
def _for_type(written: bytes | str) -> tuple[Any, _Translation, bool]:
    """The type's JSON form, its translation, and whether a part of it is dynamic."""
    try:
        form = json.loads(written)
        declared: Type = type_from_json(form)
        json.dumps(form, ensure_ascii=False).encode()  # its names must be whole characters
    except RecursionError:
        raise Malformed(TOO_DEEP) from None
    except ValueError:
        raise Malformed(_UNREADABLE_TYPE) from None
    if _depth(declared) > DATA_DEPTH:
        raise Malformed(TOO_DEEP)
    return form, _compile(declared), holds_dynamic(declared)


def _depth(declared: Type) -> int:
    depth, level = 0, [declared]
    while level := [inner for each in level for inner in inner_types(each)]:
        depth += 1
    return depth


_SIMPLE = {
    "string": _Translation(None, _string_in),
    "bool": _Translation(None, _bool_in),
    "number": _Translation(_number_out, _number_in),
    "dynamic": _Translation(_dynamic_out, _dynamic_in),
}
