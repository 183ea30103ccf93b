"""What several packages need in order to take and give values as Go does."""

import math
from decimal import Decimal

from .. import limits
from ..errors import BeyondDeed

Number = int | Decimal


def unsupported(what: str) -> BeyondDeed:
    return BeyondDeed(f"deed does not support {what}, since its result could differ from cue's")


def as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def as_string(data: str | bytes) -> str:
    try:
        return data if isinstance(data, str) else data.decode()
    except UnicodeDecodeError:
        raise unsupported("text that is not UTF-8") from None


def check_length(length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise BeyondDeed(f"the string would pass the limit of {limits.TEXT_LENGTH:,} characters")


def check_digits(digits: int) -> None:
    if digits > limits.DIGITS:
        raise BeyondDeed(f"the number would pass the limit of {limits.DIGITS:,} digits")


def int64(number: int) -> int:
    if not -(2**63) <= number < 2**63:
        raise ValueError("the number does not fit in 64 bits")
    return number


def whole_if_exact(number: Number) -> Number:
    """A builtin's decimal result is an int wherever it can be."""
    if isinstance(number, int):
        return number
    if not number.is_finite():
        raise unsupported("an infinite or NaN result")
    if number != number.to_integral_value():
        return number
    check_digits(number.adjusted())
    return int(number)


def to_float(number: Number) -> float:
    result = float(Decimal(number))
    if math.isinf(result) or (number and not result):
        raise ValueError("the number does not fit in a 64-bit float")
    return result


def from_float(number: float) -> Decimal:
    if not math.isfinite(number):
        raise unsupported("an infinite or NaN result")
    return Decimal(repr(number)).normalize()
