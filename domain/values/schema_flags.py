"""Where in a value the schema's sensitive and write-only flags fall."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from .schema import Attribute, Block, Nested
from .shapes import Shape, attribute_at, is_set, member
from .value import NO_PATHS, Attributes, Paths, Value, ValuePath

_SENSITIVE = attrgetter("sensitive")
_WRITE_ONLY = attrgetter("write_only")


def sensitive_paths(block: Block, attributes: Attributes) -> Paths:
    """The non-null parts that the schema calls sensitive. One within a set stands for the whole set."""
    return frozenset(_flagged(block, attributes, (), _SENSITIVE)) if block.holds_sensitive else NO_PATHS


def write_only_paths(block: Block, attributes: Attributes) -> Paths:
    return frozenset(_flagged(block, attributes, (), _WRITE_ONLY)) if block.holds_write_only else NO_PATHS


def stable_paths(block: Block, paths: Paths) -> Paths:
    """The paths, each cut at its first set: a provider may put a set's elements in any order."""
    return frozenset(_up_to_set(block, path) for path in paths) if paths else NO_PATHS


def is_write_only(block: Block, path: ValuePath) -> bool:
    """Whether the path is a write-only attribute's, or lies below one."""
    shape: Shape = block
    for step in path:
        attribute = attribute_at(shape, step)
        if attribute and attribute.write_only:
            return True
        shape = member(shape, step)
    return False


def without_write_only(block: Block, attributes: Attributes) -> Attributes:
    if not (block.holds_write_only and any(_flagged(block, attributes, (), _WRITE_ONLY))):
        return attributes
    return without(block, attributes, _WRITE_ONLY)


def without(block: Block, value: Value, flag: Callable[[Attribute], bool]) -> Any:
    """A copy in which each flagged attribute, at any depth, is null."""
    if not isinstance(value, dict):
        return value
    copy = dict(value)
    for name, item in value.items():
        attribute = block.attributes.get(name)
        if attribute and flag(attribute):
            copy[name] = None
        elif nested := attribute.nested if attribute else block.blocks.get(name):
            if isinstance(item, list):
                copy[name] = [without(nested.block, element, flag) for element in item]
            elif isinstance(item, dict) and nested.nesting == "map":
                copy[name] = {key: without(nested.block, element, flag) for key, element in item.items()}
            else:
                copy[name] = without(nested.block, item, flag)
    return copy


def _flagged(
    block: Block, value: Value, path: ValuePath, flag: Callable[[Attribute], bool]
) -> Iterator[ValuePath]:
    if not isinstance(value, dict):
        return
    for name, item in value.items():
        if item is None:
            continue
        attribute = block.attributes.get(name)
        if attribute and flag(attribute):
            yield (*path, name)
        elif nested := attribute.nested if attribute else block.blocks.get(name):
            yield from _flagged_within(nested, item, (*path, name), flag)


def _flagged_within(
    nested: Nested, value: Value, path: ValuePath, flag: Callable[[Attribute], bool]
) -> Iterator[ValuePath]:
    if isinstance(value, list) and nested.nesting == "set":
        if any(any(_flagged(nested.block, item, path, flag)) for item in value):
            yield path
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flagged(nested.block, item, (*path, index), flag)
    elif isinstance(value, dict) and nested.nesting == "map":
        for key, item in value.items():
            yield from _flagged(nested.block, item, (*path, key), flag)
    else:
        yield from _flagged(nested.block, value, path, flag)


def _up_to_set(shape: Shape, path: ValuePath) -> ValuePath:
    for length, step in enumerate(path):
        if is_set(shape):
            return path[:length]
        shape = member(shape, step)
    return path
