"""Turning what an author wrote into the exact shape that a provider's schema asks for."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any
from unicodedata import normalize

from ..errors import DeedError, did_you_mean
from .schema import DYNAMIC, STRING, Attribute, Block, FunctionSchema, Nested, Type
from .shapes import absent_block, describe_path, distinct, plain_number
from .value import UNKNOWN, Attributes, Typed, Value, ValuePath, is_known

_NUMERAL = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?")
_BOOL_WORDS = {"true": True, "1": True, "false": False, "0": False}


class BadValue(DeedError):
    """A value that does not fit its schema. The message never holds the value, which may be secret."""

    kind = "bad_value"

    def __init__(self, path: ValuePath, problem: str, *, hint: str | None = None) -> None:
        super().__init__(f"{describe_path(path)}: {problem}", hint=hint)
        self.path = path
        self.problem = problem


def conform(block: Block, config: Attributes) -> Attributes:
    """The configuration in the schema's types, with every attribute and block present."""
    return _object(block, config, ())


def conform_value(type: Type, value: Value) -> Value:
    return _value(type, value, ())


def conform_arguments(function: FunctionSchema, args: list[Any]) -> list[Any]:
    wanted = len(function.parameters)
    if len(args) < wanted or (len(args) > wanted and function.variadic is None):
        names = [parameter.name for parameter in function.parameters]
        if function.variadic:
            names.append(f"{function.variadic.name}...")
        amount = f"{'at least ' if function.variadic else ''}{_count(wanted, 'argument')}"
        raise BadValue(
            ("args",), f"takes {amount}, not {len(args)}", hint=f"Write args: [{', '.join(names)}]."
        )
    conformed = []
    for index, argument in enumerate(args):
        parameter = function.parameters[index] if index < wanted else function.variadic
        assert parameter is not None
        if _bare(argument) is None and not parameter.allow_null:
            raise BadValue(("args", index), f"the argument {parameter.name} must not be null")
        conformed.append(_value(parameter.type, argument, ("args", index)))
    return conformed


def no_such_attribute(path: ValuePath, name: str, names: Iterable[str]) -> BadValue:
    return BadValue((*path, name), "no such attribute", hint=did_you_mean(name, names))


def _object(block: Block, written: Value, path: ValuePath) -> Any:
    written = _bare(written)
    if written is UNKNOWN:
        return written
    if not isinstance(written, dict):
        raise _wrong_type(path, "a struct", written)
    for name in written:
        if name not in block.attributes and name not in block.blocks:
            raise no_such_attribute(path, name, [*block.attributes, *block.blocks])
    conformed: Attributes = {}
    for name, attribute in block.attributes.items():
        value = written.get(name)
        unset = value is None and not attribute.required
        conformed[name] = None if unset else _attribute(attribute, value, (*path, name))
    for name, nested in block.blocks.items():
        conformed[name] = _block(nested, _bare(written.get(name)), (*path, name))
    return conformed


def _attribute(attribute: Attribute, value: Value, path: ValuePath) -> Value:
    if _bare(value) is None:
        if attribute.required:
            raise BadValue(path, "required, but not set", hint=f"Give {describe_path(path)} a value.")
        return None
    if attribute.computed and not (attribute.optional or attribute.required):
        raise BadValue(path, "the provider computes it, so it cannot be set", hint="Leave it out.")
    if attribute.nested:
        return _nested(attribute.nested, _bare(value), path, allow_null_items=True)
    return _value(attribute.type, value, path)


def _block(nested: Nested, value: Value, path: ValuePath) -> Value:
    if value is None:
        if nested.min_items and nested.nesting != "group":
            raise BadValue(path, "required, but not set", hint=f"Add a {path[-1]} block.")
        return absent_block(nested)
    conformed = _nested(nested, value, path, allow_null_items=False)
    if isinstance(conformed, list):
        # Elements of a set that hold unknowns may yet turn out to be one.
        may_shrink = nested.nesting == "set" and not is_known(conformed)
        if len(conformed) < nested.min_items:
            raise BadValue(path, f"needs at least {_count(nested.min_items, 'block')}, not {len(conformed)}")
        if 0 < nested.max_items < len(conformed) and not may_shrink:
            raise BadValue(path, f"takes at most {_count(nested.max_items, 'block')}, not {len(conformed)}")
    return conformed


def _nested(nested: Nested, value: Value, path: ValuePath, *, allow_null_items: bool) -> Value:
    def item(written: Value, step: str | int) -> Value:
        if allow_null_items and written is None:
            return None
        return _object(nested.block, written, (*path, step))

    if value is UNKNOWN or nested.nesting in ("single", "group"):
        return _object(nested.block, value, path)
    if nested.nesting == "map":
        if not isinstance(value, dict):
            raise _wrong_type(path, "a struct of structs", value)
        return {key: item(written, key) for key, written in _normal_keys(value, path).items()}
    if not isinstance(value, list):
        raise _wrong_type(path, "a list of structs", value)
    items = [item(written, index) for index, written in enumerate(value)]
    return distinct(nested.block, items) if nested.nesting == "set" else items


def _value(type: Type, value: Value, path: ValuePath) -> Value:
    if type.kind == "dynamic":
        return _dynamic(value, path)
    value = _bare(value)
    if value is None or value is UNKNOWN:
        return value
    match type.kind:
        case "string":
            return _string(value, path)
        case "number":
            return _number(value, path)
        case "bool":
            flag = _BOOL_WORDS.get(value) if isinstance(value, str) else value
            if not isinstance(flag, bool):
                raise _wrong_type(path, "a bool", value)
            return flag
        case "map" | "object":
            if not isinstance(value, dict):
                raise _wrong_type(path, "a struct", value)
            return _struct(type, value, path)
        case _:
            if not isinstance(value, list):
                raise _wrong_type(path, "a list", value)
            return _sequence(type, value, path)


def _string(value: Value, path: ValuePath) -> str:
    if isinstance(value, str):
        return value if value.isascii() else _normal_text(value, path)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | Decimal):
        digits = format(Decimal(value), "f")
        return digits.rstrip("0").removesuffix(".") if "." in digits else digits
    raise _wrong_type(path, "a string", value)


def _number(value: Value, path: ValuePath) -> int | Decimal:
    if isinstance(value, int) and not isinstance(value, bool):
        return value
    if isinstance(value, Decimal) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        return plain_number(Decimal(value))
    raise _wrong_type(path, "a number", value)


def _struct(type: Type, value: dict[str, Any], path: ValuePath) -> Value:
    value = _normal_keys(value, path)
    if type.element is not None:
        element = _common_type(type.element, value.values())
        return {key: _value(element, item, (*path, key)) for key, item in value.items()}
    for name in value:
        if name not in type.attributes:
            raise no_such_attribute(path, name, type.attributes)
    return {name: _value(inner, value.get(name), (*path, name)) for name, inner in type.attributes.items()}


def _sequence(type: Type, value: list[Any], path: ValuePath) -> Value:
    if type.element is None:
        if len(value) != len(type.elements):
            raise BadValue(path, f"needs exactly {_count(len(type.elements), 'element')}, not {len(value)}")
        return [_value(inner, value[index], (*path, index)) for index, inner in enumerate(type.elements)]
    element = _common_type(type.element, value)
    items = [_value(element, item, (*path, index)) for index, item in enumerate(value)]
    return distinct(element, items) if type.kind == "set" else items


def _common_type(element: Type, items: Iterable[Value]) -> Type:
    """A collection's elements share one type, even where any will do: strings win over other scalars."""
    if element.kind != "dynamic":
        return element
    kinds = {_kind_of(_bare(item)) for item in items if item is not UNKNOWN} - {"null"}
    return STRING if "a string" in kinds and len(kinds) > 1 else DYNAMIC


def _dynamic(value: Value, path: ValuePath) -> Value:
    if isinstance(value, str):
        return _string(value, path)
    if isinstance(value, dict):
        return {key: _dynamic(item, (*path, key)) for key, item in _normal_keys(value, path).items()}
    if isinstance(value, list):
        return [_dynamic(item, (*path, index)) for index, item in enumerate(value)]
    if isinstance(value, Decimal):
        return plain_number(value)
    if value is None or value is UNKNOWN or isinstance(value, int | Typed):
        return value
    raise _wrong_type(path, "a string, number, bool, list or struct", value)


def _normal_text(text: str, path: ValuePath) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadValue(path, "holds bytes that are not UTF-8", hint="Encode them as base64.") from None
    return normalize("NFC", text)


def _normal_keys(struct: dict[str, Any], path: ValuePath) -> dict[str, Any]:
    if all(map(str.isascii, struct)):
        return struct
    normal = {_normal_text(key, path): item for key, item in struct.items()}
    if len(normal) < len(struct):
        raise BadValue(path, "two keys differ only in how their accents are encoded", hint="Remove one.")
    return normal


def _bare(value: Value) -> Value:
    return _bare(value.value) if isinstance(value, Typed) else value


def _kind_of(value: object) -> str:
    match value:
        case None:
            return "null"
        case bool():
            return "a bool"
        case int() | Decimal():
            return "a number"
        case str():
            return "a string"
        case list():
            return "a list"
        case dict():
            return "a struct"
        case _:
            return type(value).__name__


def _wrong_type(path: ValuePath, wanted: str, value: Value) -> BadValue:
    return BadValue(path, f"must be {wanted}, not {_kind_of(value)}")


def _count(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"
