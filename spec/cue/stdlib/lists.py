"""The package `list`."""

from functools import cmp_to_key, reduce
from typing import Annotated, Any

from .. import limits
from ..calls import Concrete, Incomplete, Invalid, Lazy
from ..errors import BeyondDeed
from ..export import equal_data
from ..kinds import LIST
from ..matching import Match, is_among, match_of
from ..operators import apply
from ..snippets import snippet
from ..source import NOWHERE
from .conversions import Number, whole_if_exact

__all__ = [
    "Ascending", "Avg", "Comparer", "Concat", "Contains", "Descending", "Drop", "FlattenN", "IsSorted",
    "IsSortedStrings", "MatchN", "Max", "MaxItems", "Min", "MinItems", "Product", "Range", "Repeat",
    "Reverse", "Slice", "Sort", "SortStable", "SortStrings", "Sum", "Take", "UniqueItems",
]  # fmt: skip

Comparer = snippet("{T: _, x: T, y: T, less: bool}")
Ascending = snippet("{T: number | string, x: T, y: T, less: x < y}")
Descending = snippet("{T: number | string, x: T, y: T, less: x > y}")


def _count(number: int) -> int:
    if number < 0:
        raise ValueError("negative index")
    return number


def _some(numbers: list[Number]) -> list[Number]:
    if not numbers:
        raise ValueError("empty list")
    return numbers


def _check_size(size: Number) -> None:
    if size > limits.ITERATIONS:
        raise BeyondDeed(f"the list would pass the limit of {limits.ITERATIONS:,} elements")


def Concat(lists: list[list[Lazy]]) -> list[Lazy]:
    _check_size(sum(map(len, lists)))
    return [item for items in lists for item in items]


def Drop(items: list[Lazy], count: int) -> list[Lazy]:
    return items[_count(count) :]


def Take(items: list[Lazy], count: int) -> list[Lazy]:
    return items[: _count(count)]


def Slice(items: list[Lazy], low: int, high: int) -> list[Lazy]:
    if not _count(low) <= high <= len(items):
        raise ValueError("slice bounds out of range")
    return items[low:high]


def Repeat(items: list[Lazy], count: int) -> list[Lazy]:
    _check_size(max(len(items), 1) * _count(count))
    return items * count


def Reverse(items: list[Lazy]) -> list[Lazy]:
    return items[::-1]


def FlattenN(items: list[Lazy], depth: int) -> list[Lazy]:
    flat: list[Lazy] = []
    for item in items:
        flat += FlattenN(item.elements(), depth - 1) if depth and item.kinds() == LIST else [item]
    return flat


def Range(start: Number, limit: Number, step: Number) -> list[Number]:
    if not step:
        raise ValueError("step must be non zero")
    if (start > limit and step > 0) or (start < limit and step < 0):
        raise ValueError("the step leads away from the end")
    _check_size(abs(limit - start) // abs(step))
    if isinstance(start, int) and isinstance(limit, int) and isinstance(step, int):
        return list(range(start, limit, step))
    numbers = []
    while start < limit if step > 0 else start > limit:
        numbers.append(whole_if_exact(start))
        previous, start = start, apply(NOWHERE, "+", start, step)
        if start == previous:
            raise ValueError("the step is lost in rounding, so the range would never end")
    return numbers


def Sum(numbers: list[Number]) -> Number:
    return whole_if_exact(reduce(lambda total, number: apply(NOWHERE, "+", total, number), numbers, 0))


def Product(numbers: list[Number]) -> Number:
    return whole_if_exact(reduce(lambda total, number: apply(NOWHERE, "*", total, number), numbers, 1))


def Avg(numbers: list[Number]) -> Number:
    mean = apply(NOWHERE, "/", Sum(_some(numbers)), len(numbers))
    return int(mean) if mean == int(mean) else mean


def Max(numbers: list[Number]) -> Number:
    return whole_if_exact(max(_some(numbers)))


def Min(numbers: list[Number]) -> Number:
    return whole_if_exact(min(_some(numbers)))


def Contains(items: list[Concrete], wanted: Concrete) -> bool:
    return any(equal_data(item, wanted) for item in items)


def MinItems(items: Annotated[Lazy, LIST], count: int) -> bool:
    if (length := len(items.elements())) < count:
        raise (Incomplete if items.is_open() else Invalid)(
            f"len(list) < MinItems({count}) ({length} < {count})"
        )
    return True


def MaxItems(items: list[Lazy], count: int) -> bool:
    if len(items) > count:
        raise Invalid(f"len(list) > MaxItems({count}) ({len(items)} > {count})")
    return True


def _hashable(item: Any) -> Any:
    if isinstance(item, dict):
        return frozenset((key, _hashable(value)) for key, value in item.items())
    return tuple(map(_hashable, item)) if isinstance(item, list) else (type(item), item)


def UniqueItems(items: list[Concrete]) -> bool:
    first: dict[Any, int] = {}
    for index, item in enumerate(items):
        if (earlier := first.setdefault(_hashable(item), index)) != index:
            raise Invalid(f"equal values at positions {earlier} and {index}")
    return True


def MatchN(items: list[Lazy], count: Lazy, schema: Lazy) -> bool:
    matched = sum([match_of(item.unify(schema)) is Match.YES for item in items])
    if not is_among(matched, count):
        raise Invalid(f"{matched} matched")
    return True


def _less(comparer: Lazy, left: Lazy, right: Lazy) -> bool:
    less = comparer.unify({"x": left, "y": right}).select("less").data()
    if not isinstance(less, bool):
        raise ValueError("less must be a bool")
    return less


def Sort(items: list[Lazy], comparer: Lazy) -> list[Lazy]:
    return sorted(items, key=cmp_to_key(lambda left, right: -1 if _less(comparer, left, right) else 0))


SortStable = Sort


def SortStrings(items: list[str]) -> list[str]:
    return sorted(items)


def IsSorted(items: list[Lazy], comparer: Lazy) -> bool:
    return not any(_less(comparer, items[index], items[index - 1]) for index in range(1, len(items)))


def IsSortedStrings(items: list[str]) -> bool:
    return items == sorted(items)
