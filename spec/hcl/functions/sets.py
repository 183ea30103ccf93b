"""Functions on sets."""

import math
from collections.abc import Callable
from itertools import product

from .. import limits
from ..values.conversion import convert
from ..values.refinements import has_known_length, length_range, within
from ..values.sets import identity, set_of
from ..values.types import DYNAMIC, SEQUENCES, Type, list_type, set_type, tuple_type
from ..values.unification import unify
from ..values.value import NO_MARKS, Misfit, Value, list_of, tuple_of, unknown
from .collections import need
from .signature import Parameter, function

_SET = Parameter(set_type(DYNAMIC), untyped=True)


def _joint_type(*sets: Value) -> Type:
    elements = [each.type.element for each in sets if each.data != [] or each.type.element is not DYNAMIC]
    if (element := unify(elements or [DYNAMIC])) is None:
        raise Misfit("the elements of all the sets must have a type in common")
    return set_type(element)


def _alike(sets: tuple[Value, ...]) -> list[Value]:
    type = _joint_type(*sets)
    converted = [convert(each, type) for each in sets]
    if len({each.type for each in converted}) > 1:
        raise Misfit("the elements of all the sets must have a type in common")
    return converted


def _kept(sets: tuple[Value, ...], keeps: Callable[[list[bool]], bool]) -> Value:
    """The elements of the first set, by which of the others hold them."""
    type = _joint_type(*sets)
    if not all(convert(each, type).wholly_known for each in sets):
        return unknown(type)
    first, *others = _alike(sets)
    held = [set(map(identity, each.data)) for each in others]
    kept = [each for each in first.data if keeps([identity(each) in other for other in held])]
    return set_of(kept, first.type.element)


@function(_SET, rest=_SET, returns=_joint_type)
def setunion(first: Value, *others: Value) -> Value:
    sets = _alike((first, *others))
    return set_of([element for each in sets for element in each.data], sets[0].type.element)


@function(_SET, rest=_SET, returns=_joint_type)
def setintersection(first: Value, *others: Value) -> Value:
    return _kept((first, *others), all)


@function(_SET, _SET, returns=_joint_type)
def setsubtract(first: Value, second: Value) -> Value:
    return _kept((first, second), lambda is_held: not is_held[0])


def _factor_type(factor: Value) -> Type:
    need(SEQUENCES, factor, "a set or a list")
    element = unify(factor.type.elements or [DYNAMIC]) if factor.kind == "tuple" else factor.type.element
    if element is None:
        raise Misfit("all elements of an argument must have the same type")
    return element


@function(rest=Parameter(unknown=True, marked=True), returns=DYNAMIC)
def setproduct(*sets: Value) -> Value:
    if len(sets) < 2:
        raise Misfit("it needs at least two arguments")
    row = tuple_type(map(_factor_type, sets))
    is_set, marks = any(each.kind == "set" for each in sets), NO_MARKS.union(*[each.marks for each in sets])
    if not all(map(has_known_length, sets)):
        type = set_type(row) if is_set else list_type(row)
        most = 1
        for each in sets:
            longest = len(each.type.elements) if each.kind == "tuple" else length_range(each)[1]
            most *= longest
            if longest > 1024 or most > 2048:  # where OpenTofu gives up on a bound
                return unknown(type).marked(marks)
        return within(type, min(most, 1), most).marked(marks)
    total = math.prod(len(each.data) for each in sets)
    if total * len(sets) > limits.VALUE_SIZE:
        raise limits.LimitExceeded(limits.VALUE_SIZE, "parts in one value")
    factors = [
        [convert(each, type) for each in factor.data if total]
        for factor, type in zip(sets, row.elements, strict=True)
    ]
    rows = [tuple_of(list(each)) for each in product(*factors)]
    return (set_of if is_set else list_of)(rows, row).marked(marks)
