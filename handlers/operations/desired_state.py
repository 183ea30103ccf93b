"""What a source asks for, in the terms that the engine takes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ...domain.address import Address
from ...domain.config.nodes import Declaration, Snapshot
from ...domain.plans.apply_events import Provenance
from ...domain.plans.earlier_object import EarlierObject
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.records.record import Output
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits
from .plan_file import SavedPlan
from .source import Source


@dataclass(frozen=True, kw_only=True)
class DesiredState:
    source: Source
    declaration: Declaration
    options: PlanOptions
    snapshot: Snapshot | None = None  # one that the log may not hold yet
    edits: StateEdits = field(default_factory=StateEdits)
    # Where its nodes come from snapshots that the log holds already:
    provenance: Callable[[Address], Provenance] | None = None
    variables: Callable[[Address], Mapping[str, str]] | None = None  # what each `#Env` node read then
    explained_by: str | None = None
    undoes: tuple[int, ...] = ()
    earlier: Mapping[Address, EarlierObject] = field(default_factory=dict)
    # The edits and earlier objects, were the objects at these addresses taken back.
    reusing: Callable[[Collection[Address]], tuple[StateEdits, Mapping[Address, EarlierObject]]] | None = None


@dataclass(frozen=True, kw_only=True)
class DesiredRecords(DesiredState):
    """Only the records and outputs go back, so no provider is asked."""

    outputs: Mapping[Address, Output]


@dataclass(frozen=True, kw_only=True)
class SavedChanges(DesiredState):
    """A saved plan, made again from the answers that it kept."""

    file: SavedPlan
    whole_plan: Plan
    state_then: PriorState
    earlier_applies: frozenset[str]
    done: frozenset[Address]
    only: tuple[str, ...]
    exclude: tuple[str, ...]
