"""Expressions that can refer to nothing and call nothing."""

from ..errors import error_at
from ..expressions.evaluator import value_of
from ..expressions.scope import Host, Scope
from ..files import ProjectFiles
from ..syntax.references import Uses
from ..syntax.tree import Attribute, Expression, Literal
from ..values.conversion import convert
from ..values.types import BOOL, STRING, Type
from ..values.value import Misfit, Value


def constant(expression: Expression, *, hides_literals: bool = False) -> Value:
    if isinstance(expression, Literal):
        return expression.value
    uses = Uses().add(expression)
    for used in [*uses.calls, *(reference for reference, _ in uses.references)]:
        hint = "Write the value itself. If it is text, put it in quotes."
        raise error_at(
            used.pos, "no function or reference is allowed here", hint, hides_literals=hides_literals
        )
    return value_of(expression, Scope(Host(ProjectFiles.of({}), {})), hides_literals=hides_literals)


def _setting(attribute: Attribute, type: Type) -> Value:
    try:
        value = convert(constant(attribute.constant()), type)
        if value.is_null:
            raise Misfit("it must not be null")
    except Misfit as misfit:
        raise error_at(attribute.pos, f"invalid {attribute.name}: {misfit.what}") from None
    return value


def flag(attribute: Attribute | None, default: bool = False) -> bool:
    return default if attribute is None else _setting(attribute, BOOL).data


def text(attribute: Attribute | None) -> str:
    return "" if attribute is None else _setting(attribute, STRING).data
