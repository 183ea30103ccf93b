"""Logarithms and powers that round as Go's do. The C library's differ in the last bit, which gets printed."""

import math
from fractions import Fraction
from functools import reduce

# The constants of the algorithms that Go uses.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LN2_SPLIT = (
    0.69314718055966295651160180568695068359375,
    0.28235290563031577122588448175013436025525412068e-12,
)
_ODD_TERMS = (
    1.479819860511658591e-01,
    1.818357216161805012e-01,
    2.857142874366239149e-01,
    6.666666666666735130e-01,
)
_EVEN_TERMS = (1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)


def _polynomial(terms: tuple[float, ...], x: float) -> float:
    return reduce(lambda total, term: total * x + term, terms)


def _ln(x: float) -> float:
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    fraction, exponent = math.frexp(x)
    if fraction < math.sqrt(2) / 2:
        fraction, exponent = fraction * 2, exponent - 1
    f = fraction - 1
    s = f / (2 + f)
    s2 = s * s
    s4 = s2 * s2
    rest = s2 * _polynomial(_ODD_TERMS, s4) + s4 * _polynomial(_EVEN_TERMS, s4)
    half_square = 0.5 * f * f
    return exponent * _LN2_HIGH - ((half_square - (s * (half_square + rest) + exponent * _LN2_LOW)) - f)


def _quotient(dividend: float, divisor: float) -> float:
    return dividend / divisor if divisor else dividend * math.copysign(math.inf, divisor)


def logarithm(x: float, base: float) -> float:
    return _quotient(_ln(x), _ln(base))


def power(x: float, y: float) -> float:
    """By repeated squaring for the whole part of `y`, with the binary exponent kept apart."""
    if x == 0 and y < 0:
        return math.copysign(math.inf, x) if y % 2 == 1 else math.inf
    if x in (0, 1) or y in (0, 1) or math.isinf(x) or math.isinf(y):
        return math.pow(x, y)
    fraction, whole = math.modf(abs(y))
    if x < 0 and fraction:
        return math.nan
    if abs(y) == 0.5:
        return math.sqrt(x) if y > 0 else 1 / math.sqrt(x)
    if fraction > 0.5:
        fraction, whole = fraction - 1, whole + 1
    result, scale = _exp(fraction * _ln(x)) if fraction else 1.0, 0
    square, square_scale = math.frexp(x)
    for bit in reversed(f"{int(whole):b}"):
        if bit == "1":
            result, scale = result * square, scale + square_scale
        square, square_scale = square * square, square_scale * 2
        if square < 0.5:
            square, square_scale = square * 2, square_scale - 1
    if y < 0:
        result, scale = 1 / result, -scale
    try:
        return math.ldexp(result, scale)
    except OverflowError:
        return math.copysign(math.inf, result)


def _fused(a: float, b: float, c: float) -> float:
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _exp(x: float) -> float:
    """As on x86-64 with fused multiply-add. OpenTofu's own last bit differs between processors."""
    exponent = round(x * math.log2(math.e))
    x = _fused(-exponent, _LN2_SPLIT[1], _fused(-exponent, _LN2_SPLIT[0], x)) / 16
    x *= reduce(
        lambda total, n: _fused(total, x, 1 / math.factorial(n)), range(7, 0, -1), 1 / math.factorial(8)
    )
    for _ in range(3):
        x *= x + 2
    return math.ldexp(_fused(x, x + 2, 1), exponent)
