"""Operators on atoms."""

import decimal
import re
from decimal import Decimal
from typing import Any

from . import limits
from .errors import Failure, Text, fatal
from .kinds import ATOM_KINDS, BOOL, NUMBER, TEXT, type_name
from .scalars import ORDERINGS, matches
from .source import Pos

ARITHMETIC = decimal.Context(prec=34, rounding=decimal.ROUND_HALF_UP, Emax=100_000, Emin=-100_000)
_EXACT_BELOW = 10**34
_OPERATIONS = {"+": ARITHMETIC.add, "-": ARITHMETIC.subtract, "*": ARITHMETIC.multiply}


def result_kinds(symbol: str) -> int:
    return NUMBER | TEXT if symbol in "+*" else NUMBER if symbol in "-/" else BOOL


def apply(pos: Pos, symbol: str, left: Any, right: Any) -> Any:
    """Any binary operator but `==` and `!=`, which take structs and lists too."""
    first, second = ATOM_KINDS.get(type(left), 0), ATOM_KINDS.get(type(right), 0)
    if first & NUMBER and second & NUMBER:
        if symbol in ORDERINGS:
            return ORDERINGS[symbol](left, right)
        if symbol in ("+", "-", "*", "/"):
            return _arithmetic(pos, symbol, left, right)
    elif first & TEXT and second & TEXT:
        if symbol in ("=~", "!~"):
            return matches(right, left, pos) == (symbol == "=~")
        if first == second and symbol == "+":
            check_length(pos, len(left) + len(right))
            return left + right
        if first == second and symbol in ORDERINGS:
            return ORDERINGS[symbol](left, right)
    elif first == second == BOOL and symbol in ("&&", "||"):
        return (left and right) if symbol == "&&" else (left or right)
    elif symbol == "*" and (first | second) & TEXT and int in (type(left), type(right)):
        text, count = (left, right) if first & TEXT else (right, left)
        if count < 0:
            raise fatal(pos, "cannot repeat a string {} times", count)
        check_length(pos, max(len(text), 1) * count)
        return text * count
    raise _invalid(pos, symbol, left, right)


def check_length(pos: Pos, length: int) -> None:
    if length > limits.TEXT_LENGTH:
        raise limits.exceeded(pos, "characters in a string", limits.TEXT_LENGTH)


def _invalid(pos: Pos, symbol: str, left: Any, right: Any) -> Failure:
    names = [Text(type_name(side)) for side in (left, right)]
    failure = fatal(
        pos, f"invalid operands {{}} and {{}} to '{symbol}' (type {{}} and {{}})", left, right, *names
    )
    if "list" in names and symbol in "+*":
        failure.hint = "Use list.Concat to join lists, and list.Repeat to repeat one."
    elif "string" in names and symbol == "+":
        failure.hint = 'Put a value into a string with "\\(value)".'
    return failure


def _arithmetic(pos: Pos, symbol: str, left: int | Decimal, right: int | Decimal) -> int | Decimal:
    try:
        if symbol == "/":
            if not right:
                raise fatal(pos, "division by zero")
            return _as_quotient(ARITHMETIC.divide(left, right))
        if type(left) is not int or type(right) is not int:
            return _OPERATIONS[symbol](left, right)
        exact = left + right if symbol == "+" else left - right if symbol == "-" else left * right
        if -_EXACT_BELOW < exact < _EXACT_BELOW:
            return exact
        rounded = ARITHMETIC.create_decimal(exact)
        if rounded.adjusted() >= limits.DIGITS:
            raise limits.exceeded(pos, "digits in a number", limits.DIGITS)
        return int(rounded)
    except decimal.DecimalException:
        raise fatal(pos, "the result is out of range") from None


def _as_quotient(number: Decimal) -> Decimal:
    """Without trailing zeros, but for one that shows it to be a float."""
    sign, digits, exponent = number.normalize(ARITHMETIC).as_tuple()
    assert isinstance(exponent, int)
    if exponent >= 0 and len(digits) < ARITHMETIC.prec:
        return Decimal((sign, (*digits, 0), exponent - 1))
    return Decimal((sign, digits, exponent))


def negate(number: int | Decimal) -> int | Decimal:
    if isinstance(number, int):
        return -number
    return number.copy_negate() if number else number.copy_abs()


def as_text(atom: Any) -> str:
    """What an atom gives in an interpolation."""
    if type(atom) is bytes:
        return re.sub("[\udc80-\udcff]+", "\ufffd", atom.decode(errors="surrogateescape"))
    if type(atom) is bool:
        return "true" if atom else "false"
    return str(atom)


def number_text(number: int | Decimal) -> str:
    """A number as CUE source, in which a float never looks like an int."""
    text = str(number).lower()
    return text + ".0" if isinstance(number, Decimal) and re.fullmatch(r"-?\d+", text) else text
