"""Expressions as CUE text, for showing a value that cannot be worked out yet."""

import re

from .calls import Function
from .format import atom_text, constraint_text, label_text
from .scalars import Constraint
from .syntax import (
    Aliased,
    Atom,
    Binary,
    Bottom,
    Call,
    Conjunction,
    Disjunction,
    Expr,
    Index,
    Interpolation,
    KeyReference,
    ListLit,
    PackageReference,
    Reference,
    Selector,
    Slice,
    StructLit,
    Unary,
)
from .vertex import Native, Traced

_NAME = re.compile(r"[\w$#]+")


def expression_text(expr: Expr) -> str:
    """Structs and comprehensions are cut short."""
    match expr:
        case Atom():
            return atom_text(expr.value)
        case Constraint():
            return constraint_text(expr.kinds, expr.checks)
        case Reference() | KeyReference() | PackageReference():
            name = _NAME.match(expr.pos.source.text, expr.pos.offset)
            return name[0] if name else "_"
        case Selector():
            return f"{_operand(expr.base)}.{label_text(expr.label)}"
        case Index():
            return f"{_operand(expr.base)}[{expression_text(expr.index)}]"
        case Slice():
            low, high = (expression_text(end) if end else "" for end in (expr.low, expr.high))
            return f"{_operand(expr.base)}[{low}:{high}]"
        case Interpolation():
            quote = "'" if expr.is_bytes else '"'
            parts = [
                f"\\({expression_text(p)})" if isinstance(p, Expr) else atom_text(p)[1:-1] for p in expr.parts
            ]
            return quote + "".join(parts) + quote
        case Unary():
            return expr.operator + _operand(expr.operand)
        case Binary():
            return f"{_operand(expr.left)} {expr.operator} {_operand(expr.right)}"
        case Conjunction():
            return " & ".join(dict.fromkeys(filter(lambda text: text != "_", map(_term, expr.terms)))) or "_"
        case Disjunction():
            return " | ".join("*" * d + _term(o) for o, d in zip(expr.options, expr.defaults, strict=True))
        case Call():
            return f"{expression_text(expr.function)}({', '.join(map(expression_text, expr.arguments))})"
        case Function():
            return expr.builtin.name
        case ListLit() if not expr.has_comprehension:
            tail = [f"...{_operand(expr.tail)}".removesuffix("_")] if expr.tail else []
            return f"[{', '.join([*map(expression_text, expr.elements), *tail])}]"
        case ListLit():
            return "[...]"
        case StructLit() | Native():
            return "{...}"
        case Aliased() | Traced():
            return expression_text(expr.value)
        case Bottom():
            return "_|_"
        case _:
            return "_"


def _term(expr: Expr) -> str:
    text = expression_text(expr)
    return f"({text})" if isinstance(expr, Disjunction) else text


def _operand(expr: Expr) -> str:
    text = expression_text(expr)
    return f"({text})" if isinstance(expr, Binary | Conjunction | Disjunction) else text
