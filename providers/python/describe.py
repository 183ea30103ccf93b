"""An author's pydantic models as a schema."""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ...domain.errors import ProviderError
from ...domain.values.schema import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    Attribute,
    Block,
    Nested,
    Nesting,
    Type,
    TypeSchema,
)
from ...domain.values.shapes import implied_type
from .base_classes import Mark, Names, Needs, Resource, implements

_SCALARS: dict[Any, Type] = {
    str: STRING,
    bool: BOOL,
    int: NUMBER,
    float: NUMBER,
    Decimal: NUMBER,
    Any: DYNAMIC,
}
_COLLECTIONS: dict[Any, Literal["list", "set", "map"]] = {
    list: "list",
    Sequence: "list",
    set: "set",
    frozenset: "set",
    dict: "map",
    Mapping: "map",
}


def marks_of(field: FieldInfo) -> list[Any]:
    """A mark anywhere in the type, as in `list[Sensitive[str]] | None`, is the whole field's."""
    annotated = (part for part in parts_of(field.annotation) if get_origin(part) is Annotated)
    return [*field.metadata, *(mark for part in annotated for mark in get_args(part)[1:])]


@lru_cache(maxsize=1024)
def block_of(model: type[BaseModel], within: tuple[type, ...] = ()) -> Block:
    if model in within:
        raise unfit(model.__name__, "it holds itself")
    attributes = {
        name: _attribute(f"{model.__name__}.{name}", field, (*within, model))
        for name, field in model.model_fields.items()
    }
    return Block(attributes, description=vars(model).get("__doc__") or "")


def type_schema(resource: type[Resource]) -> TypeSchema:
    for method in ("read",) if resource.adopt_only else ("read", "create", "delete"):
        if not implements(resource, method):
            raise unfit(resource.__name__, f"it has no `{method}` method")
    listing = block_of(resource.Scope) if resource.Scope else Block()
    return TypeSchema(
        block_of(resource),
        listing=listing if implements(resource, "list_ids") else None,
        adopt_only=resource.adopt_only,
        heeds_dependencies=implements(resource, "decide"),
        needs=tuple(
            (name, mark.type, mark.key)
            for name, field in resource.model_fields.items()
            for mark in marks_of(field)
            if isinstance(mark, Needs)
        ),
    )


def _attribute(place: str, field: FieldInfo, within: tuple[type, ...]) -> Attribute:
    marks, shape = marks_of(field), _shape(place, field.annotation, within)
    computed, required = Mark.COMPUTED in marks, field.is_required()
    if computed and (required or len(within) > 1):
        raise unfit(place, "a computed field must be at the top level, with the default None")
    if len(within) > 1 and any(mark is Mark.IMMUTABLE or isinstance(mark, Needs) for mark in marks):
        raise unfit(place, "only a field at the top level can be Immutable, or have Needs")
    # A union of models is one dynamic value, with no attributes of its own to mark.
    hides_a_secret = not isinstance(shape, Nested) and _has_sensitive_model(field.annotation, set())
    has_default = not required and field.get_default(call_default_factory=True) is not None
    remarks = [field.description or ""]
    remarks += ["Immutable: a change replaces it."] * (Mark.IMMUTABLE in marks and not computed)
    remarks += [f"Needs a {mark.type}, which comes first." for mark in marks if isinstance(mark, Needs)]
    remarks += [f"Names a {mark.type}, in no order." for mark in marks if isinstance(mark, Names)]
    return Attribute(
        implied_type(shape) if isinstance(shape, Nested) else shape,
        shape if isinstance(shape, Nested) else None,
        required=required,
        optional=not (required or computed),
        computed=computed or has_default,
        sensitive=Mark.SENSITIVE in marks or hides_a_secret,
        description=" ".join(filter(None, remarks)),
    )


def _shape(place: str, annotation: Any, within: tuple[type, ...]) -> Type | Nested:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _shape(place, arguments[0], within)
    if origin in (Union, UnionType):
        others = [each for each in arguments if each is not NoneType]
        return _shape(place, others[0], within) if len(others) == 1 else DYNAMIC
    if origin is Literal:
        return _SCALARS.get(type(arguments[0]), DYNAMIC)
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if kind := _COLLECTIONS.get(origin or annotation):
        element = _shape(place, arguments[-1], within) if arguments else DYNAMIC
        if isinstance(element, Nested) and element.nesting == "single":
            nesting: Nesting = kind
            return Nested(nesting, element.block)
        if isinstance(element, Nested):
            raise unfit(place, "a model may be within one collection, not two")
        return DYNAMIC if element is DYNAMIC else Type(kind, element)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return Nested("single", block_of(annotation, within))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return _SCALARS.get(type(next(iter(annotation)).value), DYNAMIC)
    raise unfit(place, f"{annotation} is not a type that a spec can write")


def parts_of(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in get_args(annotation):
        yield from parts_of(argument)


def _has_sensitive_model(annotation: Any, seen: set[type]) -> bool:
    for part in parts_of(annotation):
        if isinstance(part, type) and issubclass(part, BaseModel) and part not in seen:
            seen.add(part)
            for field in part.model_fields.values():
                if Mark.SENSITIVE in marks_of(field) or _has_sensitive_model(field.annotation, seen):
                    return True
    return False


def unfit(place: str, why: str) -> ProviderError:
    return ProviderError(f"{place} cannot be a schema: {why}", hint="See docs/python-providers.md.")
