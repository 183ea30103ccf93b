"""The names that need no import."""

from decimal import Decimal
from typing import Annotated, Any

from .calls import Builtin, Function, Lazy
from .errors import Failure, fatal, incomplete
from .kinds import ANY, BOOL, BYTES, FLOAT, INT, NUMBER, STRING, STRUCT
from .matching import match_if, match_n
from .scalars import TOP, Bound, Constraint
from .source import NOWHERE
from .syntax import REGULAR, REQUIRED, Conjunction, Disjunction, Expr, StructLit
from .vertex import Closed, Link, Vertex


def _len(value: Lazy) -> int:
    ev = value.ev
    found = ev.concrete(value.vertex, value.pos, ANY & ~(NUMBER | BOOL))
    if isinstance(found, str | bytes):
        return len(found.encode() if isinstance(found, str) else found)
    if not isinstance(found, Vertex):
        raise ValueError("the argument must be a string, bytes, a list or a struct")
    if found.kinds == STRUCT and any(arc.presence == REQUIRED for arc in found.arcs.values()):
        return sum(type(label) is str and arc.presence == REGULAR for label, arc in found.arcs.items())
    return len(ev.fields(found, value.pos))


def _close(struct: Annotated[Lazy, STRUCT]) -> Expr:
    is_literal = struct.vertex.anonymous and type(struct.vertex.conjuncts[0][0]) is StructLit
    if not is_literal and not struct.ev.expanded(struct.vertex).kinds & STRUCT:
        raise ValueError("the argument must be a struct")
    return Closed(struct.pos, Link(struct.pos, struct.vertex))


def _and(values: Lazy) -> Expr:
    return Conjunction(values.pos, [TOP, *(Link(values.pos, each.vertex) for each in values.elements())])


def _or(values: Lazy) -> Expr:
    options: list[Expr] = [Link(values.pos, each.vertex) for each in values.elements()]
    if not options:
        raise incomplete(values.pos, "empty list in call to or")
    return Disjunction(values.pos, options, [False] * len(options))


def _error(message: Lazy) -> Expr:
    try:
        text = message.data()
    except Failure as failure:
        if failure.is_unknown:
            raise
        text = "error() was reached, and its message cannot be evaluated"
    raise fatal(message.pos, "").but(detail=str(text), custom=True)


def _divisor(number: int) -> int:
    if not number:
        raise ValueError("division by zero")
    return abs(number)


def _mod(left: int, right: int) -> int:
    return left % _divisor(right)


def _div(left: int, right: int) -> int:
    return (left - _mod(left, right)) // right


def _rem(left: int, right: int) -> int:
    return abs(left) % _divisor(right) * (-1 if left < 0 else 1)


def _quo(left: int, right: int) -> int:
    return (left - _rem(left, right)) // right


def _range(kinds: int, low: int | Decimal, high: int | Decimal | None) -> Constraint:
    upper = () if high is None else (Bound("<=", high, NOWHERE),)
    return Constraint(NOWHERE, kinds, (Bound(">=", low, NOWHERE), *upper))


_FLOAT32 = Decimal("3.40282346638528859811704183484516925440e+38")
_FLOAT64 = Decimal("1.797693134862315708145274237317043567981e+308")
_TYPES = {
    "bool": BOOL,
    "int": INT,
    "float": FLOAT,
    "number": NUMBER,
    "string": STRING,
    "bytes": BYTES,
}
_FUNCTIONS = {
    "len": _len,
    "close": _close,
    "and": _and,
    "or": _or,
    "error": _error,
    "div": _div,
    "mod": _mod,
    "quo": _quo,
    "rem": _rem,
    "matchN": match_n,
    "matchIf": match_if,
}

_NAMES: dict[str, Any] = {
    **{name: Constraint(NOWHERE, kinds) for name, kinds in _TYPES.items()},
    **{f"int{bits}": _range(INT, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64, 128)},
    **{f"uint{bits}": _range(INT, 0, 2**bits - 1) for bits in (8, 16, 32, 64, 128)},
    "uint": _range(INT, 0, None),
    "rune": _range(INT, 0, 0x10FFFF),
    "float32": _range(NUMBER, _FLOAT32.copy_negate(), _FLOAT32),
    "float64": _range(NUMBER, _FLOAT64.copy_negate(), _FLOAT64),
    **{name: Function(NOWHERE, Builtin(name, function)) for name, function in _FUNCTIONS.items()},
}
PREDECLARED = {
    **_NAMES,
    **{f"__{name}": value for name, value in _NAMES.items()},  # which no field can shadow
    "_": TOP,
    "__no_sharing": TOP,  # a switch of cue's own evaluator, which changes no value
}
