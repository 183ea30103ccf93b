"""Loading a Python provider, and its pydantic models as a schema."""

import pkgutil
import re
import sys
import traceback
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ...domain.errors import ProviderError
from ...domain.schema import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    Attribute,
    Block,
    Family,
    FunctionSchema,
    Nested,
    Nesting,
    Type,
    TypeSchema,
)
from ...domain.shapes import implied_type
from ..install import Installed
from .authoring import Mark, Names, Needs, Provider, Resource, implements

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


class PythonSchema:
    """A `ProviderSchema`, and the classes behind it."""

    def __init__(self, installed: Installed) -> None:
        self.source, self.version = installed.source, installed.version
        self.provider = _load(installed)
        prefix = self.source.rpartition("/")[2].replace("-", "_")
        self.resources = {
            each.type_name or f"{prefix}_{_snake_case(each.__name__)}": each
            for each in self.provider.resources
        }
        self._configuration = block_of(self.provider)
        self._types = {name: _type_schema(each) for name, each in self.resources.items()}

    def configuration(self) -> Block:
        return self._configuration

    def names(self, family: Family) -> Collection[str]:
        return self._types.keys() if family is Family.RESOURCE else ()

    def of_type(self, family: Family, name: str) -> TypeSchema:
        if family is not Family.RESOURCE:
            raise KeyError(name)
        return self._types[name]

    def function(self, name: str) -> FunctionSchema:
        raise KeyError(name)


def marks_of(field: FieldInfo) -> list[Any]:
    """`Sensitive[str] | None` marks the field as `Sensitive[str | None]` does."""
    marks = list(field.metadata)
    for part in get_args(field.annotation):
        if get_origin(part) is Annotated:
            marks += get_args(part)[1:]
    return marks


@lru_cache(maxsize=1024)
def block_of(model: type[BaseModel], within: tuple[type, ...] = ()) -> Block:
    if model in within:
        raise _unfit(model.__name__, "it holds itself")
    attributes = {
        name: _attribute(f"{model.__name__}.{name}", field, (*within, model))
        for name, field in model.model_fields.items()
    }
    return Block(attributes, description=vars(model).get("__doc__") or "")


def failure_of(error: Exception) -> str:
    """What went wrong in an author's code, and on which line."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{'' if isinstance(error, SyntaxError) else place}"


def _load(installed: Installed) -> type[Provider]:
    try:
        if installed.reference:
            candidates = [pkgutil.resolve_name(installed.reference)]
        else:
            # Compiled here and not imported, which would leave a cache in the project.
            path = installed.executable
            module = ModuleType(f"_deed_provider_{_snake_case(installed.source)}")
            module.__file__, sys.modules[module.__name__] = str(path), module
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
            candidates = list(vars(module).values())
    except Exception as error:
        raise ProviderError(
            f"provider {installed.source} does not load: {failure_of(error)}", hint="Mend its Python."
        ) from None
    found = {each for each in candidates if isinstance(each, type) and issubclass(each, Provider)}
    found -= {Provider, *(base for each in found for base in each.__mro__[1:])}
    if len(found) != 1:
        raise ProviderError(
            f"provider {installed.source} has {len(found)} subclasses of Provider, not one",
            hint="See docs/python-providers.md.",
        )
    return found.pop()


def _type_schema(resource: type[Resource]) -> TypeSchema:
    for method in ("read",) if resource.adopt_only else ("read", "create", "delete"):
        if not implements(resource, method):
            raise _unfit(resource.__name__, f"it has no `{method}` method")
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
        raise _unfit(place, "a computed field must be at the top level, with the default None")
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
        sensitive=Mark.SENSITIVE in marks,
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
            raise _unfit(place, "a model may be within one collection, not two")
        return DYNAMIC if element is DYNAMIC else Type(kind, element)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return Nested("single", block_of(annotation, within))
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return _SCALARS.get(type(next(iter(annotation)).value), DYNAMIC)
    raise _unfit(place, f"{annotation} is not a type that a spec can write")


def _unfit(place: str, why: str) -> ProviderError:
    return ProviderError(f"{place} cannot be a schema: {why}", hint="See docs/python-providers.md.")


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|\W", "_", name).lower()
