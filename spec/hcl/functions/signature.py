"""How a function is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, TypeAlias, TypeVar

from ..expressions.scope import Scope
from ..syntax.tree import Call
from ..values.numbers import Number, whole
from ..values.types import DYNAMIC, Type
from ..values.value import Misfit, Value, boolean, number, string, strings


@dataclass(frozen=True, slots=True)
class Parameter:
    """What the function itself can deal with. The call does the rest for it."""

    type: Type = DYNAMIC
    null: bool = False  # otherwise an error
    unknown: bool = False  # otherwise the result is unknown
    untyped: bool = False  # otherwise the result is unknown, and so is its type
    marked: bool = False  # otherwise the result takes the marks of every part


ANYTHING: Final = Parameter(null=True, unknown=True, untyped=True)
MARKED: Final = Parameter(marked=True)

# Where it depends on the arguments, some of which are unknown. Raises `Misfit` for what is wrong already.
ResultType: TypeAlias = Type | Callable[..., Type]


@dataclass(frozen=True, slots=True)
class Function:
    name: str
    parameters: tuple[Parameter, ...]
    rest: Parameter | None
    returns: ResultType
    body: Callable[..., Value]
    names: tuple[str, ...]  # of the parameters
    is_never_null: bool
    takes_site: bool  # the body's first argument is a `Site`
    reads_all: bool  # its time grows with the size of its arguments


FUNCTIONS: Final[dict[str, Function]] = {}
_Body = TypeVar("_Body", bound=Callable[..., Any])
_WRAPPERS: dict[str, Callable[[Any], Value]] = {
    "string": string,
    "number": number,
    "bool": boolean,
    "list": strings,
}


def function(
    *parameters: Type | Parameter,
    returns: ResultType,
    rest: Type | Parameter | None = None,
    name: str = "",
    plain: bool = False,
    is_never_null: bool = True,
    takes_site: bool = False,
    reads_all: bool = True,
) -> Callable[[_Body], _Body]:
    """With `plain`, the body takes and gives Python's own values."""

    def declare(body: _Body) -> _Body:
        def with_plain_values(*arguments: Any) -> Value:
            assert isinstance(returns, Type)
            site, given = arguments[:takes_site], arguments[takes_site:]
            return _WRAPPERS[returns.kind](body(*site, *[each.data for each in given]))

        declared = Function(
            name or body.__name__.rstrip("_"),
            tuple(map(_parameter, parameters)),
            rest and _parameter(rest),
            returns,
            with_plain_values if plain else body,
            body.__code__.co_varnames[takes_site:],
            is_never_null,
            takes_site,
            reads_all,
        )
        FUNCTIONS[declared.name] = declared
        return body

    return declare


def _parameter(written: Type | Parameter) -> Parameter:
    return written if isinstance(written, Parameter) else Parameter(written)


def integer(amount: Number, name: str) -> int:
    found = whole(amount)
    if found is None or not -(2**63) <= found < 2**63:
        raise Misfit(f"{name} must be a whole number that fits in 64 bits")
    return found


@dataclass(frozen=True, slots=True)
class Site:
    """Where a function is called."""

    call: Call
    scope: Scope
    has_marks: bool  # some argument had, though the body may not see them
