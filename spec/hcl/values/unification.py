"""Which types convert to which, and the one type to which several can all be converted."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from .types import (
    COLLECTIONS,
    DYNAMIC,
    PRIMITIVES,
    STRING,
    Type,
    collection_type,
    object_type,
    tuple_type,
)

_STRUCTURE_OF = {"map": "object", "list": "tuple", "set": None}
# Of two kinds that convert to each other, the first is the better to have.
_PREFERRED = {("list", "tuple"), ("map", "object"), ("tuple", "set"), ("list", "set")}


@lru_cache(maxsize=8192)
def converts(given: Type, wanted: Type) -> bool:
    """Whether some value of the one type converts to the other. A string may still be no number."""
    if given is wanted or wanted is DYNAMIC or given is DYNAMIC:
        return True
    match given.kind, wanted.kind:
        case "object", "object":
            return all(
                converts(given.attributes[name], inner)
                if name in given.attributes
                else name in wanted.optional
                for name, inner in wanted.attributes.items()
            )
        case "tuple", "tuple":
            is_alike = len(given.elements) == len(wanted.elements)
            return is_alike and all(map(converts, given.elements, wanted.elements))
        case ("list" | "set", "list" | "set") | ("map", "map"):
            return converts(given.element, wanted.element)
        case ("tuple", "list" | "set") | ("object", "map"):
            element = element_for(given, wanted)
            return element is not None and all(converts(each, element) for each in given.members)
        case "map", "object":
            required = (inner for name, inner in wanted.attributes.items() if name not in wanted.optional)
            return all(converts(given.element, inner) for inner in required)
        case _:
            return given.kind in PRIMITIVES and wanted.kind in PRIMITIVES and STRING in (given, wanted)


def element_for(structure: Type, collection: Type) -> Type | None:
    """What the members of a tuple or an object must become, to make that collection."""
    members = structure.members
    if collection.element is not DYNAMIC or not members:
        return collection.element
    element = unify(members)
    if element is DYNAMIC and structure.kind == "tuple" and any(each is not DYNAMIC for each in members):
        return None
    return element


def unify(types: Iterable[Type]) -> Type | None:
    different = tuple(dict.fromkeys(types))
    return _unify(different) if len(different) > 1 else different[0] if different else None


@lru_cache(maxsize=8192)
def _unify(types: tuple[Type, ...]) -> Type | None:
    kinds = {each.kind for each in types} - {"dynamic"}
    if len(kinds) == 1 and not kinds <= PRIMITIVES:
        return DYNAMIC if DYNAMIC in types else _unify_one_kind(types)
    for kind, structure in _STRUCTURE_OF.items():
        if kinds == {kind, structure}:
            joint = _as_collection(kind, [each for each in types if each.kind == structure])
            found = joint and unify(joint if each.kind == structure else each for each in types)
            if found is not None and found.kind == kind:
                return found
    if {"object", "tuple"} <= kinds:
        return None
    return next((best for best in _by_preference(types) if _all_convert(types, best)), None)


def _unify_one_kind(types: Sequence[Type]) -> Type | None:
    first = types[0]
    if first.kind in COLLECTIONS:
        element = unify(each.element for each in types)
        found = element and collection_type(first.kind, element)
        return found if found and _all_convert(types, found) else None
    if len({(tuple(each.attributes), len(each.elements)) for each in types}) == 1:
        columns = [unify(column) for column in zip(*(each.members for each in types), strict=True)]
        members = [each for each in columns if each is not None]
        if len(members) < len(columns):
            return None
        is_tuple = first.kind == "tuple"
        found = (
            tuple_type(members)
            if is_tuple
            else object_type(dict(zip(first.attributes, members, strict=True)))
        )
        if _all_convert(types, found):
            return found
    return _as_collection("list" if first.kind == "tuple" else "map", types)


def _as_collection(kind: str, structures: Sequence[Type]) -> Type | None:
    element = unify(member for each in structures for member in each.members)
    found = element and collection_type(kind, element)
    return found if found and _all_convert(structures, found) else None


def _all_convert(types: Iterable[Type], wanted: Type) -> bool:
    return all(converts(each, wanted) for each in types)


def _by_preference(types: Sequence[Type]) -> list[Type]:
    """Each after all that are preferred to it."""
    worse = {each: [other for other in types if _preference(each, other) < 0] for each in types}
    waiting = dict.fromkeys(types, 0)
    for other in (other for others in worse.values() for other in others):
        waiting[other] += 1
    order = [each for each in types if not waiting[each]]
    for each in order:
        for other in worse[each]:
            waiting[other] -= 1
            if not waiting[other]:
                order.append(other)
    return order


def _preference(one: Type, other: Type) -> int:
    """Negative if the first is preferred, and zero if neither is."""
    if one is DYNAMIC or other is DYNAMIC:
        return (one is DYNAMIC) - (other is DYNAMIC)
    if one.kind in PRIMITIVES and other.kind in PRIMITIVES:
        return (other is STRING) - (one is STRING)
    if one.kind != other.kind:
        return ((other.kind, one.kind) in _PREFERRED) - ((one.kind, other.kind) in _PREFERRED)
    if one.kind in COLLECTIONS:
        return _preference(one.element, other.element)
    if one.attributes.keys() != other.attributes.keys() or len(one.elements) != len(other.elements):
        return 0
    return sum(set(map(_preference, one.members, other.members)))
