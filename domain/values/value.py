"""Values, as they pass between the spec, providers and the log.

A value is plain data. Whole numbers are `int` and all others `Decimal`, never `float`. Lists, sets and
tuples are all `list`, and maps and objects are both `dict`: the schema tells them apart. Values are shared
freely, so nothing changes one in place.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum
from typing import Any, Final, TypeAlias


class Unknown(Enum):
    """A value that exists only once something has been applied."""

    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Final = Unknown.UNKNOWN


@dataclass(frozen=True, slots=True)
class Typed:
    """A value in a `dynamic` position, with the type that its provider must get back."""

    type: Any  # cty's JSON form, such as ["list", "string"]
    value: "Value"


Value: TypeAlias = "bool | int | Decimal | str | list[Any] | dict[str, Any] | Typed | Unknown | None"
Attributes: TypeAlias = dict[str, Any]  # an object's values, by attribute name
ValuePath: TypeAlias = tuple[str | int, ...]  # a place within a value; `Typed` adds no step
Paths: TypeAlias = frozenset[ValuePath]  # each path stands for everything below it too

NO_PATHS: Final[Paths] = frozenset()
WHOLE: Final[Paths] = frozenset({()})

_CONTAINERS = (dict, list, tuple, Typed)


@dataclass(frozen=True, slots=True)
class Marked:
    """A value, and which parts of it are secret or ephemeral."""

    value: Value
    secret: Paths = NO_PATHS
    # Each ephemeral part, with the address of the ephemeral node that it came from.
    ephemeral: dict[ValuePath, str] = field(default_factory=dict)


def is_known(value: Value) -> bool:
    """Whether no part of the value is unknown."""
    if isinstance(value, dict):
        return all(map(is_known, value.values()))
    if isinstance(value, list):
        return all(map(is_known, value))
    if isinstance(value, Typed):
        return is_known(value.value)
    return value is not UNKNOWN


def same(left: Value, right: Value) -> bool:
    """Equality in which `True` is not `1`. Lists compare in order, and unknown equals unknown."""
    if isinstance(left, Typed):
        return same(left.value, right)
    if isinstance(right, Typed):
        return same(left, right.value)
    if isinstance(left, dict):
        return (
            isinstance(right, dict)
            and left.keys() == right.keys()
            and all(same(item, right[key]) for key, item in left.items())
        )
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(same, left, right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def map_leaves(value: Value, change: Callable[[Value], Value]) -> Any:
    """A copy of the value with each scalar, null and unknown replaced. `Typed` wrappers stay."""
    if isinstance(value, dict):
        return {key: map_leaves(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_leaves(item, change) for item in value]
    if isinstance(value, Typed):
        return Typed(value.type, map_leaves(value.value, change))
    return change(value)


def without_unknowns(value: Value) -> Any:
    """A copy with null for each unknown."""
    return map_leaves(value, lambda leaf: None if leaf is UNKNOWN else leaf)


def with_sorted_keys(data: Any) -> Any:
    """As `untyped`, with keys in order and tuples as lists. Stored digests are taken of what this gives."""
    if isinstance(data, dict):
        return {
            key: with_sorted_keys(item) if isinstance(item, _CONTAINERS) else item
            for key, item in sorted(data.items())
        }
    if isinstance(data, (list, tuple)):
        return [with_sorted_keys(item) if isinstance(item, _CONTAINERS) else item for item in data]
    if isinstance(data, Typed):
        return with_sorted_keys(data.value)
    return data


def untyped(value: Value) -> Any:
    """The value without its `Typed` wrappers: what a person or a spec sees."""
    if isinstance(value, dict):
        return {key: untyped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [untyped(item) for item in value]
    if isinstance(value, Typed):
        return untyped(value.value)
    return value


def leaves(value: Value, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Value]]:
    """Each scalar, null and unknown in the value, with its path."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    elif isinstance(value, Typed):
        yield from leaves(value.value, path)
    else:
        yield path, value


def value_at(value: Value, path: ValuePath) -> Value:
    """The part at a path: unknown below an unknown, and null where there is none."""
    for step in path:
        if isinstance(value, Typed):
            value = value.value
        if isinstance(value, dict) and isinstance(step, str):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value):
            value = value[step]
        else:
            return UNKNOWN if value is UNKNOWN else None
    return value


def replace_at(value: Value, paths: Iterable[ValuePath], replacement: Value) -> Any:
    """A copy with the part at each path replaced. Nulls, unknowns and absent parts stay as they are."""
    below: dict[str | int, list[ValuePath]] = {}
    if value is None or value is UNKNOWN:
        return value
    for path in paths:
        if not path:
            return replacement
        below.setdefault(path[0], []).append(path[1:])
    if not below:
        return value
    if isinstance(value, Typed):
        inner = [(step, *rest) for step, rests in below.items() for rest in rests]
        return Typed(value.type, replace_at(value.value, inner, replacement))
    if isinstance(value, dict):
        return {key: replace_at(item, below.get(key, ()), replacement) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_at(item, below.get(index, ()), replacement) for index, item in enumerate(value)]
    return value


def null_at(value: Value, paths: Iterable[ValuePath]) -> Any:
    """A copy with a null at each path, even where an unknown was."""
    paths = list(paths)
    if not paths:
        return value
    if () in paths:
        return None

    def below(step: str | int) -> list[ValuePath]:
        return [path[1:] for path in paths if path[0] == step]

    if isinstance(value, dict):
        return {key: null_at(item, below(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [null_at(item, below(index)) for index, item in enumerate(value)]
    return value


def is_covered(path: ValuePath, paths: Paths) -> bool:
    """Whether the path is one of `paths`, or lies below one."""
    return bool(paths) and any(path[:length] in paths for length in range(len(path) + 1))
