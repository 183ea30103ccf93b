"""A plan: what was found, and the ordered changes that would make it match the declaration."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal, TypeAlias, TypedDict

from ..address import Address
from ..config.nodes import Node, Results, Undecided
from ..config.terraform_inputs import Language
from ..errors import DeedError
from ..immutable import immutable
from ..records.record import Mode, Output, Record, ResourceObject
from ..state.working_state import StateEdits
from ..values.schema import Block
from ..values.value import ValuePath
from .earlier_object import EarlierObject

Purpose: TypeAlias = Literal["converge", "destroy", "drift", "import"]
Reason: TypeAlias = Literal["provider", "dependency", "failed", "requested"]

# Raised whenever the same inputs come to give other changes or another order. A replay and a saved plan
# follow the version that they were made by. Release 1.0 had version 1.
PLANNER_VERSION = 2


class Action(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    DELETE = "delete"
    READ = "read"  # a data source whose read waits for the apply
    NOOP = "no-op"
    DEFERRED = "deferred"  # can be planned only once other changes are applied
    UNKNOWN = "unknown"  # the current side could not say


WRITING = frozenset({Action.CREATE, Action.UPDATE, Action.REPLACE, Action.DELETE})
UNPLANNED = frozenset({Action.DEFERRED, Action.UNKNOWN})


class Scope(TypedDict):
    """What providers are asked to list."""

    types: list[str] | None  # names or globs; None for those that are declared, recorded or filtered
    filters: dict[str, dict[str, Any]]  # by type


@immutable
class Listed:
    objects: int
    types: tuple[str, ...]
    unlistable: tuple[str, ...]


@immutable
class PlanOptions:
    purpose: Purpose = "converge"
    refresh: bool = True  # False: against the records alone
    replace: frozenset[Address] = frozenset()
    only: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow_destroy: frozenset[Address] = frozenset()
    imports: tuple[tuple[Address, str], ...] = ()  # all that an `import` does: each address, and its id
    going_back: bool = False  # a rollback or revert, which never destroys what deed did not make
    reuse: tuple[str, ...] = ()  # patterns: the earlier objects to take back
    fresh: frozenset[Address] = frozenset()  # records whose declared age exempts them from a read
    scope: Scope | None = None  # None: nothing is listed
    reads_only_changed: bool = False  # `--against changed`
    suspects: frozenset[Address] = frozenset()  # what that reads besides, such as what last had drift
    planner_version: int = PLANNER_VERSION

    @property
    def knows_earlier_objects(self) -> bool:
        return self.going_back and self.planner_version > 1

    @property
    def is_narrowed(self) -> bool:
        return bool(self.only or self.exclude)

    @property
    def against(self) -> str:
        return "changed" if self.reads_only_changed else "refreshed" if self.refresh else "state"

    def to_data(self) -> dict[str, Any]:
        return {
            name: sorted(each) if isinstance(each, frozenset) else each for name, each in asdict(self).items()
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "PlanOptions":
        sets = {
            name: frozenset(data.get(name, ())) for name in ("replace", "allow_destroy", "fresh", "suspects")
        }
        patterns = {name: tuple(data.get(name, ())) for name in ("only", "exclude", "reuse")}
        imports = tuple(map(tuple, data["imports"]))
        return cls(**{"planner_version": 1, **data, **sets, **patterns, "imports": imports})


@immutable
class Obstacle:
    """Why a row cannot be planned or carried out, and the route that does work."""

    what: str
    hint: str | None = None
    held_by: str | None = None  # the running transaction that stands in the way

    @classmethod
    def of(cls, error: DeedError) -> "Obstacle":
        return cls("\n".join(filter(None, (error.what, error.excerpt))), error.hint)


@immutable
class Reading:
    """What a provider said of a recorded object."""

    found: ResourceObject | None  # None: it is gone
    was_read: bool = True  # False: `found` is the record itself, brought up to today's schema
    drifted: tuple[str, ...] = ()  # the attributes that differ from the record
    # Where today's provider settings are not the record's: what a read with the record's own found.
    with_own_settings: ResourceObject | None = None
    is_certain: bool = True  # False: those could not be tried, so the settings may be all that has changed

    @property
    def observed(self) -> ResourceObject | None:
        """What can be compared with the record."""
        return self.with_own_settings or self.found


@dataclass(slots=True)
class Change:
    """The fate of one object, or of one data source."""

    address: Address
    mode: Mode
    type: str
    action: Action
    deposed: str | None = None
    block: Block | None = None
    reading: Reading | None = None
    prior: ResourceObject | None = None  # what the action starts from
    planned: ResourceObject | None = None
    imported: bool = False  # `prior` comes from `$import`, not from a record
    reason: Reason | None = None  # of a replacement
    forcing: tuple[ValuePath, ...] = ()
    obstacle: Obstacle | None = None  # with a writing action, the row is blocked
    prior_provider: Address | None = (
        None  # the node that reaches `prior`; None for its recorded configuration
    )
    dependencies: tuple[Address, ...] = ()
    keeps_until_last: bool = False  # create_before_destroy, as the record will hold it
    deletes_late: bool = False  # the same, or forced by something that used to depend on it
    amendments: tuple[str, ...] = ()  # with no other action: which of deed's own notes change
    told: tuple[tuple[Address, str, str], ...] = ()  # the address, type and action of changing dependencies
    triggers: tuple[Address, ...] = ()  # the records whose replacement it calls for, planned or not
    unmanaged: bool = False  # a listing found it, and nothing declares or records it
    shared_with: Address | None = None  # a record that keeps its object, so deleting only forgets it
    restoring: Node | None = None  # of going back: the node whose configuration is sent, if not the declared
    is_reusable: bool = False  # of going back: the earlier object still exists, and no record holds it
    takes_name_from: tuple[str, ...] = ()  # the types of the objects that must go before it can be made
    adoption: str | None = None  # the command that would import it

    @property
    def is_work(self) -> bool:
        """Whether it counts as something to do."""
        return self.action is not Action.NOOP or self.imported or bool(self.amendments)


@immutable
class OutputChange:
    name: Address
    before: Output | None
    after: Output | None
    deferred: bool = False

    @property
    def is_work(self) -> bool:
        return self.before != self.after and not self.deferred


@dataclass(slots=True)
class Plan:
    options: PlanOptions
    nodes: Mapping[Address, Node]  # those that were walked
    declared: int  # the resources, data sources, ephemerals and calls in the whole spec
    edits: StateEdits
    records: Mapping[Address, Record]  # with the staging done
    results: Results
    waiting: frozenset[Address]  # nodes whose results come only with the apply
    changes: list[Change]  # in dependency order, and deletions last
    outputs: list[OutputChange]
    undecided: tuple[Undecided, ...] = ()
    conditions: tuple[Undecided, ...] = ()  # those, and the structs that planned values decided
    stale_data: tuple[Address, ...] = ()  # data records that nothing declares any more
    drawn_in: tuple[Address, ...] = ()  # what `only` needed besides
    excluded: tuple[Address, ...] = ()  # what `exclude` names, and all that had to stay out with it
    called: int = 0
    opened: int = 0
    listed: Listed | None = None
    warnings: list[str] = field(default_factory=list)
    language: Language = "cue"  # of the spec, for wording hints
    earlier: Mapping[Address, EarlierObject] = field(default_factory=dict)  # what it goes back to

    @property
    def actions(self) -> tuple[tuple[Address, str], ...]:
        """As the log and a saved plan keep them."""
        return tuple(
            (each.address, each.action.value) for each in self.changes if each.action is not Action.NOOP
        )

    @property
    def has_work(self) -> bool:
        """Whether an apply has anything to do now."""
        edits = self.edits
        return bool(
            edits.forget
            or edits.moves
            or edits.reinstate
            or edits.tainted
            or any(change.is_work and change.action not in UNPLANNED for change in self.changes)
            or any(output.is_work for output in self.outputs)
        )

    @property
    def has_deferred(self) -> bool:
        return bool(self.undecided) or any(change.action is Action.DEFERRED for change in self.changes)

    @property
    def obstructed(self) -> list[Change]:
        """The rows that are unknown or blocked. A plan with one cannot be applied."""
        return [change for change in self.changes if change.obstacle and change.action is not Action.DEFERRED]
