"""What each kind of block says. Expressions stay as they are written."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ....domain.values.value import ValuePath
from ..errors import Pos
from ..syntax.tree import Attribute, Body, Expression, Reference
from ..values.value import Value
from .type_constraints import TypeConstraint

Mode: TypeAlias = Literal["resource", "data", "ephemeral"]
Key: TypeAlias = str | int | None  # of `for_each`, of `count`, or of neither
# Of `moved`, `removed` and `import`: ("module.net", 0), ("aws_vpc.this", None)
Endpoint: TypeAlias = tuple[tuple[str, Key], ...]


@dataclass(frozen=True, slots=True)
class Condition:
    """A `validation`, `precondition`, `postcondition` or `assert`."""

    kind: str
    condition: Expression
    message: Expression


@dataclass(frozen=True, slots=True)
class Repetition:
    kind: Literal["count", "for_each", "enabled"]
    expression: Expression


@dataclass(frozen=True, slots=True)
class ProviderName:
    """As one module calls it: `aws.west`."""

    name: str
    alias: str | None = None
    pos: Pos | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"{self.name}.{self.alias}" if self.alias else self.name


@dataclass(slots=True, eq=False)
class Variable:
    name: str
    pos: Pos
    constraint: TypeConstraint
    default: Value | None  # None where it is required
    is_text: bool  # what a flag or the environment gives for it is not parsed
    sensitive: bool
    ephemeral: bool
    nullable: bool
    deprecated: str
    validations: list[Condition]


@dataclass(slots=True, eq=False)
class Output:
    name: str
    pos: Pos
    value: Expression
    description: str
    sensitive: bool
    ephemeral: bool
    deprecated: str
    depends_on: list[Reference]
    preconditions: list[Condition]


@dataclass(slots=True, eq=False)
class Lifecycle:
    create_before_destroy: bool = False
    prevent_destroy: bool = False
    ignores_all: bool = False
    ignore_changes: list[tuple[ValuePath, Pos]] = field(default_factory=list)
    replace_triggered_by: list[Reference] = field(default_factory=list)
    preconditions: list[Condition] = field(default_factory=list)
    postconditions: list[Condition] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Resource:
    mode: Mode
    type: str
    name: str
    pos: Pos
    body: Body  # without the meta-arguments
    provider: ProviderName
    repetition: Repetition | None
    depends_on: list[Reference]
    lifecycle: Lifecycle
    check: str | None = None  # the `check` that a data source lies in

    @property
    def steps(self) -> tuple[str, ...]:
        return (self.type, self.name) if self.mode == "resource" else (self.mode, self.type, self.name)


@dataclass(slots=True, eq=False)
class ModuleCall:
    name: str
    pos: Pos
    source: Expression
    version: Expression | None
    arguments: dict[str, Attribute]
    providers: dict[ProviderName, ProviderName]  # the child's name for each of this module's
    repetition: Repetition | None
    depends_on: list[Reference]

    @property
    def steps(self) -> tuple[str, ...]:
        return "module", self.name


@dataclass(slots=True, eq=False)
class ProviderBlock:
    name: ProviderName
    pos: Pos
    body: Body
    version: str

    @property
    def is_empty(self) -> bool:
        return not (self.body.attributes or self.body.blocks)


@dataclass(frozen=True, slots=True)
class RequiredProvider:
    source: str  # HOST/NAMESPACE/TYPE
    version: str
    aliases: tuple[ProviderName, ...]
    pos: Pos
    registry: str | None = None  # the public host that its source names


@dataclass(frozen=True, slots=True)
class Moved:
    old: Endpoint
    new: Endpoint
    pos: Pos


@dataclass(frozen=True, slots=True)
class Removed:
    old: Endpoint
    destroy: bool
    pos: Pos


@dataclass(frozen=True, slots=True)
class Import:
    to: Reference
    id: Expression
    for_each: Expression | None
    provider: ProviderName | None
    pos: Pos


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    pos: Pos
    assertions: list[Condition]


@dataclass(slots=True, eq=False)
class Module:
    """One directory's files together, with their overrides applied."""

    directory: str
    variables: dict[str, Variable] = field(default_factory=dict)
    locals: dict[str, Attribute] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    resources: dict[str, Resource] = field(default_factory=dict)  # by "aws_vpc.this" or "data.aws_ami.this"
    calls: dict[str, ModuleCall] = field(default_factory=dict)
    providers: dict[ProviderName, ProviderBlock] = field(default_factory=dict)
    required_providers: dict[str, RequiredProvider] = field(default_factory=dict)
    moved: list[Moved] = field(default_factory=list)
    removed: list[Removed] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    backend: Pos | None = None  # of `backend` or `cloud`, which show that a state exists elsewhere
    notes: list[str] = field(default_factory=list)
