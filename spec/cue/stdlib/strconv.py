"""The package `strconv`."""

import math
import re
import string
import struct
import unicodedata
from collections.abc import Callable
from decimal import Decimal

from ..operators import negate
from ..parser import parse_literal
from .conversions import Number, as_string, check_digits, from_float, to_float, unsupported

__all__ = [
    "Atoi", "FormatBool", "FormatFloat", "FormatInt", "FormatUint", "IntSize", "IsGraphic", "IsPrint",
    "ParseBool", "ParseFloat", "ParseInt", "ParseNumber", "ParseUint", "Quote", "QuoteRune",
    "QuoteRuneToASCII", "QuoteRuneToGraphic", "QuoteToASCII", "QuoteToGraphic", "Unquote",
]  # fmt: skip

IntSize = 64
_DIGITS = string.digits + string.ascii_letters
MAX_BASE = len(_DIGITS)
_ESCAPES = dict(zip("\a\b\f\n\r\t\v\\", "abfnrtv\\", strict=True))
_FLOAT = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,6})?")
_OTHER_GO_FLOAT = re.compile(r"[+-]?(inf(inity)?|nan|0x[0-9a-f_.]+p[0-9_+-]+)", re.IGNORECASE)
_PREFIXED = re.compile(r"0[xX](_?[0-9a-fA-F])+|0[bB](_?[01])+|0[oO](_?[0-7])+|0(_?[0-7])*|[1-9](_?[0-9])*")


def _syntax(text: str) -> ValueError:
    return ValueError(f"parsing {Quote(text[:80])}: invalid syntax")


def FormatBool(value: bool) -> str:
    return "true" if value else "false"


def ParseBool(text: str) -> bool:
    if text in ("1", "t", "T", "true", "TRUE", "True", "0", "f", "F", "false", "FALSE", "False"):
        return text[0] in "1tT"
    raise _syntax(text)


def _integer(text: str, base: int) -> int:
    check_digits(len(text) * (1 + (base > 10 or base == 0)))
    digits = text[1:] if text[:1] in ("+", "-") else text
    if base == 0 and _PREFIXED.fullmatch(digits):
        return int(text, 8 if re.match("0[0-7_]", digits) else 0)
    if not 2 <= base <= MAX_BASE or not digits or not digits.isascii():
        raise _syntax(text)
    number = 0
    for char in digits.lower() if base <= 36 else digits:
        if not 0 <= (digit := _DIGITS.find(char)) < base:
            raise _syntax(text)
        number = number * base + digit
    return -number if text[0] == "-" else number


def Atoi(text: str) -> int:
    return _integer(text, 10)


def ParseInt(text: str, base: int, bits: int) -> int:
    number = _integer(text, base)
    if bits and (~number if number < 0 else number).bit_length() >= bits:
        raise ValueError("value out of range")
    return number


def ParseUint(text: str, base: int, bits: int) -> int:
    number = _integer(text, base)
    if text[0] == "-" or (bits and number.bit_length() > bits):
        raise ValueError("value out of range")
    return number


def FormatInt(number: int, base: int) -> str:
    if not 2 <= base <= MAX_BASE:
        raise ValueError(f"the base must be from 2 to {MAX_BASE}")
    rest, digits = abs(number), []
    while rest:
        rest, digit = divmod(rest, base)
        digits.append(_DIGITS[digit])
    return "-" * (number < 0) + ("".join(reversed(digits)) or "0")


FormatUint = FormatInt


def _single(number: float) -> float:
    return struct.unpack("<f", struct.pack("<f", number))[0]


def ParseFloat(text: str, bits: int) -> Decimal:
    if not _FLOAT.fullmatch(text):
        if _OTHER_GO_FLOAT.fullmatch(text) or _FLOAT.fullmatch(text.replace("_", "")):
            raise unsupported("infinity, NaN, or a float in hexadecimal or with underscores")
        raise _syntax(text)
    if math.isinf(float(text)):
        raise ValueError("the number does not fit in a 64-bit float")
    return from_float(_single(float(text)) if bits == 32 else float(text))


def ParseNumber(text: str) -> Number:
    digits = text[1:] if text[:1] in ("+", "-") else text
    if re.fullmatch(r"[0-9.][0-9A-Za-z_.+-]*", digits) and (literal := parse_literal(digits)):
        return negate(literal.value) if text[0] == "-" else literal.value
    raise _syntax(text)


def FormatFloat(number: Number, form: int | str, precision: int, bits: int) -> str:
    letter = chr(form) if isinstance(form, int) and 0 <= form < 256 else form
    if letter not in ("e", "E", "f", "g", "G"):
        raise unsupported("a format other than e, E, f, g and G")
    if bits not in (32, 64):
        raise ValueError("the size must be 32 or 64")
    return float_text(to_float(number), str(letter), precision, bits)


def float_text(value: float, letter: str, precision: int, bits: int = 64) -> str:
    """A negative precision gives the fewest digits that read back as the same float."""
    check_digits(precision)
    value = _single(value) if bits == 32 else value
    if precision >= 0:
        return f"{value:.{precision}{letter}}"
    texts = (f"{value:.{places}e}" for places in range(9))
    shortest = next(text for text in texts if _single(float(text)) == value) if bits == 32 else repr(value)
    exact = Decimal(shortest).normalize()
    if letter == "f" or (letter in "gG" and -4 <= exact.adjusted() < 6):
        return f"{exact:f}"
    mantissa, _, exponent = f"{exact:e}".partition("e")
    return f"{mantissa}{'E' if letter.isupper() else 'e'}{int(exponent):+03}"


def _char(code: int) -> str:
    if not -(2**31) <= code < 2**31:
        raise ValueError("the number is not a rune")
    return chr(code) if 0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _is_graphic(char: str) -> bool:
    return char.isprintable() or unicodedata.category(char) == "Zs"


def _is_plain(char: str) -> bool:
    return " " <= char <= "~"


def IsPrint(code: int) -> bool:
    return ord(_char(code)) == code and chr(code).isprintable()


def IsGraphic(code: int) -> bool:
    return ord(_char(code)) == code and _is_graphic(chr(code))


def _quoted(text: str, mark: str, is_kept: Callable[[str], bool]) -> str:
    def escaped(char: str) -> str:
        if char == mark or char in _ESCAPES:
            return "\\" + _ESCAPES.get(char, char)
        if is_kept(char):
            return char
        code = ord(char)
        return f"\\x{code:02x}" if code < 128 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"

    return mark + "".join(map(escaped, text)) + mark


def Quote(text: str) -> str:
    return _quoted(text, '"', str.isprintable)


def QuoteToASCII(text: str) -> str:
    return _quoted(text, '"', _is_plain)


def QuoteToGraphic(text: str) -> str:
    return _quoted(text, '"', _is_graphic)


def QuoteRune(code: int) -> str:
    return _quoted(_char(code), "'", str.isprintable)


def QuoteRuneToASCII(code: int) -> str:
    return _quoted(_char(code), "'", _is_plain)


def QuoteRuneToGraphic(code: int) -> str:
    return _quoted(_char(code), "'", _is_graphic)


def Unquote(text: str) -> str:
    """The text is a CUE literal, not a Go one."""
    if re.fullmatch(r"""#*["'].*["']#*""", text, re.S) and (literal := parse_literal(text)):
        return as_string(literal.value)
    raise _syntax(text)
