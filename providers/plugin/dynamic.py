"""The types that values carry with them where a schema allows any."""

from decimal import Decimal
from typing import Any

from ...domain.values.schema import DYNAMIC, Nested, Type
from ...domain.values.shapes import implied_type, member, type_to_json
from ...domain.values.value import UNKNOWN, Typed, Value


def inner_types(type: Type) -> list[Type]:
    return [type.element] if type.element else [*type.attributes.values(), *type.elements]


def holds_dynamic(type: Type) -> bool:
    return type.kind == "dynamic" or any(map(holds_dynamic, inner_types(type)))


def travels_as_dynamic(blocks: Nested) -> bool:
    """Blocks that may differ in type cannot share a list or map, so they go as a tuple or an object."""
    return blocks.nesting in ("list", "map") and holds_dynamic(implied_type(blocks))


def concrete_type(value: Value, declared: Type = DYNAMIC) -> Any:
    """The value's type in cty's JSON form: as declared, and inferred where that is dynamic."""
    if isinstance(value, Typed):
        return value.type
    if value is None or value is UNKNOWN or not holds_dynamic(declared):
        return type_to_json(declared)
    if isinstance(value, dict):
        return ["object", {key: concrete_type(item, _inner(declared, key)) for key, item in value.items()}]
    if isinstance(value, list):
        return ["tuple", [concrete_type(item, _inner(declared, i)) for i, item in enumerate(value)]]
    if isinstance(value, bool):
        return "bool"
    return "number" if isinstance(value, int | Decimal) else "string"


def fits(value: Value, declared: Type) -> bool:
    """Whether a value that came with a type of its own is also one of the declared type."""
    if value is None or value is UNKNOWN or declared.kind == "dynamic":
        return True
    if isinstance(value, Typed):
        return fits(value.value, declared)
    if isinstance(value, dict):
        is_object = declared.kind == "object" and value.keys() <= declared.attributes.keys()
        return (is_object or declared.kind == "map") and all(
            fits(item, _inner(declared, key)) for key, item in value.items()
        )
    if isinstance(value, list):
        is_tuple = declared.kind == "tuple" and len(value) == len(declared.elements)
        return (is_tuple or declared.kind in ("list", "set")) and all(
            fits(item, _inner(declared, index)) for index, item in enumerate(value)
        )
    return concrete_type(value) == declared.kind


def with_types(value: Value, declared: Type, actual: Type) -> Value:
    """The value with each of its dynamic parts wrapped in the type that it really has."""
    if value is None or value is UNKNOWN or isinstance(value, Typed):
        return value
    if declared.kind == "dynamic":
        return Typed(type_to_json(actual), value)
    if isinstance(value, dict):
        return {
            key: with_types(item, _inner(declared, key), _inner(actual, key)) for key, item in value.items()
        }
    if isinstance(value, list):
        return [with_types(item, _inner(declared, i), _inner(actual, i)) for i, item in enumerate(value)]
    return value


def _inner(type: Type, step: str | int) -> Type:
    inner = member(type, step)
    assert isinstance(inner, Type)
    return inner
