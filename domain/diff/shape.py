"""What a schema says of one place in a value, as far as comparing goes."""

from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias

from ..schema import Block, Nested, Type

# In an `object`, null means unset. A `struct` is an object that a user wrote freely, where null is a value.
# `loose` is an object or a map with no schema at hand to say which.
DictKind: TypeAlias = Literal["object", "map", "struct", "loose"]


@dataclass(frozen=True, slots=True)
class Shape:
    """Parts are worked out only when asked for: some providers' schemas are huge."""

    # A list or string is a type in cty's JSON form, and None is no schema.
    source: Block | Nested | Type | list[Any] | str | None
    sensitive: bool = False

    @property
    def is_set(self) -> bool:
        return self._kind() == "set"

    @property
    def dict_kind(self) -> DictKind:
        if self.source is None:
            return "loose"
        match self._kind():
            case "map":
                return "map"
            case "object" if not isinstance(self.source, list):
                return "object"
        return "struct"

    def part(self, step: str | int) -> "Shape":
        match self.source:
            case None:
                return NO_SCHEMA
            case Block(attributes=attributes) if step in attributes:
                attribute = attributes[str(step)]
                return Shape(attribute.nested or attribute.type, attribute.sensitive)
            case Block(blocks=blocks):
                return Shape(blocks.get(str(step)))
            case Nested(nesting="single" | "group", block=block):
                return Shape(block).part(step)
            case Nested(block=block):
                return Shape(block)
            case Type(kind="object", attributes=parts) | ["object", dict(parts), *_]:
                return Shape(parts.get(str(step)))
            case Type(kind="tuple", elements=parts) | ["tuple", list(parts)]:
                return Shape(parts[step]) if isinstance(step, int) and step < len(parts) else FREE
            case Type(element=Type() as element) | ["list" | "set" | "map", element]:
                return Shape(element)
        return FREE

    def _kind(self) -> str:
        match self.source:
            case Block() | Nested(nesting="single" | "group"):
                return "object"
            case Nested(nesting=kind) | Type(kind=kind) | [kind, *_]:
                return kind
        return "dynamic"


NO_SCHEMA: Final = Shape(None)
FREE: Final = Shape("dynamic")
