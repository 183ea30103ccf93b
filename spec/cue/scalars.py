"""Types and bounds: the values that are neither atoms nor composite."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from . import limits
from .errors import BeyondDeed, Text, error_at, fatal
from .kinds import ANY, ATOM_KINDS, INT, NULL, NUMBER, STRING, TEXT, kind_name
from .source import NOWHERE, Pos
from .syntax import Atom, Disjunction, Expr

if TYPE_CHECKING:
    from .calls import Validator

ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(slots=True, eq=False)
class Bound:
    operator: str
    limit: Any
    pos: Pos
    opens: ClassVar[bool] = False

    def admits(self, atom: Any) -> bool:
        if self.operator == "!=":
            return not equal_atoms(atom, self.limit)
        if self.operator == "==":
            return equal_atoms(atom, self.limit)
        if self.operator in ORDERINGS:
            return ORDERINGS[self.operator](atom, self.limit)
        return matches(self.limit, atom, self.pos) == (self.operator == "=~")


@dataclass(slots=True, eq=False)
class Constraint(Expr):
    """Any value of these kinds that passes these checks."""

    kinds: int
    checks: "tuple[Bound | Validator, ...]" = ()


TOP = Constraint(NOWHERE, ANY)


def is_top(expr: Expr) -> bool:
    return type(expr) is Constraint and expr.kinds == ANY and not expr.checks


def equal_atoms(left: Any, right: Any) -> bool:
    return left == right and (type(left) is bool) == (type(right) is bool)


def bound(pos: Pos, symbol: str, limit: Any) -> Constraint:
    kinds = ATOM_KINDS[type(limit)]
    if kinds & NUMBER:
        kinds = NUMBER
    if symbol == "!=":
        kinds = ANY & ~NULL if limit is None else kinds
    elif symbol != "==" and not kinds & (NUMBER | TEXT if symbol in ORDERINGS else TEXT):
        raise fatal(pos, f"invalid value {{}} (type {kind_name(kinds)}) for the bound {symbol}", limit)
    return Constraint(pos, kinds, (Bound(symbol, limit, pos),))


@lru_cache(maxsize=1024)
def regular_expression(pattern: str | bytes) -> Any:
    """The pattern compiled by RE2, as Go reads it. Raises `ValueError` for a bad one."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None
    if compiled.groups > limits.REGEXP_GROUPS:
        raise BeyondDeed(f"the regular expression passes the limit of {limits.REGEXP_GROUPS:,} groups")
    return compiled


def matches(pattern: str | bytes, text: str | bytes, pos: Pos) -> bool:
    if type(pattern) is not type(text):
        pattern, text = (part.encode() if isinstance(part, str) else part for part in (pattern, text))
    try:
        return regular_expression(pattern).search(text) is not None
    except BeyondDeed as error:
        raise error_at(pos, str(error), "Write a group that captures nothing as (?:…).") from None
    except ValueError as error:
        failure = fatal(pos, "invalid regular expression {}", pattern)
        failure.detail = str(error)
        raise failure from None


def simplified(kinds: int, checks: "Sequence[Bound | Validator]") -> "list[Bound | Validator]":
    """The checks without those that others imply. Raises where no value can pass them all."""
    lower = upper = None
    rest: list[Bound | Validator] = []
    for check in checks:
        if not isinstance(check, Bound):
            if not any(check.same_as(other) for other in rest):
                rest.append(check)
        elif check.operator[0] == ">":
            if lower is None or not check.admits(lower.limit):
                lower = check
        elif check.operator[0] == "<":
            if upper is None or not check.admits(upper.limit):
                upper = check
        elif not any(same_check(check, other) for other in rest):
            rest.append(check)
    if lower and upper and _leave_nothing(kinds, lower, upper):
        name = Text("string" if kinds & STRING else "integer" if kinds == INT else "number")
        failure = fatal(lower.pos, "incompatible {} bounds {} and {}", name, upper, lower)
        failure.positions.append(upper.pos)
        raise failure
    ends = [end for end in (lower, upper) if end]
    return ends + [
        check
        for check in rest
        if not isinstance(check, Bound)
        or check.operator != "!="
        or check.limit is None
        or all(end.admits(check.limit) for end in ends)
    ]


def same_check(left: "Bound | Validator", right: "Bound | Validator") -> bool:
    if not isinstance(left, Bound):
        return left.same_as(right)
    return (
        isinstance(right, Bound) and left.operator == right.operator and equal_atoms(left.limit, right.limit)
    )


def same_choice(left: Disjunction, right: Disjunction) -> bool:
    """Of two whose options are all atoms, types and bounds."""
    return left is right or (
        left.defaults == right.defaults and all(map(_same_option, left.options, right.options))
    )


def _same_option(left: Expr, right: Expr) -> bool:
    if type(left) is Atom and type(right) is Atom:
        return type(left.value) is type(right.value) and left.value == right.value
    if type(left) is Constraint and type(right) is Constraint:
        is_alike = left.kinds == right.kinds and len(left.checks) == len(right.checks)
        return is_alike and all(map(same_check, left.checks, right.checks))
    return False


def _leave_nothing(kinds: int, lower: Bound, upper: Bound) -> bool:
    if kinds != INT:
        return not (lower.admits(upper.limit) and upper.admits(lower.limit))
    least = Decimal(lower.limit).to_integral_value("ROUND_FLOOR")
    return not upper.admits(least if lower.admits(least) else int(least) + 1)
