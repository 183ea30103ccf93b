"""Validations, preconditions, postconditions and assertions."""

from collections.abc import Iterable, Iterator

from ....domain.errors import InvalidSpec
from ..config.blocks import Condition
from ..errors import error_at
from ..expressions.evaluator import value_of
from ..expressions.scope import Scope
from ..syntax.tree import Expression
from ..values.conversion import convert
from ..values.types import BOOL, STRING, Type
from ..values.value import Misfit, Value


def present_as(type: Type, written: Expression, scope: Scope, name: str) -> Value:
    try:
        value = convert(value_of(written, scope), type)
        if value.is_null:
            raise Misfit("it must not be null")
    except Misfit as misfit:
        raise error_at(written.pos, f"invalid {name}: {misfit.what}") from None
    return value


def failures(conditions: Iterable[Condition], scope: Scope, subject: str) -> Iterator[InvalidSpec]:
    """One that is still unknown has not failed."""
    for each in conditions:
        if present_as(BOOL, each.condition, scope, "condition").data is not False:
            continue
        message = present_as(STRING, each.message, scope, "error_message")
        said = message.data.strip() if message.known else "its message is known only after apply"
        if message.marks:
            said = "its message holds a sensitive or ephemeral value, so it is not shown"
        yield error_at(each.condition.pos, f"{subject}: {each.kind} failed: {said}")


def enforce(conditions: Iterable[Condition], scope: Scope, subject: str) -> None:
    for failure in failures(conditions, scope, subject):
        raise failure
