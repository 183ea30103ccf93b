"""What can be said of a value before it is known."""

import math
from dataclasses import replace
from fractions import Fraction

from .numbers import Exact, exact, rounded
from .sets import set_of
from .types import BOOL, COLLECTIONS, DYNAMIC, NUMBER, STRING, Type
from .value import DYNAMIC_UNKNOWN, Refinement, Value, count, empty, list_of, number, unknown

LONGEST = 2**63 - 1  # the bound on a length of which nothing is known


def refined(type: Type, facts: Refinement) -> Value:
    """An unknown, unless the facts leave only one value, or one shape."""
    if type is DYNAMIC:
        return DYNAMIC_UNKNOWN
    if facts.not_null and facts.low == facts.high:
        if type is NUMBER:
            return number(rounded(facts.low, 512))
        if facts.low == 0:
            return empty(type)
        if type.kind == "list":
            return list_of([unknown(type.element)] * int(facts.low))
        if type.kind == "set" and facts.low == 1:
            return set_of([unknown(type.element)])
    return Value(type.kind, type, facts, known=False)


def not_null(value: Value) -> Value:
    if value.known or value.data.not_null:
        return value
    return refined(value.type, replace(value.data, not_null=True)).marked(value.marks)


def some(type: Type) -> Value:
    """An unknown that will not be null."""
    return refined(type, Refinement(not_null=True))


SOME_BOOL = some(BOOL)


def starting_with(prefix: str) -> Value:
    return refined(STRING, Refinement(not_null=True, prefix=prefix))


def within(type: Type, low: Exact, high: Exact, *, is_not_null: bool = True) -> Value:
    """An unknown number in that range, or an unknown collection of such a length."""
    return refined(type, Refinement(is_not_null, "", low, high))


def is_never_null(value: Value) -> bool:
    return value.data is not None if value.known else value.data.not_null


def number_range(value: Value) -> tuple[Exact, Exact]:
    if not value.known:
        return value.data.low, value.data.high
    if value.data is None:
        return -math.inf, math.inf
    amount: int | Fraction | float = exact(value.data)
    return amount, amount


def length_range(value: Value) -> tuple[int, int]:
    if not value.known:
        return max(value.data.low, 0), min(value.data.high, LONGEST)
    return (
        (len(value.data), len(value.data))
        if value.data is not None and has_known_length(value)
        else (0, LONGEST)
    )


def has_known_length(value: Value) -> bool:
    """Unknown elements of a set may turn out to be the same."""
    return value.known and (value.kind != "set" or value.wholly_known or len(value.data) == 1)


def length_of(value: Value) -> Value:
    """Of a collection, tuple or object that is not null."""
    if has_known_length(value):
        return count(len(value.data))
    if value.kind not in COLLECTIONS:
        return count(len(value.type.members))
    low, high = (1, len(value.data)) if value.known else length_range(value)
    return count(low) if low == high else within(NUMBER, low, high)
