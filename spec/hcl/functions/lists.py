"""Functions on lists and tuples."""

from .. import limits
from ..expressions.operators import answer
from ..values import sets
from ..values.conversion import convert
from ..values.equality import equal
from ..values.refinements import has_known_length, length_of, length_range, within
from ..values.types import BOOL, DYNAMIC, INDEXED, NUMBER, SEQUENCES, STRING, Type, list_type, tuple_type
from ..values.unification import unify
from ..values.value import (
    DYNAMIC_UNKNOWN,
    NO_MARKS,
    Marks,
    Misfit,
    Value,
    count,
    empty,
    list_of,
    null,
    strings,
    tuple_of,
    unknown,
)
from .collections import need
from .signature import ANYTHING, MARKED, Parameter, function, integer

_LIST, _STRINGS = list_type(DYNAMIC), list_type(STRING)


def _like(original: Value, elements: list[Value]) -> Value:
    made = tuple_of(elements) if original.kind == "tuple" else list_of(elements, original.type.element)
    return made.marked(original.marks)


@function(list_type(BOOL), returns=BOOL)
def alltrue(list: Value) -> Value:
    first = next((each for each in list.data if each.data is not True), None)
    return answer(True if first is None else False if first.known else None)


@function(list_type(BOOL), returns=BOOL)
def anytrue(list: Value) -> Value:
    return answer(any(each.data is True for each in list.data) or (False if list.wholly_known else None))


@function(
    Parameter(_LIST, marked=True),
    Parameter(NUMBER, marked=True),
    returns=lambda list, _: list_type(list.type),
)
def chunklist(list: Value, size: Value) -> Value:
    if (step := integer(size.data, "the size")) < 0:
        raise Misfit("the size must not be negative")
    step = step or len(list.data) or 1
    chunks = [list_of(list.data[at : at + step]) for at in range(0, len(list.data), step)]
    return list_of(chunks, list.type).marked(list.marks | size.marks)


@function(rest=ANYTHING, returns=DYNAMIC)
def coalescelist(*lists: Value) -> Value:
    for each in lists:
        if not each.known:
            break
        need(INDEXED, each, "a list or a tuple")
    for each in lists:
        if not each.known:
            return DYNAMIC_UNKNOWN
        if each.data:
            return each
    raise Misfit("every argument is null or empty")


@function(_STRINGS, returns=_STRINGS)
def compact(list: Value) -> Value:
    return (
        list_of([each for each in list.data if each.data], STRING) if list.wholly_known else unknown(_STRINGS)
    )


def _joint_list_type(lists: tuple[Value, ...]) -> Type | None:
    if not lists:
        raise Misfit("it needs an argument")
    return unify([each.type for each in lists]) if all(each.kind == "list" for each in lists) else None


def _concat_type(*lists: Value) -> Type:
    if joint := _joint_list_type(lists):
        return joint
    members: list[Type] = []
    for each in lists:
        need(INDEXED, each, "a list or a tuple")
        if each.kind == "list" and not each.known:
            return DYNAMIC
        members += each.type.elements if each.kind == "tuple" else [each.type.element] * len(each.data)
    return tuple_type(members)


@function(rest=MARKED, returns=_concat_type)
def concat(*lists: Value) -> Value:
    joint, elements = _joint_list_type(lists), []
    for each in lists:
        need(INDEXED, each, "a list or a tuple")
        elements += convert(each, joint or DYNAMIC).data
        if len(elements) > limits.VALUE_SIZE:
            break
    joined = list_of(elements, joint.element) if joint else tuple_of(elements)
    return joined.marked(NO_MARKS.union(*[each.marks for each in lists]))


@function(DYNAMIC, DYNAMIC, returns=BOOL)
def contains(list: Value, value: Value) -> Value:
    need(SEQUENCES, list, "a list, a set or a tuple")
    answers = {equal(value, each) for each in list.data}
    return answer(True if True in answers else None if None in answers else False)


@function(_LIST, returns=lambda list: list.type)
def distinct(list: Value) -> Value:
    return _like(list, sets.distinct(list.data)) if list.wholly_known else unknown(list.type)


def _wrapped_index(index: Value, length: int) -> int:
    at = integer(index.data, "the index")
    if not length:
        raise Misfit("the list is empty")
    return at % length


def _element_type(list: Value, index: Value) -> Type:
    need(INDEXED, list, "a list or a tuple")
    if list.kind == "list":
        return list.type.element
    return list.type.elements[_wrapped_index(index, len(list.type.elements))] if index.known else DYNAMIC


@function(MARKED, NUMBER, returns=_element_type, is_never_null=False, reads_all=False)
def element(list: Value, index: Value) -> Value:
    need(INDEXED, list, "a list or a tuple")
    return list.data[_wrapped_index(index, len(list.data))].marked(list.marks)


@function(MARKED, returns=DYNAMIC)
def flatten(list: Value) -> Value:
    # OpenTofu looks at the type only once the value is wholly known.
    need(SEQUENCES if list.wholly_known else SEQUENCES | {"map", "object"}, list, "a list, a set or a tuple")
    elements, marks = [], []
    is_known = _flatten_into(elements, marks, list)
    return (tuple_of(elements) if is_known else DYNAMIC_UNKNOWN).marked(NO_MARKS.union(*marks))


def _flatten_into(elements: list[Value], marks: list[Marks], sequence: Value) -> bool:
    marks.append(sequence.marks)
    if not has_known_length(sequence):
        return False
    is_known = True
    for each in sequence.elements():
        if each.kind in SEQUENCES and each.data is not None:
            is_known = _flatten_into(elements, marks, each) and is_known
        else:
            is_known = is_known and (each.known or each.kind != "dynamic" or bool(each.marks))
            elements.append(each)
    return is_known


@function(DYNAMIC, DYNAMIC, returns=NUMBER)
def index(list: Value, value: Value) -> Value:
    need(INDEXED, list, "a list or a tuple")
    for at, each in enumerate(list.data):
        if (is_equal := equal(each, value)) is not False:
            return count(at) if is_equal else unknown(NUMBER)
    raise Misfit("the list does not hold that value")


def _matchkeys_type(values: Value, keys: Value, searched: Value) -> Type:
    if unify((keys.type, searched.type)) is None:
        raise Misfit("the keys and those to search for must have the same type")
    return values.type


@function(_LIST, _LIST, _LIST, returns=_matchkeys_type)
def matchkeys(values: Value, keys: Value, searched: Value) -> Value:
    type, key_type = _matchkeys_type(values, keys, searched), unify((keys.type, searched.type)) or DYNAMIC
    if len(values.data) != len(keys.data):
        raise Misfit("there must be as many keys as values")
    if not searched.data:
        return empty(type)
    if not (values.wholly_known and keys.wholly_known):
        return unknown(type)
    wanted, found = convert(searched, key_type).data, []
    for value, key in zip(values.data, convert(keys, key_type).data, strict=True):
        is_equal = next((each for other in wanted if (each := equal(key, other)) is not False), False)
        if is_equal is None:
            return empty(type)  # as OpenTofu, though an unknown would be truer
        found += [value] * is_equal
    return _like(values, found)


def _one_type(list: Value) -> Type:
    need(SEQUENCES, list, "a list, a set or a tuple")
    if list.kind != "tuple":
        return list.type.element
    if len(list.type.elements) > 1:
        raise Misfit("it has more than one element")
    return list.type.elements[0] if list.type.elements else DYNAMIC


@function(DYNAMIC, returns=_one_type, is_never_null=False)
def one(list: Value) -> Value:
    type = _one_type(list)
    if not has_known_length(list):
        return unknown(type)
    if len(list.data) > 1:
        raise Misfit("it has more than one element")
    return list.data[0] if list.data else null(type)


def _reverse_type(list: Value) -> Type:
    need(SEQUENCES, list, "a list or a tuple")
    return tuple_type(list.type.elements[::-1]) if list.kind == "tuple" else list_type(list.type.element)


@function(MARKED, returns=_reverse_type)
def reverse(list: Value) -> Value:
    need(SEQUENCES, list, "a list or a tuple")
    return _like(list, list.data[::-1])


def _slice_bounds(list: Value, start: Value, end: Value) -> list[int]:
    """Those that are known."""
    need(INDEXED, list, "a list or a tuple")
    bounds = [integer(each.data, "an index") for each in (start, end) if each.known]
    length = length_of(list)
    if length.known and list.kind == "list" and not list.known:
        raise Misfit("the list is unknown, and may be null")
    if any(each < 0 or (length.known and each > length.data) for each in bounds):
        raise Misfit("an index is outside the list")
    if bounds != sorted(bounds):
        raise Misfit("the start is after the end")
    return bounds


def _slice_type(list: Value, start: Value, end: Value) -> Type:
    bounds = _slice_bounds(list, start, end)
    if list.kind == "list":
        return list.type
    return tuple_type(list.type.elements[bounds[0] : bounds[1]]) if len(bounds) == 2 else DYNAMIC


@function(MARKED, NUMBER, NUMBER, returns=_slice_type)
def slice_(list: Value, start: Value, end: Value) -> Value:
    low, high = _slice_bounds(list, start, end)
    return _like(list, list.data[low:high])


@function(Parameter(_STRINGS, unknown=True), returns=_STRINGS)
def sort(list: Value) -> Value:
    if not list.wholly_known:
        return within(_STRINGS, *length_range(list))
    if any(each.data is None for each in list.data):
        raise Misfit("the list holds a null")
    return strings(sorted(each.data for each in list.data))
