"""Following a value down through its schema, and comparing values as their schema means them."""

from collections import Counter
from collections.abc import Hashable
from decimal import Decimal
from typing import Any, TypeAlias

from ..address import format_address
from .schema import BOOL, DYNAMIC, NUMBER, STRING, Attribute, Block, Nested, Type
from .value import UNKNOWN, Typed, Value, ValuePath, is_known

Shape: TypeAlias = Block | Nested | Type  # whatever the schema says of one place in a value

_NAMED_TYPES = {"string": STRING, "number": NUMBER, "bool": BOOL, "dynamic": DYNAMIC}


def type_from_json(form: Any) -> Type:
    """Reads cty's JSON form of a type. Raises `ValueError` for anything else."""
    match form:
        case str() if form in _NAMED_TYPES:
            return _NAMED_TYPES[form]
        case ["list" | "set" | "map" as kind, element]:
            return Type(kind, element=type_from_json(element))
        case ["object", dict(attributes), *_]:
            return Type("object", attributes={name: type_from_json(t) for name, t in attributes.items()})
        case ["tuple", list(elements)]:
            return Type("tuple", elements=tuple(map(type_from_json, elements)))
        case _:
            raise ValueError("not a type")


def type_to_json(type: Type) -> Any:
    if type.element is not None:
        return [type.kind, type_to_json(type.element)]
    if type.kind == "object":
        return ["object", {name: type_to_json(member) for name, member in type.attributes.items()}]
    if type.kind == "tuple":
        return ["tuple", [type_to_json(element) for element in type.elements]]
    return type.kind


def implied_type(shape: Block | Nested) -> Type:
    if isinstance(shape, Block):
        members = {name: attribute.type for name, attribute in shape.attributes.items()}
        members.update((name, implied_type(nested)) for name, nested in shape.blocks.items())
        return Type("object", attributes=members)
    if shape.nesting == "single" or shape.nesting == "group":
        return implied_type(shape.block)
    return Type(shape.nesting, element=implied_type(shape.block))


def block_of(shape: Shape) -> Block | None:
    """The block whose attributes and blocks are this shape's members, if it is one object."""
    if isinstance(shape, Nested):
        return shape.block if shape.nesting in ("single", "group") else None
    return shape if isinstance(shape, Block) else None


def member(shape: Shape, step: str | int) -> Shape:
    """The shape one step further down: dynamic where the schema does not say."""
    if isinstance(shape, Nested):
        return member(shape.block, step) if shape.nesting in ("single", "group") else shape.block
    if isinstance(shape, Block):
        if not isinstance(step, str):
            return DYNAMIC
        if attribute := shape.attributes.get(step):
            return attribute.nested or attribute.type
        return shape.blocks.get(step, DYNAMIC)
    if shape.element is not None:
        return shape.element
    if isinstance(step, str):
        return shape.attributes.get(step, DYNAMIC)
    return shape.elements[step] if 0 <= step < len(shape.elements) else DYNAMIC


def attribute_at(shape: Shape, step: str | int) -> Attribute | None:
    block = block_of(shape)
    return block.attributes.get(step) if block and isinstance(step, str) else None


def is_set(shape: Shape) -> bool:
    if isinstance(shape, Nested):
        return shape.nesting == "set"
    return isinstance(shape, Type) and shape.kind == "set"


def unwrap(shape: Shape, value: Value) -> tuple[Shape, Any]:
    """The value out of its `Typed` wrapper, with the shape that the wrapper gives it."""
    while isinstance(value, Typed):
        shape, value = type_from_json(value.type), value.value
    return shape, value


def absent_block(nested: Nested) -> Value:
    """What a provider is sent for a block that nobody wrote."""
    match nested.nesting:
        case "list" | "set":
            return []
        case "map":
            return {}
        case "group":
            return empty_object(nested.block)
        case "single":
            return None


def empty_object(block: Block) -> dict[str, Any]:
    return dict.fromkeys(block.attributes) | {name: absent_block(n) for name, n in block.blocks.items()}


def describe_path(path: ValuePath) -> str:
    return format_address(path) or "the value"


def plain_number(number: Decimal) -> int | Decimal:
    # An exponent of millions would take minutes to spell out.
    if number.is_finite() and number.adjusted() < 4000 and number == number.to_integral_value():
        return int(number)
    return number


def alike(shape: Shape, left: Value, right: Value) -> bool:
    """Whether two values say the same: sets in any order, `True` never `1`, unknown like unknown."""
    if left is right:
        return True
    if type(left) is str and type(right) is str:
        return left == right
    if isinstance(left, Typed) or isinstance(right, Typed):
        shape, left = unwrap(shape, left)
        shape, right = unwrap(shape, right)
    if isinstance(left, dict):
        if not isinstance(right, dict) or left.keys() != right.keys():
            return False
        for key, item in left.items():
            other = right[key]
            if item is other or (type(item) is str and item == other):
                continue
            if not alike(member(shape, key), item, other):
                return False
        return True
    if isinstance(left, list):
        if not isinstance(right, list) or len(left) != len(right):
            return False
        if all(alike(member(shape, i), item, right[i]) for i, item in enumerate(left)):
            return True
        return is_set(shape) and fingerprint(shape, left) == fingerprint(shape, right)
    if isinstance(left, Decimal) and isinstance(right, Decimal):
        return left == right or _one_float(left, right) or _one_float(right, left)
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def fingerprint(shape: Shape, value: Value) -> Hashable:
    """A key that values share when they are alike."""
    shape, value = unwrap(shape, value)
    if isinstance(value, dict):
        return "map", frozenset((key, fingerprint(member(shape, key), item)) for key, item in value.items())
    if isinstance(value, list):
        items = tuple(fingerprint(member(shape, index), item) for index, item in enumerate(value))
        return "list", frozenset(Counter(items).items()) if is_set(shape) else items
    return ("bool", value) if isinstance(value, bool) else value


def distinct(element: Shape, items: list[Any]) -> list[Any]:
    """A set's elements, each once. Those that hold unknowns may yet differ, so they all stay."""
    if len(items) < 2:
        return items
    kept: dict[Hashable, Any] = {}
    for index, item in enumerate(items):
        kept.setdefault(fingerprint(element, item) if is_known(item) else (UNKNOWN, index), item)
    return list(kept.values())


def _one_float(exact: Decimal, shortest: Decimal) -> bool:
    # A number that fits a float64 exactly comes back from a provider as that float's shortest digits.
    return Decimal(float(exact)) == exact and Decimal(repr(float(exact))) == shortest
