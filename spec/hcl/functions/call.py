"""Calling a function: what is the same for all of them."""

from ....domain.errors import InvalidSpec
from ..errors import Refusal, near, unsupported
from ..expressions.scope import Scope
from ..syntax.tree import Call, Expression
from ..values.conversion import convert, mismatch
from ..values.refinements import not_null
from ..values.types import Type, conforms
from ..values.value import DYNAMIC_UNKNOWN, NO_MARKS, Misfit, Value, all_marks, unknown, without_marks
from . import (  # noqa: F401  Importing them declares their functions.
    collections,
    conversions,
    digests,
    encodings,
    filesystem,
    formats,
    lists,
    networks,
    numeric,
    patterns,
    sets,
    texts,
    times,
    yaml,
)
from .signature import FUNCTIONS, Function, Site

NAMES = frozenset({*FUNCTIONS, "try", "can"})
_REPLACED = {"list": "Write tolist([...]).", "map": "Write tomap({...})."}


def refusal_of(call: Call) -> InvalidSpec | None:
    if call.name.startswith("provider::"):
        return unsupported(
            call.pos, f"the provider function {call.name}", "Use a data source or a built-in function."
        )
    if call.name.removeprefix("core::") == "bcrypt":
        hint = "Its result differs at every call. Use the bcrypt_hash of a random_password."
        return unsupported(call.pos, "the function bcrypt", hint)
    return None


def function_for(call: Call, name: str, count: int, scope: Scope) -> Function | None:
    """None after an error."""
    function = FUNCTIONS.get(name)
    if function is None:
        if refusal := refusal_of(call):
            raise refusal
        scope.fail(
            call.pos,
            f"there is no function named {call.name}",
            lambda: _REPLACED.get(name) or near(name, NAMES),
        )
        return None
    wanted = len(function.parameters)
    if count < wanted or (count > wanted and function.rest is None):
        amount = f"{'at least ' if function.rest else ''}{wanted} argument{'s' * (wanted != 1)}"
        names = ", ".join(function.names[: wanted + bool(function.rest)]) + "..." * bool(function.rest)
        scope.fail(call.pos, f"{name} takes {amount}, not {count}", f"Write {name}({names}).")
        return None
    return function


def result_of(
    function: Function, call: Call, written: list[Expression], given: list[Value], scope: Scope
) -> Value:
    arguments, marks, is_known, is_typed, size = [], NO_MARKS, True, True, 0
    for at, value in enumerate(given):
        parameter = function.parameters[at] if at < len(function.parameters) else function.rest
        assert parameter is not None
        try:
            value = convert(value, parameter.type)
            if not (value.known or conforms(value.type, parameter.type)) and is_typed:
                raise mismatch(value.type, parameter.type)  # a set of unknown length keeps its elements' type
            if value.data is None and not parameter.null and is_typed:
                raise Misfit("it must not be null")
        except Misfit as misfit:
            name = function.names[min(at, len(function.parameters))]
            if given[at].has_marks:
                misfit.path = ()
            return scope.misfit(written[at].pos, f"invalid argument `{name}` of {function.name}", misfit)
        if value.has_marks and not parameter.marked:
            marks, value = marks | all_marks(value), without_marks(value)
        is_known = is_known and (value.known or parameter.unknown)
        is_typed = is_typed and (value.kind != "dynamic" or parameter.untyped)
        size += value.size
        arguments.append(value)
    if not is_typed:
        return DYNAMIC_UNKNOWN.marked(marks)
    try:
        if is_known:
            site = [Site(call, scope, any(each.has_marks for each in given))] if function.takes_site else []
            result = function.body(*site, *arguments)
        else:
            result = unknown(
                function.returns if isinstance(function.returns, Type) else function.returns(*arguments)
            )
        if result.data is None and function.is_never_null:
            raise Misfit("it has no result")
    except Misfit as misfit:
        misfit.path = () if any(each.has_marks for each in given) else misfit.path
        return scope.misfit(call.pos, f"{function.name} failed", misfit)
    except Refusal as refusal:
        raise unsupported(call.pos, f"{function.name} with {refusal.construct}", refusal.hint) from None
    if function.reads_all:
        scope.host.spend(4 * (size + result.size))
    return (not_null(result) if function.is_never_null else result).marked(marks)
