"""What a provider says of its own types and functions."""

from collections.abc import Collection
from dataclasses import field
from enum import StrEnum
from typing import Final, Literal, Protocol, TypeAlias

from ..immutable import immutable

TypeKind: TypeAlias = Literal["string", "number", "bool", "dynamic", "list", "set", "map", "object", "tuple"]
Nesting: TypeAlias = Literal["single", "group", "list", "set", "map"]


@immutable
class Type:
    kind: TypeKind
    element: "Type | None" = None  # of a list, set or map
    attributes: "dict[str, Type]" = field(default_factory=dict)  # of an object
    elements: "tuple[Type, ...]" = ()  # of a tuple


STRING: Final = Type("string")
NUMBER: Final = Type("number")
BOOL: Final = Type("bool")
DYNAMIC: Final = Type("dynamic")


@immutable
class Nested:
    """A nested block, or the shape of a nested attribute."""

    nesting: Nesting
    block: "Block"
    min_items: int = 0
    max_items: int = 0  # 0 is no limit


@immutable
class Attribute:
    type: Type  # for a nested attribute, the type that its shape implies
    nested: Nested | None = None
    required: bool = False
    optional: bool = False
    computed: bool = False
    sensitive: bool = False
    write_only: bool = False
    deprecated: bool = False
    description: str = ""


@immutable
class Block:
    attributes: dict[str, Attribute] = field(default_factory=dict)
    blocks: dict[str, Nested] = field(default_factory=dict)
    description: str = ""
    deprecated: bool = False
    # At any depth. Most blocks hold neither, and then their values need no search.
    holds_sensitive: bool = field(init=False, compare=False, repr=False)
    holds_write_only: bool = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        own = self.attributes.values()
        within = [each.block for each in (*(each.nested for each in own), *self.blocks.values()) if each]
        sensitive = any(each.sensitive for each in own) or any(each.holds_sensitive for each in within)
        write_only = any(each.write_only for each in own) or any(each.holds_write_only for each in within)
        object.__setattr__(self, "holds_sensitive", sensitive)
        object.__setattr__(self, "holds_write_only", write_only)


@immutable
class TypeSchema:
    """One resource type, data source or ephemeral resource."""

    block: Block
    version: int = 0
    identity: Block | None = None
    identity_version: int = 0
    listing: Block | None = None  # what narrows a listing of its objects; None if there can be none
    adopt_only: str = ""  # how one comes to exist, if deed may never make or delete it
    heeds_dependencies: bool = False  # its plans are told which dependencies change
    needs: tuple[tuple[str, str, str], ...] = ()  # an attribute, the type that it names, and that type's key


@immutable
class Parameter:
    name: str
    type: Type
    allow_null: bool = False
    allow_unknown: bool = False
    description: str = ""


@immutable
class FunctionSchema:
    parameters: tuple[Parameter, ...]
    returns: Type
    variadic: Parameter | None = None
    description: str = ""


class Family(StrEnum):
    """The four kinds of thing that a provider offers. The values are the spec's `$kind`."""

    RESOURCE = "resource"
    DATA = "data"
    EPHEMERAL = "ephemeral"
    FUNCTION = "call"


class ProviderSchema(Protocol):
    """The schema of one provider build. A type is loaded only when it is asked for."""

    @property
    def source(self) -> str:
        """`HOST/NAMESPACE/TYPE`."""
        ...

    @property
    def version(self) -> str: ...

    def configuration(self) -> Block: ...

    def names(self, family: Family) -> Collection[str]: ...

    def of_type(self, family: Family, name: str) -> TypeSchema:
        """Raises `KeyError` for a name that `names` does not give."""
        ...

    def function(self, name: str) -> FunctionSchema: ...
