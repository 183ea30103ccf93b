"""Values as Terraform's plan format has them: what is known, and twin shapes of what is unknown or secret."""

from decimal import Decimal
from typing import Any

from ..values.schema import Type
from ..values.shapes import Shape, is_set, member, unwrap
from ..values.value import UNKNOWN, Paths, Value, ValuePath


def known_part(shape: Shape, value: Any) -> Any:
    """An unknown field is left out, and an unknown element is null."""
    if isinstance(value, dict):
        return {
            key: known_part(member(shape, key), item) for key, item in value.items() if item is not UNKNOWN
        }
    if isinstance(value, list):
        return [known_part(member(shape, index), item) for index, item in _in_order(shape, value)]
    return None if value is UNKNOWN else value


def unknown_mask(shape: Shape, value: Any) -> Any:
    if isinstance(value, dict):
        masks = {key: unknown_mask(member(shape, key), item) for key, item in value.items()}
        return {key: mask for key, mask in masks.items() if mask is not False}
    if isinstance(value, list):
        return [unknown_mask(member(shape, index), item) for index, item in _in_order(shape, value)]
    return value is UNKNOWN


def sensitive_mask(shape: Shape, value: Value, marked: Paths, path: ValuePath = ()) -> Any:
    if path in marked:
        return True
    shape, inner = unwrap(shape, value)
    if isinstance(inner, dict):
        masks = {
            key: sensitive_mask(member(shape, key), item, marked, (*path, key)) for key, item in inner.items()
        }
        return {key: mask for key, mask in masks.items() if mask is not False}
    if isinstance(inner, list):
        return [
            sensitive_mask(member(shape, index), item, marked, (*path, index))
            for index, item in _in_order(shape, inner)
        ]
    return _empty(shape) if inner is UNKNOWN else False


def _empty(shape: Shape) -> Any:
    """The mask of an unknown: an empty one of its kind, where that is a collection."""
    kind = shape.kind if isinstance(shape, Type) else getattr(shape, "nesting", "object")
    if kind in ("list", "set", "tuple"):
        return []
    return {} if kind in ("map", "object", "single", "group") else False


def _in_order(shape: Shape, items: list[Any]) -> list[tuple[int, Any]]:
    """Terraform sorts a set of strings or numbers."""
    is_sortable = is_set(shape) and len({type(item) is str for item in items}) == 1
    if is_sortable and all(isinstance(item, str | int | Decimal) for item in items):
        return sorted(enumerate(items), key=lambda each: each[1])
    return list(enumerate(items))
