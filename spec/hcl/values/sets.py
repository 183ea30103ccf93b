"""Sets, whose order is fixed, and shows in whatever is made from them."""

from collections.abc import Hashable, Iterable
from typing import Any

from .numbers import exact, formatted_number, number_text, whole
from .text import go_quoted
from .types import DYNAMIC, KEYED, PRIMITIVES, Type, set_type
from .value import NO_MARKS, Value, all_marks, container, element_type_of, typed_as, without_marks


def set_of(elements: list[Value], if_empty: Type = DYNAMIC) -> Value:
    """An element cannot be marked, so the set takes its marks."""
    type = element_type_of(elements, if_empty)
    marks = NO_MARKS.union(*[all_marks(each) for each in elements if each.has_marks])
    bare = distinct([typed_as(type, without_marks(each)) for each in elements])
    return container("set", set_type(type), sorted(bare, key=_rank) if len(bare) > 1 else bare).marked(marks)


def distinct(elements: Iterable[Value]) -> list[Value]:
    """The first of each. Those that hold unknowns may yet differ, so they all stay."""
    kept: dict[Hashable, Value] = {}
    for each in elements:
        kept.setdefault(identity(each) if each.wholly_known else object(), each)
    return list(kept.values())


def identity(value: Value) -> Hashable:
    """Equal for equal values of one type, which must be wholly known."""
    if value.data is None:
        return None
    if value.kind == "number":
        integer = whole(value.data)
        return number_text(value.data) if integer is None else integer
    if value.kind in KEYED:
        return frozenset([(key, identity(each)) for key, each in value.data.items()])
    return tuple([identity(each) for each in value.data]) if value.depth else value.data


def _rank(value: Value) -> tuple[int, Any]:
    if value.data is None or not value.known:
        return 2 if value.known else 1, 0
    if value.kind in PRIMITIVES:
        return 0, exact(value.data) if value.kind == "number" else value.data
    return 0, _sort_text(value)


def _sort_text(value: Value) -> str:
    """OpenTofu orders all but primitives by this text, so that 10 comes before 2."""
    if value.data is None or not value.known:
        return "~" if value.known else "?"
    match value.kind:
        case "string":
            return go_quoted(value.data)
        case "number":
            return formatted_number(value.data, "g", 10)
        case "bool":
            return "T" if value.data else "F"
        case "map":
            pairs = [f"{go_quoted(key)}:{_sort_text(value.data[key])};" for key in sorted(value.data)]
            return "{" + "".join(pairs) + "}"
        case kind:
            inner = "".join([f"{_sort_text(each)};" for each in value.elements()])
            return f"[{inner}]" if kind in ("list", "set") else f"<{inner}>"
