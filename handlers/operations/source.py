"""The declared side of a plan, and where it came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...domain.address import Address
from ...domain.config.nodes import Declaration, Node, NodeKind, Snapshot
from ...domain.events import ChangeStarted
from ...domain.plans.apply_events import Provenance
from ...domain.plans.plan import PlanOptions
from ...domain.records.record import Binding, Output
from ...domain.state.working_state import StateEdits
from ...domain.values.value import Marked
from ...store.store import Store

if TYPE_CHECKING:
    from ...domain.plans.capture import Capture

NOTHING_DECLARED = Declaration({})


@dataclass
class Target:
    declaration: Declaration
    options: PlanOptions
    snapshot: Snapshot | None = None  # the working tree, if that is the source
    edits: StateEdits = field(default_factory=StateEdits)
    capture: "Capture | None" = None  # stands in for every read
    reads_all: bool = False  # whatever ages the spec declares
    # The rest is for going back, where nodes come from snapshots that the log holds already.
    recipe: dict[str, Any] = field(default_factory=dict)  # how a replay arrives at this target again
    provenance: Callable[[Address], Provenance] | None = None
    variables: Callable[[Address], Mapping[str, str]] | None = None  # what each `#Env` node read then
    explained_by: str | None = None
    undoes: tuple[int, ...] = ()
    outputs: Mapping[Address, Output] | None = None  # set where only the records go back, and no plan is made


def adoption_target(store: Store, started: ChangeStarted, import_id: str) -> tuple[Target, Binding]:
    """Just the resource whose creation is in doubt, reached as it was then. It needs no spec."""
    binding = Binding.from_data(store.open(started.payload)["binding"])
    instance, settings = binding.instance, Marked(binding.config, binding.config_secret)
    nodes = (
        Node(instance.address, NodeKind.PROVIDER, lambda results: settings, provider=instance),
        Node(
            started.address,
            NodeKind.RESOURCE,
            lambda results: Marked({}),
            binding.type,
            instance,
            (instance.address,),
        ),
    )
    options = PlanOptions("import", imports=((started.address, import_id),))
    recipe = {"adopt": [started.txn, started.resource]}
    return Target(Declaration({node.address: node for node in nodes}), options, recipe=recipe), binding
