"""The Cephes approximations, which Go uses. The C library's results differ from them in the last digit."""

import math
from functools import reduce

from .conversions import unsupported

# Coefficients, highest power first.
_SINE = (
    1.58962301576546568060e-10, -2.50507477628578072866e-8, 2.75573136213857245213e-6,
    -1.98412698295895385996e-4, 8.33333333332211858878e-3, -1.66666666666666307295e-1,
)  # fmt: skip
_COSINE = (
    -1.13585365213876817300e-11, 2.08757008419747316778e-9, -2.75573141792967388112e-7,
    2.48015872888517045348e-5, -1.38888888888730564116e-3, 4.16666666666665929218e-2,
)  # fmt: skip
_TAN_ABOVE = (-1.30936939181383777646e4, 1.15351664838587416140e6, -1.79565251976484877988e7)
_TAN_BELOW = (
    1.0, 1.36812963470692954678e4, -1.32089234440210967447e6, 2.50083801823357915839e7,
    -5.38695755929454629881e7,
)  # fmt: skip
_ATAN_ABOVE = (
    -8.750608600031904122785e-01, -1.615753718733365076637e01, -7.500855792314704667340e01,
    -1.228866684490136173410e02, -6.485021904942025371773e01,
)  # fmt: skip
_ATAN_BELOW = (
    1.0, 2.485846490142306297962e01, 1.650270098316988542046e02, 4.328810604912902668951e02,
    4.853903996359136964868e02, 1.945506571482613964425e02,
)  # fmt: skip
_QUARTER_PI_PARTS = (7.85398125648498535156e-1, 3.77489470793079817668e-8, 2.69515142907905952645e-15)
_HALF_PI_REST = 6.123233995736765886130e-17  # what the float nearest to pi/2 leaves out


def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    return reduce(lambda total, coefficient: total * x + coefficient, coefficients)


def _reduced(angle: float) -> tuple[int, float]:
    """The nearest number of right angles, and what is left over."""
    if angle >= 2**29:
        raise unsupported("an angle this large")
    quarters = (int(angle * (4 / math.pi)) + 1) // 2
    return quarters, reduce(lambda rest, part: rest - 2 * quarters * part, _QUARTER_PI_PARTS, angle)


def _wave(quarters: int, rest: float) -> float:
    square = rest * rest
    if quarters % 2:
        height = 1.0 - 0.5 * square + square * square * _polynomial(_COSINE, square)
    else:
        height = rest + rest * square * _polynomial(_SINE, square)
    return -height if quarters % 4 > 1 else height


def sin(angle: float) -> float:
    return _wave(*_reduced(abs(angle))) * math.copysign(1, angle)


def cos(angle: float) -> float:
    quarters, rest = _reduced(abs(angle))
    return _wave(quarters + 1, rest)


def tan(angle: float) -> float:
    quarters, slope = _reduced(abs(angle))
    if (square := slope * slope) > 1e-14:
        slope += slope * (square * _polynomial(_TAN_ABOVE, square) / _polynomial(_TAN_BELOW, square))
    return (-1 / slope if quarters % 2 else slope) * math.copysign(1, angle)


def _small_atan(slope: float) -> float:
    square = slope * slope
    return slope * (square * _polynomial(_ATAN_ABOVE, square) / _polynomial(_ATAN_BELOW, square)) + slope


def atan(slope: float) -> float:
    if slope < 0:
        return -atan(-slope)
    if slope <= 0.66:
        return _small_atan(slope)
    if slope > 2.41421356237309504880:
        return math.pi / 2 - _small_atan(1 / slope) + _HALF_PI_REST
    return math.pi / 4 + _small_atan((slope - 1) / (slope + 1)) + 0.5 * _HALF_PI_REST


def asin(height: float) -> float:
    if height < 0:
        return -asin(-height)
    width = math.sqrt(1 - height * height)
    return math.pi / 2 - atan(width / height) if height > 0.7 else atan(height / width)


def acos(width: float) -> float:
    return math.pi / 2 - asin(width)


def atan2(y: float, x: float) -> float:
    if not x or not y:
        return math.atan2(y, x)
    angle = atan(y / x)
    return angle if x > 0 else angle + math.pi if angle <= 0 else angle - math.pi
