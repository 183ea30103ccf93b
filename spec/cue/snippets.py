"""CUE that is part of deed itself."""

from .compiler import Compiler
from .parser import parse_expression
from .source import Source
from .syntax import Expr


def snippet(text: str) -> Expr:
    """An expression that names nothing outside itself."""
    return Compiler({}, {}).free_expression(parse_expression(Source("", text, generated=True)))
