"""A provider's schema as CUE structs, made one type at a time as a spec names them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from ..domain.config.nodes import NodeKind
from ..domain.errors import did_you_mean
from ..domain.values.schema import Attribute, Block, Family, Nested, Parameter, ProviderSchema, Type
from .builtin import BUILTIN_KEY
from .cue import kinds
from .cue.scalars import TOP, Constraint
from .cue.snippets import snippet
from .cue.source import NOWHERE
from .cue.syntax import (
    OPTIONAL,
    REGULAR,
    Atom,
    Disjunction,
    Expr,
    Label,
    ListLit,
    PackageReference,
    Pattern,
    Selector,
    Special,
    StructLit,
    name_of,
)
from .cue.traces import SENSITIVE
from .cue.vertex import Native, Traced

Fields = dict[Label, tuple[int, Expr]]

PROVIDER = Special("#Provider", "")
FAMILY_LABELS = {
    Family.RESOURCE: "#Resource",
    Family.DATA: "#Data",
    Family.EPHEMERAL: "#Ephemeral",
    Family.FUNCTION: "#Function",
}
# The `$` fields that an author may set.
META_FIELDS = {
    Family.RESOURCE: ("$depends_on", "$lifecycle", "$from", "$import"),
    Family.DATA: ("$depends_on", "$from"),
    Family.EPHEMERAL: ("$depends_on",),
    Family.FUNCTION: (),
}
META_TYPES = {"$depends_on": "[..._]", "$from": "__string | [...__string]", "$import": "__string | {...}"}
PROVIDER_META_TYPES = {
    "$version": "__string",
    "$path": "__string",
    "$protocol": '"tfplugin" | "tfplugin+reattach"',
    "$address": "__string",
    "$from": "__string",
}
IDENTITY_FIELDS = ("$kind", "$type", "$source")
DOLLAR_FIELDS = {*IDENTITY_FIELDS, *META_FIELDS[Family.RESOURCE], *PROVIDER_META_TYPES, "$template"}

_SCALARS = {
    "string": Constraint(NOWHERE, kinds.STRING),
    "number": Constraint(NOWHERE, kinds.NUMBER),
    "bool": Constraint(NOWHERE, kinds.BOOL),
    "dynamic": TOP,
}
_parsed = cache(snippet)
_LIFECYCLE = Selector(NOWHERE, PackageReference(NOWHERE, BUILTIN_KEY), Special("#Lifecycle", ""))


@dataclass(slots=True, eq=False)
class BlockStruct(Native):
    block: Block
    fields: Fields = field(default_factory=dict)  # the `$` fields, and each attribute once it is asked for

    def labels(self) -> Iterable[Label]:
        own = [label for label in self.fields if not self.has(label)]
        return [*own, *self.block.attributes, *self.block.blocks]

    def has(self, label: Label) -> bool:
        return label in self.block.attributes or label in self.block.blocks

    def field(self, label: Label) -> tuple[int, Expr] | None:
        found = self.fields.get(label)
        if found is None and isinstance(label, str):
            if label in self.block.attributes:
                found = self.fields[label] = _attribute(self.block.attributes[label])
            elif label in self.block.blocks:
                found = self.fields[label] = OPTIONAL, _nested(self.block.blocks[label])
        return found


@dataclass(slots=True, eq=False, kw_only=True)
class NodeStruct(BlockStruct):
    """What makes a struct a provider, a resource, a data source, an ephemeral resource or a call."""

    closes = True
    kind: NodeKind
    source: str
    type: str = ""

    def explain(self, label: Label) -> str | None:
        if label == Special("#Discovery", ""):
            return "deed does not support #Discovery."
        names = [name_of(each) for each in self.labels()]
        name = name_of(label)
        if self.kind is NodeKind.PROVIDER:
            for _, family in self.fields.values():
                if isinstance(family, FamilyStruct) and name in family.labels():
                    return f"That is a type: write {FAMILY_LABELS[family.family]}.{name}."
            return did_you_mean(name, names) or f"The provider {self.source} has no such setting."
        if any(label in fields for fields in META_FIELDS.values()):
            return f"{label} is not for a node of kind {self.kind}."
        return did_you_mean(name, names) or f"`deed schema {self.type}` lists what it takes."


@dataclass(slots=True, eq=False)
class FamilyStruct(Native):
    closes = True
    schema: ProviderSchema
    source: str
    family: Family
    types: Fields = field(default_factory=dict)

    def labels(self) -> Iterable[Label]:
        return self.schema.names(self.family)

    def field(self, label: Label) -> tuple[int, Expr] | None:
        if label not in self.types and isinstance(label, str) and label in self.schema.names(self.family):
            self.types[label] = REGULAR, self.of_type(label)
        return self.types.get(label)

    def of_type(self, name: str) -> NodeStruct:
        family = self.family
        fields = _identity({"$kind": family.value, "$type": name, "$source": self.source})
        for meta in META_FIELDS[family]:
            fields[meta] = OPTIONAL, _parsed(META_TYPES[meta]) if meta in META_TYPES else _LIFECYCLE
        if family is Family.FUNCTION:
            function = self.schema.function(name)
            arguments = [_parameter(each) for each in function.parameters]
            rest = _parameter(function.variadic) if function.variadic else None
            fields["args"] = REGULAR, ListLit(NOWHERE, arguments, rest)
            result = Attribute(function.returns, computed=True)
            block = Block({"args": Attribute(Type("dynamic"), required=True), "result": result})
        else:
            block = self.schema.of_type(family, name).block
        return NodeStruct(NOWHERE, block, fields, kind=NodeKind(family.value), source=self.source, type=name)

    def explain(self, label: Label) -> str | None:
        for family, name in FAMILY_LABELS.items():
            if label in self.schema.names(family):
                return f"It is in {name}, not {FAMILY_LABELS[self.family]}."
        return (
            did_you_mean(str(label), self.schema.names(self.family))
            or f"Version {self.schema.version} of {self.source} has no such type."
        )


@dataclass(slots=True, eq=False)
class ProviderPackage(Native):
    closes = True
    source: str
    schema_of: Callable[[str], ProviderSchema]
    provider: NodeStruct | None = None

    def labels(self) -> Iterable[Label]:
        return [PROVIDER]

    def field(self, label: Label) -> tuple[int, Expr] | None:
        if label != PROVIDER:
            return None
        if self.provider is None:
            schema = self.schema_of(self.source)
            fields = _provider_fields(self.source)
            for family, name in FAMILY_LABELS.items():
                fields[Special(name, "")] = REGULAR, FamilyStruct(NOWHERE, schema, self.source, family)
            block = schema.configuration()
            self.provider = NodeStruct(NOWHERE, block, fields, kind=NodeKind.PROVIDER, source=self.source)
        return REGULAR, self.provider

    def explain(self, label: Label) -> str | None:
        return "The package holds only #Provider. Declare one, and build through it: $p.#Resource.TYPE."


def _provider_fields(source: str) -> Fields:
    meta: Fields = {label: (OPTIONAL, _parsed(text)) for label, text in PROVIDER_META_TYPES.items()}
    return _identity({"$kind": NodeKind.PROVIDER.value, "$source": source}) | meta


def _identity(values: dict[str, str]) -> Fields:
    return {label: (REGULAR, Atom(NOWHERE, value)) for label, value in values.items()}


def _attribute(attribute: Attribute) -> tuple[int, Expr]:
    value = _nested(attribute.nested) if attribute.nested else _typed(attribute.type)
    if attribute.computed:
        value = _nullable(value)
    if attribute.sensitive:
        value = Traced(NOWHERE, value, SENSITIVE)
    return REGULAR if attribute.required or attribute.computed else OPTIONAL, value


def _parameter(parameter: Parameter) -> Expr:
    value = _typed(parameter.type)
    return _nullable(value) if parameter.allow_null else value


def _nullable(value: Expr) -> Expr:
    if isinstance(value, Constraint):
        return Constraint(NOWHERE, value.kinds | kinds.NULL)
    # The evaluator tells disjunctions apart by the identity of their positions.
    return Disjunction(NOWHERE._replace(), [value, Atom(NOWHERE, None)], [False, False])


def _nested(nested: Nested) -> Expr:
    return _collection(nested.nesting, BlockStruct(NOWHERE, nested.block))


def _collection(kind: str, element: Expr) -> Expr:
    if kind in ("list", "set"):
        return ListLit(NOWHERE, [], element)
    if kind == "map":
        return StructLit(NOWHERE, [Pattern(NOWHERE, _SCALARS["string"], element)])
    return element


def _typed(of: Type) -> Expr:
    if of.element is not None:
        return _collection(of.kind, _nullable(_typed(of.element)))
    if of.kind == "tuple":
        return ListLit(NOWHERE, [_nullable(_typed(element)) for element in of.elements])
    if of.kind == "object":
        attributes = {name: Attribute(each, optional=True) for name, each in of.attributes.items()}
        return BlockStruct(NOWHERE, Block(attributes))
    return _SCALARS[of.kind]
