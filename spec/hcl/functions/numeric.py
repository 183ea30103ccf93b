"""Functions on numbers."""

import math
import string
from collections.abc import Callable
from functools import reduce

from .. import limits
from ..values import numbers
from ..values.conversion import convert
from ..values.numbers import Int64, Number, exact, rounded
from ..values.types import DYNAMIC, NUMBER, SEQUENCES, STRING, Type, list_type
from ..values.value import Misfit, Value, list_of, number, unknown
from . import floats
from .collections import need
from .signature import Parameter, function, integer

_LONGEST_RANGE = 1024  # OpenTofu's own limit
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase


@function(Parameter(NUMBER, marked=True), returns=NUMBER)
def abs_(value: Value) -> Value:
    return (
        number(numbers.negate(value.data)).marked(value.marks) if numbers.is_negative(value.data) else value
    )


def _to_whole(value: Number, way: Callable[[numbers.Exact], int]) -> Number:
    return value if numbers.is_infinite(value) else rounded(way(exact(value)), numbers.precision_of(value))


@function(NUMBER, returns=NUMBER, plain=True)
def ceil(value: Number) -> Number:
    return _to_whole(value, math.ceil)


@function(NUMBER, returns=NUMBER, plain=True)
def floor(value: Number) -> Number:
    return _to_whole(value, math.floor)


def _in_floats(operation: Callable[[float, float], float], *operands: Number) -> Number:
    try:
        return rounded(operation(*[float(exact(each)) for each in operands]), 53)
    except OverflowError:
        raise Misfit("an argument is too large for 64-bit floating point") from None
    except numbers.NotANumber:
        raise Misfit("the result is not a number") from None


@function(NUMBER, NUMBER, returns=NUMBER, plain=True)
def log(value: Number, base: Number) -> Number:
    return _in_floats(floats.logarithm, value, base)


@function(NUMBER, NUMBER, returns=NUMBER, plain=True)
def pow_(value: Number, power: Number) -> Number:
    return _in_floats(floats.power, value, power)


@function(rest=NUMBER, returns=NUMBER, plain=True)
def max_(*values: Number) -> Number:
    if not values:
        raise Misfit("it needs an argument")
    return max(values, key=exact)


@function(rest=NUMBER, returns=NUMBER, plain=True)
def min_(*values: Number) -> Number:
    if not values:
        raise Misfit("it needs an argument")
    return min(values, key=exact)


@function(NUMBER, returns=NUMBER, plain=True)
def signum(value: Number) -> Number:
    whole = integer(value, "the number")
    return Int64((whole > 0) - (whole < 0))


def _parseint_type(text: Value, base: Value) -> Type:
    need(frozenset({STRING.kind}), text, "a string")
    return NUMBER


@function(DYNAMIC, NUMBER, returns=_parseint_type)
def parseint(text: Value, base: Value) -> Value:
    _parseint_type(text, base)
    if not 2 <= (radix := integer(base.data, "the base")) <= 62:
        raise Misfit("the base must be from 2 to 62")
    digits = text.data[text.data.startswith(("+", "-")) :]
    if len(digits) > limits.DIGITS:
        raise limits.LimitExceeded(limits.DIGITS, "digits in one number")
    places = [_DIGITS.find(each, 0, radix) for each in (digits.lower() if radix <= 36 else digits)]
    if not digits or not digits.isascii() or -1 in places:
        raise Misfit("the string is not a whole number in that base")
    whole = reduce(lambda total, digit: total * radix + digit, places)
    return number(rounded(-whole if text.data[0] == "-" else whole, max(whole.bit_length(), 64)))


@function(rest=NUMBER, returns=list_type(NUMBER))
def range_(*bounds: Value) -> Value:
    if not 1 <= len(bounds) <= 3:
        raise Misfit(f"it takes 1, 2 or 3 arguments, not {len(bounds)}")
    given: list[Number] = [each.data for each in bounds]
    current, end = given[:2] if len(given) > 1 else (rounded(0, 53), given[0])
    step = given[2] if len(given) == 3 else Int64(-1 if exact(end) < exact(current) else 1)
    sign, found = -1 if exact(step) < 0 else 1, []
    if sign * exact(end) < sign * exact(current):
        raise Misfit("the step leads away from the end")
    while sign * exact(current) < sign * exact(end) and not numbers.same_number(current, end):
        if len(found) == _LONGEST_RANGE:
            raise Misfit(f"it would make more than {_LONGEST_RANGE} numbers")
        found.append(number(current))
        current = _added(current, step)
    return list_of(found, NUMBER)


def _added(left: Number, right: Number) -> Number:
    try:
        return numbers.add(left, right)
    except numbers.NotANumber:
        raise Misfit("opposite infinities have no sum") from None


@function(DYNAMIC, returns=NUMBER)
def sum_(list: Value) -> Value:
    need(SEQUENCES, list, "a list, a set or a tuple")
    if not list.wholly_known:
        return unknown(NUMBER)
    if not list.data or any(each.data is None for each in list.data):
        raise Misfit("the list holds a null" if list.data else "the list is empty")
    return number(reduce(_added, [convert(each, NUMBER).data for each in list.data]))
