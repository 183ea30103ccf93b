"""Calling builtins. A builtin is a plain Python function; its annotations say what it is given."""

import decimal
import inspect
import typing
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from .errors import BeyondDeed, Failure, Text, error_at, fatal, incomplete, unknown, worst
from .export import equal_data, to_data
from .kinds import ANY, ATOM_KINDS, COMPOSITE, LIST, STRUCT, kind_name, kinds_of
from .operators import check_length
from .scalars import Constraint, equal_atoms
from .source import Pos
from .syntax import Atom, Conjunction, Expr, Label
from .vertex import NO_ATOM, Data, Link, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


class Invalid(ValueError):
    """A validator's verdict of false, with the reason."""


class Incomplete(Exception):
    """A validator's verdict that more fields or elements could yet satisfy it."""


class Lazy:
    """An argument that is evaluated only as far as the builtin asks. It need not be concrete."""

    __slots__ = ("ev", "pos", "vertex")

    def __init__(self, ev: "Evaluator", vertex: Vertex, pos: Pos) -> None:
        self.ev = ev
        self.vertex = vertex
        self.pos = pos

    def data(self) -> Any:
        """The whole value, as atoms, lists and dicts."""
        return to_data(self.ev, self.vertex, self.pos)

    def kinds(self) -> int:
        """The kinds that it may have, defaults taken."""
        vertex = self.ev.default(self.vertex)
        if vertex.failure is not None:
            raise vertex.failure
        return vertex.kinds

    def is_open(self) -> bool:
        """Whether it is a list that ends in `...`."""
        return self.ev.default(self.vertex).tail is not None

    def elements(self) -> "list[Lazy]":
        return list(self._members(LIST).values())

    def fields(self) -> "dict[str, Lazy]":
        return self._members(STRUCT)

    def _members(self, kind: int) -> "dict[Any, Lazy]":
        value = _of_kind(self.ev, self.vertex, self.pos, kind)
        return {label: Lazy(self.ev, arc, self.pos) for label, arc in self.ev.fields(value, self.pos)}

    def select(self, label: Label) -> "Lazy":
        return Lazy(
            self.ev, self.ev.select(self.ev.container(self.vertex, self.pos), label, self.pos), self.pos
        )

    def unify(self, other: Any) -> "Lazy":
        """With another `Lazy`, or with data that may hold some."""
        terms: list[Expr] = [
            Link(self.pos, self.vertex),
            Data(self.pos, _unwrapped(self.ev, other, self.pos)),
        ]
        return Lazy(self.ev, self.ev.anonymous(Conjunction(self.pos, terms)), self.pos)

    def problem(self, *, concrete: bool = False) -> Failure | None:
        """What is wrong with it, if anything. Raises where that hangs on an unknown."""
        doubts: list[Vertex] = []
        if (failure := self.ev.validate(self.vertex, doubts)) is not None:
            return failure
        if doubts:
            raise unknown()
        try:
            if concrete:
                self.data()
        except Failure as failure:
            if failure.is_unknown:
                raise
            return failure
        return None


# Other validators fail with their reason when they are called with all their arguments.
_FALSE_WHEN_CALLED = {
    "list.MinItems",
    "list.MaxItems",
    "list.UniqueItems",
    "list.MatchN",
    "struct.MinFields",
    "struct.MaxFields",
}

Concrete = Annotated[Any, "concrete"]
Convert = Callable[["Evaluator", Vertex, Pos], Any]


class Builtin:
    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name = name
        self.function = function

    @cached_property
    def hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.function, include_extras=True)

    @cached_property
    def parameters(self) -> list[tuple[int, Convert]]:
        return [_converter(self.hints[name]) for name in inspect.signature(self.function).parameters]

    @cached_property
    def required(self) -> int:
        parameters = inspect.signature(self.function).parameters.values()
        return sum(parameter.default is parameter.empty for parameter in parameters)

    @cached_property
    def result_kinds(self) -> int:
        return _converter(self.hints["return"])[0]

    @property
    def validates(self) -> bool:
        return self.hints["return"] is bool and bool(self.parameters)


@dataclass(slots=True, eq=False)
class Function(Expr):
    builtin: Builtin


@dataclass(slots=True, eq=False)
class Validator:
    """A builtin that gives a bool, with all its arguments but the first."""

    builtin: Builtin
    arguments: list[Vertex]
    pos: Pos

    @property
    def opens(self) -> bool:
        """Whether it lifts the closedness of the definition that it stands in."""
        return self.builtin.name in ("matchN", "matchIf")

    def admits(self, ev: "Evaluator", value: Any) -> bool:
        try:
            self.enforce(ev, value, self.pos)
        except Failure as failure:
            if not failure.is_fatal:
                raise
            return False
        return True

    def enforce(self, ev: "Evaluator", value: Any, pos: Pos) -> None:
        reason = ""
        subject = _unchecked(value) if type(value) is Vertex else ev.data(value, pos)
        try:
            if _apply(ev, self.builtin, [subject, *self.arguments], self.pos):
                return
        except ValueError as error:
            reason = str(error)
        except Incomplete as error:
            failure = incomplete(pos, "invalid value {} (does not satisfy {})", value, self)
            raise failure.but(detail=str(error), positions=[pos, self.pos]) from None
        failure = fatal(pos, "invalid value {} (does not satisfy {})", value, self)
        raise failure.but(detail=reason, positions=[pos, self.pos])

    def same_as(self, other: object) -> bool:
        return (
            isinstance(other, Validator)
            and other.builtin is self.builtin
            and all(
                one is two or (one.atom is not NO_ATOM and equal_atoms(one.atom, two.atom))
                for one, two in zip(self.arguments, other.arguments, strict=True)
            )
        )


def _unchecked(vertex: Vertex) -> Vertex:
    """The struct or list without its validators, so that checking it does not check it again."""
    bare = Vertex.__new__(Vertex)
    bare.__dict__.update(vertex.__dict__, checks=(), unchecked=True)
    return bare


def call(ev: "Evaluator", builtin: Builtin, arguments: "list[Atom | Vertex] | None", pos: Pos) -> Any:
    """`arguments` is None for a builtin that is only named, as a validator may be."""
    vertices = [each if isinstance(each, Vertex) else ev.anonymous(each) for each in arguments or ()]
    wanted = len(builtin.parameters)
    if builtin.validates and len(vertices) == builtin.required - 1:
        return _validator(ev, builtin, vertices, pos)
    if arguments is None:
        raise fatal(pos, f"{builtin.name} is a function, not a value").but(hint="Call it.")
    if not builtin.required <= len(vertices) <= wanted:
        amount = "too many" if len(vertices) > wanted else "not enough"
        raise fatal(
            pos, f"{amount} arguments in call to {builtin.name} (have {len(vertices)}, want {wanted})"
        )
    try:
        result = _unwrapped(ev, _apply(ev, builtin, vertices, pos), pos)
    except (ValueError, Incomplete) as error:
        if isinstance(error, Invalid | Incomplete) and builtin.name in _FALSE_WHEN_CALLED:
            return False
        make = incomplete if isinstance(error, Incomplete) else fatal
        raise make(pos, f"error in call to {builtin.name}").but(detail=str(error)) from None
    return Data(pos, result) if isinstance(result, list | dict) else result


def _validator(ev: "Evaluator", builtin: Builtin, arguments: list[Vertex], pos: Pos) -> Constraint:
    kinds = builtin.parameters[0][0]
    for (wanted, convert), argument in zip(builtin.parameters[1:], arguments, strict=False):
        if not wanted & COMPOSITE:
            try:
                convert(ev, argument, pos)
            except Failure as failure:
                if not failure.is_unknown:
                    raise
    return Constraint(pos, kinds, (Validator(builtin, arguments, pos),))


def _apply(ev: "Evaluator", builtin: Builtin, arguments: list[Vertex], pos: Pos) -> Any:
    values = []
    found = None
    for (_, convert), argument in zip(builtin.parameters, arguments, strict=False):
        try:
            values.append(convert(ev, argument, pos))
        except Failure as failure:
            found = worst(found, failure)
    if found is None:
        try:
            return builtin.function(*values)
        except Failure as failure:
            found = failure
        except BeyondDeed as error:
            hint = "Write it another way, or work the value out outside the spec."
            raise error_at(pos, f"error in call to {builtin.name}: {error}", hint) from None
        except (decimal.DecimalException, ArithmeticError):
            raise ValueError("the result is out of range") from None
    if found.is_fatal:
        raise found
    kinds = builtin.result_kinds
    if found.is_unknown:
        for argument in arguments:
            ev.explore(argument)
    passes_on = kinds & COMPOSITE
    raise found.but(kinds=kinds, candidates=tuple(arguments) if passes_on else ())


def _unwrapped(ev: "Evaluator", value: Any, pos: Pos) -> Any:
    """What a builtin made, as the evaluator holds it, and counted against the limits."""
    if isinstance(value, str | bytes):
        check_length(pos, len(value))
        ev.budget.spend_text(len(value), pos)
    elif isinstance(value, Lazy):
        return value.vertex
    elif isinstance(value, list | tuple | dict):
        ev.budget.allow(len(value))
        ev.budget.spend(len(value), pos)
        if isinstance(value, dict):
            return {key: _unwrapped(ev, item, pos) for key, item in value.items()}
        return [_unwrapped(ev, item, pos) for item in value]
    elif isinstance(value, float):
        return Decimal(repr(value))
    return value


def _of_kind(ev: "Evaluator", vertex: Vertex, pos: Pos, kinds: int) -> Any:
    value = ev.concrete(vertex, pos, kinds)
    actual = kinds_of(value)
    if not actual & kinds:
        raise fatal(
            pos, "cannot use {} (type {}) as {}", value, Text(kind_name(actual)), Text(kind_name(kinds))
        )
    return value


def _converter(hint: Any) -> tuple[int, Convert]:
    if hint is Lazy:
        return ANY, Lazy
    if hint == Concrete or hint is Any or (isinstance(hint, type) and issubclass(hint, Expr)):
        return ANY, to_data
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        return parts[1], _converter(parts[0])[1]
    if origin in (list, dict):
        kind, convert_item = LIST if origin is list else STRUCT, _converter(parts[-1])[1]
        return kind, lambda ev, vertex, pos: _each(ev, _of_kind(ev, vertex, pos, kind), pos, convert_item)
    kinds = 0
    for part in parts or (hint,):
        kinds |= ATOM_KINDS.get(part) or _converter(part)[0]
    if kinds & COMPOSITE:
        return kinds, lambda ev, vertex, pos: to_data(ev, ev.data(_of_kind(ev, vertex, pos, kinds)), pos)
    return kinds, lambda ev, vertex, pos: _of_kind(ev, vertex, pos, kinds)


def _each(ev: "Evaluator", vertex: Vertex, pos: Pos, convert: Convert) -> Any:
    items = {}
    found = None
    for label, arc in ev.fields(vertex, pos):
        try:
            items[label] = convert(ev, arc, pos)
        except Failure as failure:
            found = worst(found, failure)
    if found is not None:
        raise found
    return list(items.values()) if vertex.kinds == LIST else items


def _equal(value: Concrete, other: Concrete) -> bool:
    return equal_data(value, other)


def _different(value: Concrete, other: Concrete) -> bool:
    return not equal_data(value, other)


_COMPARISONS = {"==": Builtin("==", _equal), "!=": Builtin("!=", _different)}


def compared_with(ev: "Evaluator", pos: Pos, symbol: str, value: Vertex) -> Constraint:
    """The bound `==x` or `!=x`, where `x` is a struct or list."""
    return Constraint(pos, value.kinds, (Validator(_COMPARISONS[symbol], [value], pos),))
