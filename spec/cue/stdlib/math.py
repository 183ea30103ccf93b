"""The package `math`. Some functions work in 34 decimal digits and some in 64-bit floats, as in `cue`."""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from ..operators import ARITHMETIC
from . import trigonometry
from .conversions import Number, check_digits, from_float, int64, to_float, unsupported, whole_if_exact

__all__ = [
    "J0", "J1", "Y0", "Y1", "Above", "Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atan2", "Atanh",
    "AwayFromZero", "Below", "Cbrt", "Ceil", "Copysign", "Cos", "Cosh", "Dim", "E", "Erf", "Erfc", "Erfcinv",
    "Erfinv", "Exact", "Exp", "Exp2", "Expm1", "Floor", "Gamma", "Hypot", "Ilogb", "Jacobi", "Jn", "Ldexp",
    "Ln2", "Ln10", "Log", "Log1p", "Log2", "Log2E", "Log10", "Log10E", "Logb", "MaxBase", "MaxExp", "MaxPrec",
    "MinExp", "Mod", "MultipleOf", "Phi", "Pi", "Pow", "Pow10", "Remainder", "Round", "RoundToEven",
    "Signbit", "Sin", "Sinh", "Sqrt", "Sqrt2", "SqrtE", "SqrtPhi", "SqrtPi", "Tan", "Tanh", "ToNearestAway",
    "ToNearestEven", "ToNegativeInf", "ToPositiveInf", "ToZero", "Trunc", "Yn",
]  # fmt: skip

E = Decimal("2.71828182845904523536028747135266249775724709369995957496696763")
Pi = Decimal("3.14159265358979323846264338327950288419716939937510582097494459")
Phi = Decimal("1.61803398874989484820458683436563811772030917980576286213544861")
Sqrt2 = Decimal("1.41421356237309504880168872420969807856967187537694807317667974")
SqrtE = Decimal("1.64872127070012814684865078781416357165377610071014801157507931")
SqrtPi = Decimal("1.77245385090551602729816748334114518279754945612238712821380779")
SqrtPhi = Decimal("1.27201964951406896425242246173749149171560804184009624861664038")
Ln2 = Decimal("0.693147180559945309417232121458176568075500134360255254120680009")
Log2E = Decimal("1.442695040888963407359924681001892137426645954152985934135449408")
Ln10 = Decimal("2.3025850929940456840179914546843642076011014886287729760333278")
Log10E = Decimal("0.43429448190325182765112891891660508229439700580366656611445378")
MaxExp, MinExp, MaxPrec, MaxBase = 2**31 - 1, -(2**31), 2**32 - 1, 62
ToNearestEven, ToNearestAway, ToZero, AwayFromZero, ToNegativeInf, ToPositiveInf = range(6)
Below, Exact, Above = -1, 0, 1

_WIDE = decimal.Context(prec=60)


def _rounded(number: Number, mode: str) -> int:
    if Decimal(number).adjusted() >= ARITHMETIC.prec:
        raise unsupported(f"rounding a number of more than {ARITHMETIC.prec} digits")
    return int(whole_if_exact(Decimal(number).to_integral_value(mode)))


def Floor(number: Number) -> int:
    return _rounded(number, decimal.ROUND_FLOOR)


def Ceil(number: Number) -> int:
    return _rounded(number, decimal.ROUND_CEILING)


def Trunc(number: Number) -> int:
    return _rounded(number, decimal.ROUND_DOWN)


def Round(number: Number) -> int:
    return _rounded(number, decimal.ROUND_HALF_UP)


def RoundToEven(number: Number) -> int:
    return _rounded(number, decimal.ROUND_HALF_EVEN)


def MultipleOf(number: Number, factor: Number) -> bool:
    if not factor:
        raise ValueError("division by zero")
    quotient = ARITHMETIC.divide(number, factor)
    return quotient == quotient.to_integral_value()


def Abs(number: Number) -> Number:
    return whole_if_exact(ARITHMETIC.abs(number))


def Copysign(number: Number, sign: Number) -> Number:
    return whole_if_exact(Decimal(number).copy_sign(sign))


def Signbit(number: Number) -> bool:
    return Decimal(number).is_signed()


def Dim(left: Number, right: Number) -> Number:
    return whole_if_exact(max(ARITHMETIC.subtract(left, right), 0))


def Exp(number: Number) -> Number:
    return whole_if_exact(ARITHMETIC.exp(number))


def Exp2(number: Number) -> Number:
    return Pow(2, number)


def Log(number: Number) -> Number:
    return whole_if_exact(ARITHMETIC.ln(number))


def Log10(number: Number) -> Number:
    return whole_if_exact(ARITHMETIC.log10(number))


def Log2(number: Number) -> Number:
    return whole_if_exact(ARITHMETIC.divide(ARITHMETIC.ln(number), ARITHMETIC.ln(2)).normalize(ARITHMETIC))


def Pow(base: Number, exponent: Number) -> Number:
    result = ARITHMETIC.power(base, exponent)
    if result.is_finite() and (exponent < 0 or exponent != Floor(exponent)):
        result = _with_all_digits(result)
    return whole_if_exact(result)


def _with_all_digits(number: Decimal) -> Decimal:
    return ARITHMETIC.quantize(number, Decimal((0, (1,), number.adjusted() - ARITHMETIC.prec + 1)))


def Pow10(exponent: int) -> Number:
    check_digits(abs(exponent))
    return whole_if_exact(Decimal((0, (1,), exponent)))


def Cbrt(number: Number) -> Number:
    root = ARITHMETIC.plus(_WIDE.power(Decimal(number).copy_abs(), _WIDE.divide(1, 3))).copy_sign(number)
    is_exact = Fraction(root) ** 3 == Fraction(number)
    if is_exact and root != root.to_integral_value():
        root = _with_all_digits(root)
    return whole_if_exact(root)


def Jacobi(top: int, bottom: int) -> int:
    if bottom % 2 == 0:
        raise ValueError("the second argument must be odd")
    sign, bottom = -1 if top < 0 and bottom < 0 else 1, abs(bottom)
    while top := top % bottom:
        while top % 2 == 0:
            top //= 2
            sign *= -1 if bottom % 8 in (3, 5) else 1
        sign *= -1 if top % 4 == bottom % 4 == 3 else 1
        top, bottom = bottom, top
    return sign if bottom == 1 else 0


def _in_floats(function: Callable[..., float], *arguments: float) -> Decimal:
    """Where Python raises an error, Go has NaN or infinity."""
    try:
        return from_float(function(*arguments))
    except (ValueError, OverflowError):
        return from_float(math.nan)


def Sqrt(number: Number) -> Decimal:
    return _in_floats(math.sqrt, to_float(number))


def Mod(number: Number, divisor: Number) -> Decimal:
    return _in_floats(math.fmod, to_float(number), to_float(divisor))


def Remainder(number: Number, divisor: Number) -> Decimal:
    return _in_floats(math.remainder, to_float(number), to_float(divisor))


def Hypot(left: Number, right: Number) -> Decimal:
    small, large = sorted([abs(to_float(left)), abs(to_float(right))])
    return from_float(large and large * math.sqrt(1 + (small / large) * (small / large)))


def Ldexp(fraction: Number, exponent: int) -> Decimal:
    return _in_floats(math.ldexp, to_float(fraction), int64(exponent))


def Ilogb(number: Number) -> int:
    return math.frexp(to_float(number))[1] - 1 if number else MinExp


def Logb(number: Number) -> Decimal:
    return from_float(float(Ilogb(number)) if number else -math.inf)


def Sin(number: Number) -> Decimal:
    return from_float(trigonometry.sin(to_float(number)))


def Cos(number: Number) -> Decimal:
    return from_float(trigonometry.cos(to_float(number)))


def Tan(number: Number) -> Decimal:
    return from_float(trigonometry.tan(to_float(number)))


def Asin(number: Number) -> Decimal:
    return _in_floats(trigonometry.asin, to_float(number))


def Acos(number: Number) -> Decimal:
    return _in_floats(trigonometry.acos, to_float(number))


def Atan(number: Number) -> Decimal:
    return from_float(trigonometry.atan(to_float(number)))


def Atan2(y: Number, x: Number) -> Decimal:
    return from_float(trigonometry.atan2(to_float(y), to_float(x)))


def _inexact(first: Number, second: Number = 0) -> Decimal:
    """Go approximates these in its own way, so the last digit often differs from the C library's."""
    raise unsupported("this function")


Acosh = Asinh = Atanh = Cosh = Sinh = Tanh = _inexact
Erf = Erfc = Erfcinv = Erfinv = Expm1 = Gamma = J0 = J1 = Jn = Log1p = Y0 = Y1 = Yn = _inexact
