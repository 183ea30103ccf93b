"""Configurations that could have made an object, from the fullest to the leanest."""

from collections.abc import Collection, Iterator
from typing import Any, Literal, TypeAlias

from ..values.schema import Attribute, Block, Nested, Type
from ..values.shapes import Shape, attribute_at, block_of, member
from ..values.value import Attributes, Typed, Value, ValuePath, leaves, same, untyped

# `all`: each value that can be set. `filled`: less empty and deprecated ones. `telling`: less zeros too.
Keeping: TypeAlias = Literal["all", "filled", "telling"]

# Providers call these optional, though they follow from other settings, which pinning them would freeze.
_RESULTS = ("id", "arn", "etag", "code_sha256", "tags_all")


def draft(block: Block, attributes: Attributes, keeping: Keeping) -> Attributes:
    settings = _drafted(block, attributes, keeping)
    return {
        name: value
        for name, value in settings.items()
        if not (name in _RESULTS and name in block.attributes and block.attributes[name].computed)
    }


def first_draft(block: Block, attributes: Attributes, left_out: Collection[str]) -> Attributes:
    """The telling values, less those that say nothing. `left_out` is what `chosen_by_others` gave."""
    return {
        name: value
        for name, value in draft(block, attributes, "telling").items()
        if name not in left_out and (is_required(block, name) or not _says_nothing(value))
    }


def chosen_by_others(block: Block, attributes: Attributes, owned_by_others: Collection[str]) -> set[str]:
    """The telling values that the provider made up, or that other resources manage."""
    settings = draft(block, attributes, "telling")
    return {
        name
        for name in settings
        if name in owned_by_others
        or _came_from_a_prefix(block, settings, name)
        or (not is_required(block, name) and _repeats_a_count(block, attributes, name))
    }


def _says_nothing(value: Value) -> bool:
    """As the block that a read makes up for a feature that is off."""
    return isinstance(value, list) and all(
        isinstance(each, dict) and all(is_zero(leaf) for _, leaf in leaves(each)) for each in value
    )


def _repeats_a_count(block: Block, attributes: Attributes, name: str) -> bool:
    """As a `default_version` that is only the `latest_version`."""
    value, last_word = attributes[name], name.rpartition("_")[2]
    if not (name in block.attributes and block.attributes[name].computed) or isinstance(value, bool | str):
        return False
    return any(
        other.endswith(f"_{last_word}")
        and each.computed
        and not each.optional
        and same(attributes.get(other), value)
        for other, each in block.attributes.items()
    )


def _came_from_a_prefix(block: Block, settings: Attributes, name: str) -> bool:
    value, prefix = settings[name], settings.get(f"{name}_prefix")
    is_computed = name in block.attributes and block.attributes[name].computed
    return is_computed and isinstance(value, str) and isinstance(prefix, str) and value.startswith(prefix)


def is_required(shape: Shape, name: str) -> bool:
    block = block_of(shape)
    if block and name in block.blocks:
        return block.blocks[name].min_items > 0
    attribute = attribute_at(shape, name)
    return attribute is not None and attribute.required


def removable(shape: Shape, value: Value, path: ValuePath = ()) -> Iterator[tuple[ValuePath, bool]]:
    """Each setting that the schema can do without, and whether the provider would then choose it."""
    if not isinstance(value, dict | list) or (isinstance(shape, Type) and shape.kind == "dynamic"):
        return
    for step, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(step, str) and _has_fields(shape) and not is_required(shape, step):
            attribute = attribute_at(shape, step)
            yield (*path, step), attribute is not None and attribute.computed
        yield from removable(member(shape, step), item, (*path, step))


def without(value: Any, path: ValuePath) -> Any:
    step, rest = path[0], path[1:]
    if isinstance(value, list):
        return [without(item, rest) if index == step else item for index, item in enumerate(value)]
    return {
        key: without(item, rest) if key == step else item
        for key, item in value.items()
        if rest or key != step
    }


def is_zero(value: Value) -> bool:
    return value in (None, "", [], {}, 0)


def _drafted(shape: Shape, value: Value, keeping: Keeping) -> Any:
    if isinstance(value, Typed):
        return untyped(value)
    if isinstance(value, list):
        return [_drafted(member(shape, index), item, keeping) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    has_fields = _has_fields(shape)  # a null field is an unset one, but a map's null is an element
    drafted = {
        key: _drafted(member(shape, key), item, keeping)
        for key, item in value.items()
        if item is not None or not (has_fields or isinstance(shape, Nested))
    }
    if not has_fields:
        return drafted
    names = sorted(drafted, key=lambda name: (not is_required(shape, name), _is_long(drafted[name]), name))
    return {name: drafted[name] for name in names if _is_kept(shape, name, drafted[name], keeping)}


def _is_kept(shape: Shape, name: str, value: Value, keeping: Keeping) -> bool:
    if is_required(shape, name):
        return True
    inner = member(shape, name)
    attribute = attribute_at(shape, name)
    if attribute is None and isinstance(inner, Nested):
        # An empty single block is there all the same. The others are empty when nobody wrote them.
        return (bool(value) or inner.nesting == "single") and (keeping == "all" or not inner.block.deprecated)
    attribute = attribute or Attribute(Type("dynamic"), optional=True)
    if not attribute.optional:
        return False
    if keeping == "all":
        return True
    return not attribute.deprecated and not (
        is_zero(value) if keeping == "telling" else value in ("", [], {})
    )


def _has_fields(shape: Shape) -> bool:
    return block_of(shape) is not None or (isinstance(shape, Type) and shape.kind == "object")


def _is_long(value: Value) -> bool:
    return isinstance(value, dict | list)
