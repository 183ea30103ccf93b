"""The operators, on operands that are of their types already."""

from collections.abc import Callable
from typing import Final

from ..values import numbers
from ..values.equality import equal
from ..values.refinements import SOME_BOOL, number_range, some
from ..values.types import BOOL, DYNAMIC, NUMBER, Type
from ..values.value import Misfit, Value, all_marks, boolean, number

_ARITHMETIC: dict[str, Callable[[numbers.Number, numbers.Number], numbers.Number]] = {
    "+": numbers.add,
    "-": numbers.subtract,
    "*": numbers.multiply,
    "/": numbers.divide,
    "%": numbers.modulo,
}
# The type of the operands, and that of the result.
SIGNATURES: Final[dict[str, tuple[Type, Type]]] = {
    **dict.fromkeys(_ARITHMETIC, (NUMBER, NUMBER)),
    **dict.fromkeys(("<", "<=", ">", ">="), (NUMBER, BOOL)),
    **dict.fromkeys(("==", "!="), (DYNAMIC, BOOL)),
    **dict.fromkeys(("&&", "||", "!"), (BOOL, BOOL)),
}


def answer(flag: bool | None) -> Value:
    return SOME_BOOL if flag is None else boolean(flag)


def binary(operator: str, left: Value, right: Value) -> Value:
    if operator in ("==", "!="):
        is_equal = equal(left, right)
        result = answer(is_equal if is_equal is None or operator == "==" else not is_equal)
        return (
            result.marked(all_marks(left) | all_marks(right)) if left.has_marks or right.has_marks else result
        )
    if left.data is None or right.data is None:
        raise Misfit("an operand is null")
    if operator in ("&&", "||"):
        flag = (left.data and right.data) if operator == "&&" else (left.data or right.data)
        return answer(flag if left.known and right.known else None)
    if operator not in _ARITHMETIC:
        low, high = (left, right) if operator[0] == "<" else (right, left)
        return answer(_is_less(low, high) if len(operator) == 1 else _is_at_most(low, high))
    if not (left.known and right.known):
        return some(NUMBER)
    try:
        return number(_ARITHMETIC[operator](left.data, right.data))
    except numbers.NotANumber:
        raise Misfit("the result is not a number, as 0 / 0 is not") from None


def unary(operator: str, operand: Value) -> Value:
    if operand.data is None:
        raise Misfit("the operand is null")
    if not operand.known:
        return some(operand.type)
    result = boolean(not operand.data) if operator == "!" else number(numbers.negate(operand.data))
    return result.marked(operand.marks)


def _is_less(left: Value, right: Value) -> bool | None:
    (left_low, left_high), (right_low, right_high) = number_range(left), number_range(right)
    if left_high < right_low:
        return True
    return False if left_low > right_high or (left.known and right.known) else None


def _is_at_most(left: Value, right: Value) -> bool | None:
    is_less, is_equal = _is_less(left, right), equal(left, right)
    return True if is_less or is_equal else None if None in (is_less, is_equal) else False
