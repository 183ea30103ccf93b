"""Functions on maps and objects, and on collections of any kind."""

from ..values.conversion import convert
from ..values.refinements import length_of, within
from ..values.text import graphemes
from ..values.types import (
    DYNAMIC,
    INDEXED,
    ITERABLE,
    KEYED,
    NUMBER,
    STRING,
    Type,
    described,
    list_type,
    map_type,
    object_type,
    tuple_type,
)
from ..values.unification import unify
from ..values.value import (
    NO_MARKS,
    Misfit,
    Value,
    count,
    list_of,
    map_of,
    object_of,
    string,
    strings,
    tuple_of,
    unknown,
)
from .signature import ANYTHING, MARKED, Parameter, function


def need(kinds: frozenset[str], value: Value, wanted: str) -> None:
    if value.kind not in kinds:
        raise Misfit(f"{wanted} is required, not {described(value.type)}")


@function(Parameter(unknown=True, untyped=True, marked=True), returns=NUMBER, reads_all=False)
def length(value: Value) -> Value:
    if value.kind == "dynamic":
        return unknown(NUMBER).marked(value.marks)
    if value.kind != "string":
        need(ITERABLE, value, "a string or a collection")
        return length_of(value).marked(value.marks)
    if value.known:
        return count(len(graphemes(value.data))).marked(value.marks)
    return within(NUMBER, len(graphemes(value.data.prefix)), float("inf")).marked(value.marks)


def _common_type(*values: Value) -> Type:
    if (type := unify([each.type for each in values])) is None:
        raise Misfit("all arguments must have the same type" if values else "it needs an argument")
    return type


@function(rest=ANYTHING, returns=DYNAMIC)
def coalesce(*values: Value) -> Value:
    type = _common_type(*values)
    for each in values:
        try:
            value = convert(each, type)
        except Misfit:
            continue
        if not value.known:
            return unknown(type)
        if value.data is not None and not (type is STRING and value.data == ""):
            return value
    raise Misfit("every argument is null or an empty string")


@function(Parameter(unknown=True, marked=True), returns=DYNAMIC)
def keys(map: Value) -> Value:
    need(KEYED, map, "a map or an object")
    if map.kind == "object":
        names = sorted(map.data) if map.known else map.type.attributes
        return tuple_of([string(name) for name in names]).marked(map.marks)
    return (strings(sorted(map.data)) if map.known else unknown(list_type(STRING))).marked(map.marks)


def _values_type(map: Value) -> Type:
    need(KEYED, map, "a map or an object")
    return list_type(map.type.element) if map.kind == "map" else tuple_type(map.type.members)


@function(MARKED, returns=_values_type)
def values(map: Value) -> Value:
    need(KEYED, map, "a map or an object")
    found = list_of(map.elements(), map.type.element) if map.kind == "map" else tuple_of(map.elements())
    return found.marked(map.marks)


def _lookup_type(map: Value, key: Value, *default: Value) -> Type:
    if len(default) > 1:
        raise Misfit(f"it takes 2 or 3 arguments, not {2 + len(default)}")
    need(KEYED, map, "a map or an object")
    if map.kind == "map":
        for each in default:
            try:
                convert(each, map.type.element)
            except Misfit:
                raise Misfit("the default must have the type of the map's elements") from None
        return map.type.element
    if not key.known:
        return DYNAMIC
    if key.data not in map.type.attributes and not default:
        raise Misfit("the object has no such attribute, and there is no default")
    return map.type.attributes.get(key.data) or next(iter(default)).type


@function(
    MARKED,
    Parameter(STRING, marked=True),
    rest=Parameter(null=True, unknown=True, untyped=True, marked=True),
    returns=_lookup_type,
    is_never_null=False,
    reads_all=False,
)
def lookup(map: Value, key: Value, *default: Value) -> Value:
    type = DYNAMIC if map.kind == "object" and len(default) == 1 else _lookup_type(map, key, *default)
    if key.data not in map.data and not default:
        raise Misfit("the map has no such key, and there is no default")
    return (map.data.get(key.data) or convert(default[0], type)).marked(map.marks | key.marks)


def _merge_type(*maps: Value) -> Type:
    attributes: dict[str, Type] = {}
    for each in maps:
        if each.kind == "dynamic":
            return DYNAMIC
        need(KEYED, each, "a map or an object")
        if each.kind == "object" and each.data is not None:
            attributes |= each.type.attributes
        elif each.known:
            attributes |= dict.fromkeys(each.data or (), each.type.element) if each.kind == "map" else {}
    if len({each.type for each in maps}) == 1:
        return maps[0].type
    return DYNAMIC if any(each.kind == "map" and not each.known for each in maps) else object_type(attributes)


@function(rest=Parameter(null=True, untyped=True, marked=True), returns=_merge_type)
def merge(*maps: Value) -> Value:
    merged, marks, follows_null = {}, NO_MARKS, False
    for each in maps:
        follows_null = follows_null or each.kind == "dynamic"
        # After a bare null OpenTofu checks no type, and so lets an empty list pass.
        if not (follows_null and (each.data is None or each.data == [])):
            need(KEYED, each, "a map or an object")
        if each.data is not None:
            merged.update(each.data)
            marks |= each.marks
    if maps and all(each.kind == "map" and each.type is maps[0].type for each in maps):
        return map_of(merged, maps[0].type.element).marked(marks)
    if maps and not merged and all(each.type is maps[0].type for each in maps) and maps[0].type.attributes:
        raise Misfit("every argument is a null object")
    return object_of(merged).marked(marks)


def _zipmap_type(keys: Value, values: Value) -> Type:
    need(INDEXED, values, "a list or a tuple of values")
    if values.kind == "list":
        return map_type(values.type.element)
    if not keys.wholly_known:
        return DYNAMIC
    return object_type(
        dict(zip(_key_names(keys, len(values.type.elements)), values.type.elements, strict=True))
    )


def _key_names(keys: Value, wanted: int) -> list[str]:
    if len(keys.data) != wanted:
        raise Misfit("there must be as many keys as values")
    if any(each.data is None for each in keys.data):
        raise Misfit("a key is null")
    return [each.data for each in keys.data]


@function(Parameter(list_type(STRING), marked=True), MARKED, returns=_zipmap_type)
def zipmap(keys: Value, values: Value) -> Value:
    need(INDEXED, values, "a list or a tuple of values")
    marks = keys.marks | values.marks
    if not keys.wholly_known:
        return unknown(_zipmap_type(keys, values)).marked(marks)
    pairs = dict(zip(_key_names(keys, len(values.data)), values.data, strict=True))
    zipped = map_of(pairs, values.type.element) if values.kind == "list" else object_of(pairs)
    return zipped.marked(marks.union(*[each.marks for each in keys.data]))


_LISTS_BY_KEY = map_type(list_type(STRING))


@function(_LISTS_BY_KEY, returns=_LISTS_BY_KEY)
def transpose(map: Value) -> Value:
    if not map.wholly_known:
        return unknown(_LISTS_BY_KEY)
    holders: dict[str, list[str]] = {}
    for key, members in sorted(map.data.items()):
        if members.data is None or any(each.data is None for each in members.data):
            raise Misfit("the map holds a null")
        for each in members.data:
            holders.setdefault(each.data, []).append(key)
    return map_of({name: strings(found) for name, found in holders.items()}, _LISTS_BY_KEY.element)
