"""Providers' schemas, in HCL's types."""

from collections.abc import Callable

from ....domain.providers.built_in import BUILT_IN, TERRAFORM_DATA
from ....domain.values import schema
from ....domain.values.schema import Attribute, Block, Family, Nested, ProviderSchema
from ..config.blocks import Resource
from ..errors import error_at, near
from ..values.types import BOOL, DYNAMIC, NUMBER, STRING, Type, collection_type, object_type, tuple_type
from ..values.value import SENSITIVE_MARKS, Value, object_of, unknown

_SIMPLE = {each.kind: each for each in (STRING, NUMBER, BOOL, DYNAMIC)}


def type_of(declared: schema.Type) -> Type:
    if declared.element is not None:
        return collection_type(declared.kind, type_of(declared.element))
    if declared.kind == "object":
        return object_type({name: type_of(each) for name, each in declared.attributes.items()})
    return tuple_type(map(type_of, declared.elements)) if declared.kind == "tuple" else _SIMPLE[declared.kind]


class Shape:
    """A block's schema. Some are vast, so each part is worked out when it is asked for."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.required = [name for name, each in block.attributes.items() if each.required]
        self._inner: dict[str, tuple[Nested, Shape] | None] = {}
        self._written: dict[str, Type] = {}
        self._type: Type | None = None
        self._unknown: Value | None = None

    def has(self, name: str) -> bool:
        return name in self.block.attributes or name in self.block.blocks

    @property
    def names(self) -> list[str]:
        return [*self.block.attributes, *self.block.blocks]

    def nested(self, name: str) -> "tuple[Nested, Shape] | None":
        """What a block of that name holds. A list or set of objects may be written as blocks too."""
        if name not in self._inner:
            nested, attribute = self.block.blocks.get(name), self.block.attributes.get(name)
            element = attribute.type.element if attribute and not attribute.nested else None
            if attribute and element and element.kind == "object" and attribute.type.kind != "map":
                nested = Nested(
                    "list",
                    Block({key: Attribute(each, optional=True) for key, each in element.attributes.items()}),
                )
            self._inner[name] = nested and (nested, Shape(nested.block))
        return self._inner[name]

    def written_type(self, name: str) -> Type:
        """What an attribute's expression is converted to."""
        if name not in self._written:
            self._written[name] = _written_type(self.block.attributes[name])
        return self._written[name]

    def member_type(self, name: str) -> Type:
        if name in self.block.attributes:
            return self.written_type(name).plain
        inner = self.nested(name)
        assert inner is not None
        nesting, type = inner[0].nesting, inner[1].type
        if nesting in ("single", "group"):
            return type
        return DYNAMIC if type.has_dynamic else collection_type(nesting, type)

    @property
    def type(self) -> Type:
        if self._type is None:
            self._type = object_type({name: self.member_type(name) for name in self.names})
        return self._type

    def with_schema_marks(self, value: Value) -> Value:
        """OpenTofu marks a sensitive attribute even where it is null."""
        if not self.block.holds_sensitive or not value.depth:
            return value
        marked = {
            name: value.data[name].marked(SENSITIVE_MARKS)
            for name, each in self.block.attributes.items()
            if each.sensitive
        }
        return value.with_parts(value.data | marked)

    @property
    def unplanned(self) -> Value:
        """An instance that has no result yet."""
        if self._unknown is None:
            self._unknown = self.with_schema_marks(
                object_of({name: unknown(each) for name, each in self.type.attributes.items()})
            )
        return self._unknown


def _written_type(attribute: Attribute) -> Type:
    if attribute.nested is None:
        return type_of(attribute.type)
    members, nesting = attribute.nested.block.attributes, attribute.nested.nesting
    optional = frozenset(name for name, each in members.items() if not each.required)
    type = object_type({name: _written_type(each) for name, each in members.items()}, optional)
    return type if nesting in ("single", "group") else collection_type(nesting, type)


class Schemas:
    def __init__(self, schema_of: Callable[[str], ProviderSchema]) -> None:
        self._schema_of = schema_of
        self._shapes = {
            (BUILT_IN, "resource", "terraform_data"): Shape(TERRAFORM_DATA),
            (BUILT_IN, "provider", ""): Shape(Block()),
        }

    def of_provider(self, source: str) -> Shape:
        if (source, "provider", "") not in self._shapes:
            self._shapes[source, "provider", ""] = Shape(self._schema_of(source).configuration())
        return self._shapes[source, "provider", ""]

    def of_resource(self, source: str, resource: Resource) -> Shape:
        key = source, resource.mode, resource.type
        if key not in self._shapes:
            self._shapes[key] = Shape(self._block(source, resource))
        return self._shapes[key]

    def _block(self, source: str, resource: Resource) -> Block:
        noun = {"resource": "resource type", "data": "data source", "ephemeral": "ephemeral resource type"}[
            resource.mode
        ]
        if source == BUILT_IN:
            raise error_at(
                resource.pos,
                f"there is no built-in {noun} {resource.type}",
                "There is the resource terraform_data.",
            )
        provider, family = self._schema_of(source), Family(resource.mode)
        try:
            return provider.of_type(family, resource.type).block
        except KeyError:
            hint = near(resource.type, provider.names(family), "Pin a version that has it.")
            raise error_at(
                resource.pos, f"{source} v{provider.version} has no {noun} {resource.type}", hint
            ) from None
