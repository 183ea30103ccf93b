"""What a schema, if there is one, says of a place in a value, as far as comparing goes."""

from typing import Final, Literal, TypeAlias

from ..immutable import immutable
from ..values.schema import DYNAMIC, Nested, Type
from ..values.shapes import Shape, attribute_at, is_set, member, type_from_json
from ..values.value import Typed

# In an `object`, null means unset. A `struct` is an object that a user wrote freely, where null is a value.
# `loose` is an object or a map with no schema at hand to say which.
DictKind: TypeAlias = Literal["object", "map", "struct", "loose"]


@immutable
class Slot:
    shape: Shape | None
    sensitive: bool = False
    is_dynamic: bool = False  # the shape came with the value, and not from the provider's schema

    @classmethod
    def of(cls, value: Typed) -> "Slot":
        return cls(type_from_json(value.type), is_dynamic=True)

    @property
    def is_set(self) -> bool:
        return self.shape is not None and is_set(self.shape)

    @property
    def dict_kind(self) -> DictKind:
        match self.shape:
            case None:
                return "loose"
            case Type(kind="map") | Nested(nesting="map"):
                return "map"
            case Type(kind=kind) if kind != "object" or self.is_dynamic:
                return "struct"
        return "object"

    def part(self, step: str | int) -> "Slot":
        if self.shape is None:
            return NO_SCHEMA
        attribute = attribute_at(self.shape, step)
        return Slot(member(self.shape, step), attribute is not None and attribute.sensitive, self.is_dynamic)


NO_SCHEMA: Final = Slot(None)
FREE: Final = Slot(DYNAMIC)
