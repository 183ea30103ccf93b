"""A variable's `type`, with the defaults of its optional attributes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

from ..errors import error_at, near
from ..syntax.tree import Call, Expression, Literal, ObjectConstructor, Reference, TupleConstructor
from ..values.conversion import convert, unified
from ..values.refinements import is_never_null, not_null
from ..values.sets import set_of
from ..values.types import (
    BOOL,
    COLLECTIONS,
    DYNAMIC,
    ITERABLE,
    KEYED,
    NUMBER,
    STRING,
    Type,
    collection_type,
    object_type,
    tuple_type,
)
from ..values.value import Misfit, Value, list_of, map_of, object_of, tuple_of
from .constants import constant

_NAMED = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": DYNAMIC}
_FORMS = "Write string, number, bool, any, list(T), set(T), map(T), tuple([T]) or object({name = T})."


@dataclass(frozen=True, slots=True)
class TypeConstraint:
    type: Type
    defaults: Mapping[str, Value] = field(default_factory=dict)  # of an object's attributes
    # The parts that have defaults within them. None stands for each element of a collection.
    inner: "Mapping[str | int | None, TypeConstraint]" = field(default_factory=dict)

    def apply(self, value: Value) -> Value:
        """Raises `Misfit`."""
        return convert(self._with_defaults(value), self.type)

    def _with_defaults(self, value: Value) -> Value:
        if not (self.defaults or self.inner) or not value.depth or value.kind not in ITERABLE:
            return value
        if value.kind not in KEYED:
            elements = [self._part(at, each) for at, each in enumerate(value.data)]
            return _like(value, dict(enumerate(elements)))
        parts = {name: self._part(name, each) for name, each in value.data.items()}
        for name, default in self.defaults.items():
            if name not in parts or parts[name].is_null:
                parts[name] = self._part(name, default)
            elif is_never_null(default):
                parts[name] = not_null(parts[name])
        return _like(value, parts)

    def _part(self, step: str | int, value: Value) -> Value:
        inner = self.inner.get(None if self.type.kind in COLLECTIONS else step)
        return value if inner is None else inner._with_defaults(value)


ANY: Final = TypeConstraint(DYNAMIC)


def _like(original: Value, parts: dict) -> Value:
    """A collection again if its new parts allow it."""
    if original.kind in COLLECTIONS:
        try:
            same = unified(list(parts.values()))
            if original.kind == "map":
                return map_of(dict(zip(parts, same, strict=True)), original.type.element).marked(
                    original.marks
                )
            return (set_of if original.kind == "set" else list_of)(same, original.type.element).marked(
                original.marks
            )
        except Misfit:
            pass
    return (object_of(parts) if original.kind in KEYED else tuple_of(list(parts.values()))).marked(
        original.marks
    )


def type_constraint(written: Expression) -> TypeConstraint:
    """A bare `list` or `map` is of any type, though only as the whole constraint."""
    if isinstance(written, Reference) and written.name in ("list", "map") and not written.steps:
        return TypeConstraint(collection_type(written.name, DYNAMIC))
    return _constraint(written)


def _constraint(written: Expression) -> TypeConstraint:
    match written:
        case Reference(name=name, steps=[]) if name in _NAMED:
            return TypeConstraint(_NAMED[name])
        case Call(name="list" | "set" | "map" as kind, arguments=[only]):
            element = _constraint(only)
            return TypeConstraint(collection_type(kind, element.type), {}, _with_any_default({None: element}))
        case Call(name="tuple", arguments=[TupleConstructor(elements=elements)]):
            members = [_constraint(each) for each in elements]
            return TypeConstraint(
                tuple_type([each.type for each in members]), {}, _with_any_default(dict(enumerate(members)))
            )
        case Call(name="object", arguments=[ObjectConstructor(items=items)]):
            return _object(items)
        case Call(name="optional"):
            raise error_at(
                written.pos, "optional(TYPE) or optional(TYPE, DEFAULT) is only for an object's attribute"
            )
        case Reference(name=name) | Call(name=name) if name not in (*_NAMED, *ITERABLE):
            raise error_at(written.pos, f"{name} is not a type", near(name, (*_NAMED, *ITERABLE), _FORMS))
        case _:
            raise error_at(
                written.pos,
                "this is not a type",
                "Remove the quotes." if isinstance(written, Literal) else _FORMS,
            )


def _object(items: list[tuple[Expression, Expression]]) -> TypeConstraint:
    members, optional, defaults = {}, set(), {}
    for key, written in items:
        if not (isinstance(key, Literal) and key.value.kind == "string"):
            raise error_at(key.pos, "an attribute's name is required here")
        name, default = key.value.data, None
        if name in members:
            raise error_at(key.pos, f"the attribute {name} is declared twice", "Keep one of the two.")
        if isinstance(written, Call) and written.name == "optional" and len(written.arguments) in (1, 2):
            optional.add(name)
            written, default = [*written.arguments, None][:2]
            assert written is not None
        members[name] = _constraint(written)
        if default is not None:
            try:
                defaults[name] = convert(constant(default), members[name].type)
            except Misfit as misfit:
                raise error_at(default.pos, f"invalid default for {name}: {misfit.what}") from None
    type = object_type({name: each.type for name, each in members.items()}, frozenset(optional))
    return TypeConstraint(type, defaults, _with_any_default(members))


def _with_any_default(members: Mapping) -> dict[str | int | None, TypeConstraint]:
    return {step: each for step, each in members.items() if each.defaults or each.inner}
