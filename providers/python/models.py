"""Between deed's values and an author's models."""

import math
from decimal import Decimal
from enum import Enum
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ...domain.errors import ProviderError
from ...domain.values.conform import BadValue, conform_value
from ...domain.values.schema import Block
from ...domain.values.value import UNKNOWN, Attributes, map_leaves, untyped
from .describe import block_of, parts_of

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], attributes: Attributes) -> Model:
    try:
        return model.model_validate(_set_fields(_plain(attributes, model), model), by_name=True)
    except ValidationError as error:
        raise ProviderError(problems_of(error)) from None


def loosely(model: type[Model], attributes: Attributes) -> Model:
    """For what may rightly not validate: an import's stub, a plan with unknowns, an older record."""
    try:
        return validated(model, attributes)
    except (ProviderError, TypeError):
        return model.model_construct(**_plain(attributes, model))


def problems_of(error: ValidationError) -> str:
    """Without the values, which may be secret."""
    return "; ".join(
        f"{'.'.join(map(str, each['loc'])) or error.title}: {each['msg']}" for each in error.errors()[:5]
    )


def attributes_of(model: BaseModel, block: Block) -> Attributes:
    attributes: Attributes = {}
    for name, attribute in block.attributes.items():
        try:
            attributes[name] = conform_value(attribute.type, as_value(getattr(model, name, None)))
        except BadValue as error:
            raise ProviderError(f"{type(model).__name__}.{name} {error.problem}") from None
    return attributes


def as_value(found: Any) -> Any:
    if isinstance(found, BaseModel):
        return {name: as_value(getattr(found, name)) for name in type(found).model_fields}
    if isinstance(found, dict):
        return {str(key): as_value(item) for key, item in found.items()}
    if isinstance(found, list | tuple):
        return [as_value(item) for item in found]
    if isinstance(found, set | frozenset):
        return sorted(map(as_value, found), key=repr)
    if isinstance(found, float):
        if not math.isfinite(found):
            raise ProviderError(f"{found} is not a number that can be recorded")
        return Decimal(repr(found))
    return found.value if isinstance(found, Enum) and found is not UNKNOWN else found


def _plain(attributes: Attributes, model: type[BaseModel]) -> Any:
    """A field that is declared as a Decimal gets every digit. Others get floats, which JSON takes."""

    def rounded(leaf: Any) -> Any:
        return float(leaf) if isinstance(leaf, Decimal) else leaf

    def of_field(name: str, value: Any) -> Any:
        field = model.model_fields.get(name)
        parts = list(parts_of(field.annotation)) if field else []
        nested = field and block_of(model).attributes[name].nested
        if not nested:
            return value if Decimal in parts else map_leaves(value, rounded)
        inner = next(part for part in parts if isinstance(part, type) and issubclass(part, BaseModel))
        if isinstance(value, list):
            return [_plain(each, inner) for each in value]
        if nested.nesting == "map" and isinstance(value, dict):
            return {key: _plain(each, inner) for key, each in value.items()}
        return _plain(value, inner)

    written = untyped(attributes)
    if not isinstance(written, dict):
        return written
    return {name: of_field(name, value) for name, value in written.items()}


def _set_fields(written: Any, model: type[BaseModel]) -> Any:
    """A null in a spec means unset, so that the field's default applies."""

    def within(value: Any, block: Block) -> Any:
        if not isinstance(value, dict):
            return value
        kept = {name: item for name, item in value.items() if item is not None}
        for name, item in kept.items():
            nested = name in block.attributes and block.attributes[name].nested
            if nested and isinstance(item, list):
                kept[name] = [within(each, nested.block) for each in item]
            elif nested and nested.nesting == "map" and isinstance(item, dict):
                kept[name] = {key: within(each, nested.block) for key, each in item.items()}
            elif nested:
                kept[name] = within(item, nested.block)
        return kept

    return within(written, block_of(model))
