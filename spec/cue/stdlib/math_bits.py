"""The package `math/bits`."""

from .conversions import check_digits

__all__ = ["And", "At", "Clear", "Len", "Lsh", "OnesCount", "Or", "Rsh", "Set", "Xor"]


def _position(index: int) -> int:
    if not 0 <= index < 2**63:
        raise ValueError("the bit position is out of range")
    return index


def Lsh(number: int, count: int) -> int:
    check_digits((number.bit_length() + _position(count)) * 302 // 1000)
    return number << count


def Rsh(number: int, count: int) -> int:
    return number >> _position(count)


def At(number: int, index: int) -> int:
    return Rsh(number, index) & 1


def Set(number: int, index: int, bit: int) -> int:
    if bit not in (0, 1):
        raise ValueError("the bit must be 0 or 1")
    return number | Lsh(1, index) if bit else number & ~Lsh(1, index)


def And(left: int, right: int) -> int:
    return left & right


def Or(left: int, right: int) -> int:
    return left | right


def Xor(left: int, right: int) -> int:
    return left ^ right


def Clear(left: int, right: int) -> int:
    return left & ~right


def OnesCount(number: int) -> int:
    return number.bit_count()


def Len(number: int) -> int:
    return number.bit_length()
