"""Numbers as OpenTofu has them: binary floating point, each with a precision of its own.

What is written in text has 512 bits, a length or an index 64, and the result of `pow` or `log` 53. The
precision decides how a quotient is rounded and printed, and printed numbers end up in resources.
"""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Final, TypeAlias

from .. import limits

PRECISION: Final = 512
_MOST_BITS = math.ceil(limits.DIGITS * math.log2(10))
_NUMERAL = re.compile(r"([+-]?)(?:(inf|Inf)|(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:([eEpP])([+-]?[0-9]+))?)")


class Int64(int):
    """A whole number with a precision of 64 bits. A plain `int` has 512."""


@dataclass(frozen=True, slots=True)
class BigFloat:
    exact: Fraction | float  # a `float` only for an infinity and for minus zero
    precision: int


Number: TypeAlias = int | BigFloat
Exact: TypeAlias = int | Fraction | float


class NotANumber(ArithmeticError):
    pass


def exact(number: Number) -> Exact:
    return number.exact if isinstance(number, BigFloat) else number


def precision_of(number: Number) -> int:
    return number.precision if isinstance(number, BigFloat) else 64 if type(number) is Int64 else PRECISION


def is_infinite(number: Number) -> bool:
    return isinstance(number, BigFloat) and number.exact in (math.inf, -math.inf)


def is_negative(number: Number) -> bool:
    """True of minus zero too."""
    value = exact(number)
    return value < 0 or (isinstance(value, float) and math.copysign(1, value) < 0)


def whole(number: Number) -> int | None:
    if not isinstance(number, BigFloat):
        return int(number)
    return None if is_infinite(number) or number.exact % 1 else int(number.exact)


def rounded(value: Exact, precision: int) -> Number:
    if isinstance(value, float):
        if math.isnan(value):
            raise NotANumber
        if math.isinf(value) or (value == 0 and math.copysign(1, value) < 0):
            return BigFloat(value, precision)
        value = Fraction(value)
    if value.denominator != 1 or value.numerator.bit_length() > precision:
        unit = _unit_in_last_place(value, precision)
        value = round(value / unit) * unit
    if value.denominator == 1 and precision in (64, PRECISION):
        return Int64(value.numerator) if precision == 64 else value.numerator
    return BigFloat(Fraction(value), precision)


def _unit_in_last_place(value: int | Fraction, precision: int) -> Fraction:
    bits = value.numerator.bit_length() - value.denominator.bit_length()
    if abs(bits) > _MOST_BITS:
        raise limits.LimitExceeded(limits.DIGITS, "digits in one number")
    bits += abs(value) >= Fraction(2) ** bits
    return Fraction(2) ** (bits - precision)


def parse_number(text: str) -> Number | None:
    if len(text) < 100 and text.isascii() and text.isdigit():
        return int(text)
    found = _NUMERAL.fullmatch(text)
    if found is None:
        return None
    sign, infinity, units, fraction, base, exponent = found.groups("")
    if infinity:
        return BigFloat(-math.inf if sign == "-" else math.inf, PRECISION)
    if len(text) > limits.DIGITS or abs(int(exponent or 0)) > _MOST_BITS:
        raise limits.LimitExceeded(limits.DIGITS, "digits in one number")
    value = Fraction(int(units + fraction), 10 ** len(fraction))
    value *= Fraction(2 if base in ("p", "P") else 10) ** int(exponent or 0)
    return rounded((-value or -0.0) if sign == "-" else value, PRECISION)


# Arithmetic. Infinities and zeros follow IEEE 754, so for them Python's floats give the answer.


def _sign_only(number: Number) -> float:
    value = exact(number)
    return value if isinstance(value, float) else float((value > 0) - (value < 0))


def negate(number: Number) -> Number:
    return rounded(-exact(number) or -_sign_only(number), precision_of(number))


def add(left: Number, right: Number, precision: int = 0) -> Number:
    a, b = exact(left), exact(right)
    precision = precision or max(precision_of(left), precision_of(right))
    if is_infinite(left) or is_infinite(right) or a == b == 0:
        return rounded(_sign_only(left) + _sign_only(right), precision)
    return rounded((a or 0) + (b or 0), precision)


def subtract(left: Number, right: Number) -> Number:
    return add(left, negate(right))


def _product(left: Number, right: Number, precision: int) -> Number:
    if is_infinite(left) or is_infinite(right) or not (exact(left) and exact(right)):
        return rounded(_sign_only(left) * _sign_only(right), precision)
    return rounded(exact(left) * exact(right), precision)


def multiply(left: Number, right: Number) -> Number:
    """The precision grows to what the product needs, up to 512 bits."""
    product, precision = _product(left, right, PRECISION), max(precision_of(left), precision_of(right))
    if precision == PRECISION:
        return product
    value = exact(product)
    bits = 0 if isinstance(value, float) else abs(value.numerator)
    needed = (bits // (bits & -bits)).bit_length() if bits else 0
    return rounded(value, max(precision, needed))


def divide(left: Number, right: Number) -> Number:
    a, b = exact(left), exact(right)
    precision = max(precision_of(left), precision_of(right))
    if b == 0:
        return rounded(_sign_only(left) * math.copysign(math.inf, _sign_only(right)), precision)
    if is_infinite(left) or is_infinite(right) or a == 0:
        return rounded(_sign_only(left) / _sign_only(right), precision)
    return rounded(Fraction(a) / Fraction(b), precision)


def modulo(left: Number, right: Number) -> Number:
    """It has the sign of the dividend, and by zero it is the dividend."""
    if exact(right) == 0:
        return left
    if is_infinite(left):
        raise NotANumber
    precision = precision_of(left)
    times = rounded(math.trunc(exact(divide(left, right))), precision)
    return add(left, negate(_product(right, times, precision)), precision)


def same_number(left: Number, right: Number) -> bool:
    """Fractions of different precisions are equal if they print alike."""
    a, b = whole(left), whole(right)
    return a == b if a is not None or b is not None else number_text(left) == number_text(right)


# Text


def decimal_digits(number: Number) -> tuple[str, int]:
    """Every digit of its magnitude, and how many stand before the point, which may be less than none."""
    return _digits(abs(Fraction(exact(number))))


def _digits(value: Fraction) -> tuple[str, int]:
    from decimal import Decimal  # unlike `str`, it writes an `int` of any length

    if not value:
        return "", 0
    places = value.denominator.bit_length() - 1
    digits = str(Decimal(value.numerator * 5**places))
    return digits.rstrip("0"), len(digits) - places


def round_digits(digits: str, point: int, count: int, *, up: bool | None = None) -> tuple[str, int]:
    """To `count` digits: half to even, unless `up` says which way."""
    if not 0 <= count < len(digits):
        return digits, point
    if up is None:
        up = digits[count:] > "5" or (digits[count:] == "5" and count > 0 and digits[count - 1] in "13579")
    kept = digits[:count].rstrip("9" if up else "0")
    if not up:
        return kept, point if kept else 0
    return (kept[:-1] + str(int(kept[-1]) + 1), point) if kept else ("1", point + 1)


def shortest_digits(number: Number) -> tuple[str, int]:
    """The fewest digits that tell it from its neighbours at its precision."""
    value = abs(Fraction(exact(number)))
    digits, point = _digits(value)
    if not digits:
        return digits, point
    unit = _unit_in_last_place(value, precision_of(number))
    lower, upper = _digits(value - unit / 2)[0], _digits(value + unit / 2)[0]
    may_touch = value / unit % 2 == 0
    for at, digit in enumerate(digits):
        below, above = lower[at : at + 1] or "0", upper[at : at + 1] or "0"
        down = below != digit or (may_touch and at + 1 == len(lower))
        up = above != digit and (may_touch or int(digit) + 1 < int(above) or at + 1 < len(upper))
        if down or up:
            return round_digits(digits, point, at + 1, up=None if down and up else up)
    return digits, point


def fixed_text(digits: str, point: int, places: int) -> str:
    units = digits[:point].ljust(point, "0") if point > 0 else "0"
    fraction = ("0" * -point + digits[max(point, 0) :])[:places].ljust(places, "0")
    return f"{units}.{fraction}" if places else units


def _exponent_text(digits: str, point: int, places: int) -> str:
    return f"{fixed_text(digits, 1, places)}e{point - 1 if digits else 0:+03d}"


def number_text(number: Number) -> str:
    if type(number) in (int, Int64) and -(2**63) < exact(number) < 2**63:
        return str(number)
    return formatted_number(number, "f", None)


def formatted_number(number: Number, verb: str, places: int | None) -> str:
    """As Go's verbs `e`, `f` and `g` write it. With no `places`, it has as few digits as will do."""
    sign = "-" if is_negative(number) else ""
    if is_infinite(number):
        return f"{sign or '+'}Inf"
    digits, point = shortest_digits(number) if places is None else decimal_digits(number)
    if verb == "f":
        if places is None:
            return sign + fixed_text(digits, point, max(len(digits) - point, 0))
        return sign + fixed_text(*round_digits(digits, point, point + places), places)
    if verb == "e":
        places = max(len(digits) - 1, 0) if places is None else places
        return sign + _exponent_text(*round_digits(digits, point, places + 1), places)
    widest = 6
    if places is not None:
        digits, point = round_digits(digits, point, places or 1)
        widest = len(digits) if (places or 1) > len(digits) >= point else places or 1
    if not -4 <= point - 1 < widest and digits:
        return sign + _exponent_text(digits, point, len(digits) - 1)
    return sign + fixed_text(digits, point, max(len(digits) - point, 0))
