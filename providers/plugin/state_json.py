"""Stored objects as the JSON that state files hold, and that providers upgrade and move."""

import json
from decimal import Decimal
from typing import Any

from ...domain.values.schema import Block, Type
from ...domain.values.shapes import Shape, block_of, implied_type, member
from ...domain.values.value import UNKNOWN, Attributes, Typed, Value, untyped
from .dynamic import concrete_type, travels_as_dynamic


def state_json(attributes: Attributes, block: Block | None = None) -> bytes:
    """With the block that it was written under, attributes that the block has since lost are left out."""
    return _text(attributes if block is None else _fitted(block, attributes)).encode()


def _fitted(shape: Shape, value: Value) -> Any:
    if value is None or value is UNKNOWN or isinstance(value, Typed):
        return value
    if isinstance(shape, Type) and shape.kind == "dynamic":
        return value if _is_wrapped(value) else Typed(concrete_type(value), untyped(value))
    if isinstance(value, list):
        return [_fitted(member(shape, index), item) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    if block := block_of(shape):
        return _fitted_block(block, value)
    if isinstance(shape, Type) and shape.kind == "object":
        value = {name: item for name, item in value.items() if name in shape.attributes}
    return {key: _fitted(member(shape, key), item) for key, item in value.items()}


def _fitted_block(block: Block, value: Attributes) -> Attributes:
    fitted = {}
    for name, item in value.items():
        nested = block.blocks.get(name)
        if nested and item is not None and travels_as_dynamic(nested):
            wrapped = isinstance(item, Typed) or _is_wrapped(item)
            fitted[name] = (
                item if wrapped else Typed(concrete_type(item, implied_type(nested)), untyped(item))
            )
        elif nested or name in block.attributes:
            fitted[name] = _fitted(member(block, name), item)
    return fitted


def _is_wrapped(value: Value) -> bool:
    # What a provider returns is `Typed` here, so this one came from a state file as it stands.
    return isinstance(value, dict) and value.keys() == {"type", "value"}


def _text(value: Value) -> str:
    # `json.dumps` cannot write a Decimal as a number.
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_text, value)) + "]"
    if isinstance(value, Typed):
        return f'{{"value":{_text(value.value)},"type":{json.dumps(value.type)}}}'
    if isinstance(value, Decimal):
        return format(value, "f") if value.is_finite() else '"-Inf"' if value < 0 else '"Inf"'
    return "null" if value is None or value is UNKNOWN else json.dumps(value)
