"""The syntax tree. The parser builds it, and the compiler swaps each `Name` for what it refers to."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar, NamedTuple, TypeAlias

from .source import Pos, Source


class Special(NamedTuple):
    """The label of a definition or a hidden field. A hidden one belongs to its package."""

    name: str
    package: str

    @property
    def is_definition(self) -> bool:
        return "#" in self.name[:2]

    @property
    def is_hidden(self) -> bool:
        return self.name[0] == "_"


Label: TypeAlias = str | int | Special


def label_of(identifier: str, package: str) -> Label:
    if identifier[0] == "_":
        return Special(identifier, package)
    return Special(identifier, "") if identifier[0] == "#" else identifier


def name_of(label: Label) -> str:
    """Bare, even where CUE would need quotes."""
    return label.name if isinstance(label, Special) else str(label)


# How surely a field exists. Unifying two takes the lower.
REGULAR, MAYBE, REQUIRED, OPTIONAL, ABSENT = range(5)


@dataclass(slots=True, eq=False)
class Expr:
    pos: Pos
    is_reference: ClassVar[bool] = False


@dataclass(slots=True, eq=False)
class Atom(Expr):
    value: Any


@dataclass(slots=True, eq=False)
class Bottom(Expr):
    pass


@dataclass(slots=True, eq=False)
class Name(Expr):
    name: str


@dataclass(slots=True, eq=False)
class Interpolation(Expr):
    parts: list[Any]  # text and expressions by turns
    is_bytes: bool


@dataclass(slots=True, eq=False)
class Unary(Expr):
    operator: str
    operand: Expr


@dataclass(slots=True, eq=False)
class Binary(Expr):
    operator: str
    left: Expr
    right: Expr


class Setting(Enum):
    """What most closely surrounds an expression."""

    STRUCT = "a struct"
    OPERAND = "a loop's clauses, or a list that is an operand"
    OTHER = "any other list, or a comprehension's body"


@dataclass(slots=True, eq=False)
class Conjunction(Expr):
    terms: list[Expr]
    setting: Setting = Setting.OTHER


@dataclass(slots=True, eq=False)
class Disjunction(Expr):
    options: list[Expr]
    defaults: list[bool]
    is_constant: bool = False  # every option is an atom, a type or a bound


@dataclass(slots=True, eq=False)
class Selector(Expr):
    base: Expr
    label: Label
    is_reference: ClassVar[bool] = True


@dataclass(slots=True, eq=False)
class Index(Expr):
    base: Expr
    index: Expr
    is_reference: ClassVar[bool] = True


@dataclass(slots=True, eq=False)
class Slice(Expr):
    base: Expr
    low: Expr | None
    high: Expr | None


@dataclass(slots=True, eq=False)
class Call(Expr):
    function: Expr
    arguments: list[Expr]
    unused_scopes: int = 0  # how many of those around it, from the nearest, it takes nothing from


@dataclass(slots=True, eq=False)
class Aliased(Expr):
    """`X=value`, within which `X` is the value itself."""

    name: str
    value: Expr


class Attribute(NamedTuple):
    name: str
    body: str
    pos: Pos


@dataclass(slots=True, eq=False)
class Field:
    pos: Pos
    label: Label
    value: Expr
    presence: int = REGULAR
    identifier: str | None = None  # a quoted label binds no name
    alias: str | None = None
    attributes: tuple[Attribute, ...] = ()


@dataclass(slots=True, eq=False)
class DynamicField:
    pos: Pos
    key: Expr
    value: Expr
    presence: int = REGULAR
    alias: str | None = None
    is_open: ClassVar[bool] = False


@dataclass(slots=True, eq=False)
class Pattern:
    """`[matcher]: value`. The value has a scope of its own, which holds the label."""

    pos: Pos
    matcher: Expr
    value: Expr
    label_alias: str | None = None


@dataclass(slots=True, eq=False)
class Let:
    pos: Pos
    name: str
    value: Expr


@dataclass(slots=True, eq=False)
class For:
    pos: Pos
    key: str | None
    name: str
    source: Expr


@dataclass(slots=True, eq=False)
class If:
    pos: Pos
    condition: Expr


@dataclass(slots=True, eq=False)
class Comprehension(Expr):
    clauses: list[For | If | Let]
    body: Expr
    labels: dict[Label, None] = field(default_factory=dict)  # the fields that its body names
    dynamic: bool = False  # whether its body may give other fields too

    @property
    def embeds(self) -> bool:
        return type(self.body) is not StructLit or self.body.embeds


Declaration: TypeAlias = Field | DynamicField | Pattern | Let | Expr


@dataclass(slots=True, eq=False)
class StructLit(Expr):
    declarations: list[Declaration]
    is_open: bool = False  # has `...`
    # The rest is the compiler's summary.
    labels: dict[Label, Field] = field(default_factory=dict)
    embeds: bool = False  # directly, or within a comprehension
    has_comprehension: bool = False
    is_yielded: bool = False  # it is the body of a comprehension in a struct, or a field's value there
    is_struct: bool = True  # False where what it embeds decides, as in `{#a: 1, 2}`
    fragile: list[Field] | None = None  # see `hazards`, which works it out when first needed


@dataclass(slots=True, eq=False)
class ListLit(Expr):
    elements: list[Expr]
    tail: Expr | None = None  # what `...` allows
    has_comprehension: bool = False


@dataclass(slots=True, eq=False)
class Reference(Expr):
    up: int  # how many scopes out
    is_reference: ClassVar[bool] = True


@dataclass(slots=True, eq=False)
class FieldReference(Reference):
    label: Label


@dataclass(slots=True, eq=False)
class DynamicReference(Reference):
    field: DynamicField


@dataclass(slots=True, eq=False)
class LetReference(Reference):
    let: Let


@dataclass(slots=True, eq=False)
class ValueReference(Reference):
    """A loop's value, or a value alias."""


@dataclass(slots=True, eq=False)
class KeyReference(Expr):
    """A loop's key, or a pattern's label."""

    up: int


@dataclass(slots=True, eq=False)
class PackageReference(Expr):
    path: str
    is_reference: ClassVar[bool] = True


def is_path(expr: Expr) -> bool:
    """Whether it is a name and any selectors, and so has nothing to compute."""
    while type(expr) is Selector:
        expr = expr.base
    return expr.is_reference and type(expr) is not Index


def names_definition(expr: Expr) -> bool:
    """Whether a reference has a definition anywhere on its path, as `#A.b` has."""
    while True:
        label = expr.label if type(expr) is Selector or type(expr) is FieldReference else None
        if type(label) is Special and label.is_definition:
            return True
        if type(expr) is not Selector and type(expr) is not Index:
            return False
        expr = expr.base


@dataclass(slots=True, eq=False)
class Import:
    pos: Pos
    path: str  # as written, with any `:name`
    alias: str | None


@dataclass(slots=True, eq=False)
class File:
    source: Source
    package: str | None
    attributes: list[Attribute]  # those before the package clause
    imports: list[Import]
    body: StructLit
