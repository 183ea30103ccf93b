"""What a spec declares, in the only form that the engine sees."""

from collections.abc import Callable, Mapping
from dataclasses import field
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from ..address import Address, is_within
from ..errors import DeedError, InvalidSpec, SourcePosition
from ..immutable import immutable
from ..values.value import Marked, Value, ValuePath
from .terraform_inputs import Language, TerraformInputs, WorkingFiles


class NodeKind(StrEnum):
    """The spec's `$kind`."""

    PROVIDER = "provider"
    RESOURCE = "resource"
    DATA = "data"
    EPHEMERAL = "ephemeral"
    CALL = "call"
    OUTPUT = "output"
    ENV = "env"
    SECRET_ENV = "secret_env"
    REMOTE_OUTPUTS = "remote_outputs"
    TERRAFORM_MODULE = "terraform_module"  # the engine sees only the nodes within it
    CHECK = "check"  # assertions that only warn; with a provider, a data source that only they read
    APPLY_TIME = "apply_time"  # what `timestamp()` and `uuid()` read


# What each node that has been settled gave, by address. Parts of it may be unknown in a plan.
#   resource, data, ephemeral: its attributes      call: {"result": …}
#   env, secret_env, output: {"value": …}          remote_outputs: {"outputs": {…}}
#   provider: its configuration                    apply_time: {"timestamp", "seed", "applying"}
Results: TypeAlias = Mapping[Address, Marked]


class Trigger(NamedTuple):
    """One entry of `replace_triggered_by`."""

    address: Address
    path: ValuePath = ()  # empty for any change of the node


@immutable
class Lifecycle:
    create_before_destroy: bool = False
    prevent_destroy: bool | None = None  # None: the spec does not say, so the record's flag stands
    ignore_changes: tuple[ValuePath, ...] = ()  # the empty path stands for everything
    refresh_seconds: float = 0  # how old a read may be before the next: 0 is always, infinity never
    replace_triggered_by: tuple[Trigger, ...] = ()


@immutable
class ProviderInstance:
    source: str  # HOST/NAMESPACE/TYPE
    key: str  # "random", or "local.$primary" where one source has several instances
    address: Address  # of the provider's own node


@immutable
class Node:
    """One declaration.

    `configure` evaluates it alone, from the results of its dependencies, and raises `DeedError` where
    that fails. It gives what the author set, defaults taken, and leaves out what they did not:
      resource, data, ephemeral, provider: the attributes and blocks      call: {"args": […]}
      output: {"value": …, "sensitive"?, "description"?}                  env: {"name": …, "default"?}
      secret_env: {"name": …}                                             remote_outputs: {"state": {…}}
      check: {"failures": […]}
    """

    address: Address
    kind: NodeKind
    configure: Callable[[Results], Marked]
    type: str = ""  # the provider's name for the type or function
    provider: ProviderInstance | None = None  # a provider's node names itself
    dependencies: tuple[Address, ...] = ()  # the nodes it reads or waits for, its provider's among them
    position: SourcePosition | None = None
    lifecycle: Lifecycle = Lifecycle()
    import_id: Value = None  # `$import`: an id, or an identity
    # Raises `DeedError` if this node's own result breaks a constraint that its author put on a computed
    # attribute. None where there is no such constraint.
    check_result: Callable[[Results], None] | None = None
    # The resources whose changes put its read off until the apply. None: all that it depends on.
    waits_for: tuple[Address, ...] | None = None


@immutable
class Move:
    """`$from`: whatever is recorded at or below `old` belongs at or below `new`."""

    old: Address
    new: Address
    position: SourcePosition | None = None
    by_way_of: tuple[Address, ...] = ()  # of a chain: the addresses that it had between the two


@immutable
class Refactoring:
    """What `moved` and `removed` blocks make of the records that there are."""

    moves: Mapping[Address, Address] = field(default_factory=dict)  # nothing need be declared where one ends
    forgets: tuple[Address, ...] = ()  # by their recorded addresses
    notes: tuple[str, ...] = ()


@immutable
class Undecided:
    """A struct or list whose members hang on an `if`, `for` or key that reads other nodes."""

    address: Address  # "" for the root
    dependencies: tuple[Address, ...]
    position: SourcePosition | None = None
    takes_from: tuple[Address, ...] = ()  # what a `$from` within it may name; "" may be any address

    def may_take(self, address: Address) -> bool:
        return any(not old or is_within(address, old) for old in self.takes_from)

    def holds(self, address: Address) -> bool:
        return not self.address or is_within(address, self.address)


@immutable
class Violation:
    path: ValuePath  # within the plan document, such as ("changes", 3, "after", "size")
    message: str  # holds no secret
    position: SourcePosition | None = None


@immutable
class StrayField:
    """A field of a rule that no plan has."""

    error: DeedError
    is_mistake: bool  # or else it may be a helper


@immutable
class Judgement:
    violations: tuple[Violation, ...]
    stray_fields: tuple[StrayField, ...]
    approvals: int = 0  # the rule's `approvals: min`


@immutable
class Policy:
    """A rule that a plan's document must satisfy."""

    name: str  # its address, or its file
    judge: Callable[[Marked], Judgement]
    description: str = ""
    is_stored: bool = False  # it comes from the log, where nobody can mend it
    text: Callable[[], str] = str  # equal for rules that say the same; never shown


@immutable
class SecretLookingField:
    """A field whose name says that it is a secret, with its text or the variable that it reads."""

    name: str
    text: str | None = None
    variable: str | None = None


@immutable
class Declaration:
    """All that one spec declares."""

    nodes: Mapping[Address, Node]  # in declaration order, with no cycle and no missing dependency
    moves: tuple[Move, ...] = ()
    undecided: tuple[Undecided, ...] = ()
    # The declaration again, with these results filled in wherever they settle something undecided.
    decide: "Callable[[Results], Declaration] | None" = None
    notes: tuple[str, ...] = ()  # things to tell the user that stop nothing
    policies: tuple[Policy, ...] = ()
    # A provider's `$from`: old source to new.
    renamed_providers: Mapping[str, str] = field(default_factory=dict)
    state_path: str | None = None  # `$settings.state.path`
    secret_looking: tuple[SecretLookingField, ...] = ()
    language: Language = "cue"  # only for wording hints
    calls: Mapping[Address, SourcePosition] = field(default_factory=dict)  # of Terraform modules
    # From the type of each managed record, by address.
    refactoring: Callable[[Mapping[Address, str]], Refactoring] | None = None
    # Raised for the working tree alone, so that a spec which the log holds already still loads.
    unsupported: InvalidSpec | None = None

    def decided_by(self, results: Results) -> "Declaration":
        """As far as these results settle it."""
        declaration = self
        while declaration.undecided and declaration.decide:
            decided = declaration.decide(results)
            if decided.nodes.keys() == declaration.nodes.keys():
                break
            declaration = decided
        return declaration

    def may_yet_declare(self, address: Address) -> bool:
        """Whether it lies in a struct whose members are known only once something is applied."""
        return any(each.holds(address) for each in self.undecided)


@immutable
class Snapshot:
    """Everything that a spec's meaning depends on, apart from providers."""

    files: Mapping[str, str]  # text by path from the root, with forward slashes
    tags: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)  # what each `#Env` read, by variable name
    system: Mapping[str, str] = field(default_factory=dict)  # what `-T` gave: now, os, cwd, …
    terraform: TerraformInputs | None = None  # None where no .tf file is part of the spec
    working: WorkingFiles | None = field(default=None, compare=False, repr=False)

    @property
    def language(self) -> Language:
        return "hcl" if self.terraform and self.terraform.is_root else "cue"


@immutable
class Requirement:
    """A provider that a spec needs."""

    source: str  # HOST/NAMESPACE/TYPE
    constraint: str | None = None  # `$version`
    path: str | None = None  # `$path`, from the root
    position: SourcePosition | None = None
    registry: str | None = None  # the public host that the spec names, if it names one
