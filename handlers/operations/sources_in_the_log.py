"""The desired state of a source that lies wholly in the log: a revision, a transaction, or an intent."""

from collections.abc import Callable, Iterable

from ...domain.config.nodes import Declaration, Node, NodeKind, Requirement
from ...domain.events import ChangeStarted
from ...domain.plans.plan import PlanOptions
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits
from ...domain.values.schema import ProviderSchema
from ...domain.values.value import Marked
from ...store.store import Store
from .desired_state import DesiredState
from .source import Adoption, RevertedTransaction, Revision


def desired_by_log(
    source: Revision | RevertedTransaction | Adoption,
    options: PlanOptions,
    store: Store,
    prior_state: PriorState,
    schema_of: Callable[[str], ProviderSchema],
    allow: Callable[[Iterable[Requirement]], None],
) -> DesiredState:
    """It reads the log only as far as `prior_state` does, so that a replay arrives at the same."""
    from .earlier_states import EarlierStates

    reading = store, prior_state, schema_of, allow, options.planner_version
    match source:
        case Revision():
            return EarlierStates(*reading).rollback(source, options)
        case RevertedTransaction():
            return EarlierStates(*reading).revert(source, options)
        case Adoption():
            return _creation_alone(store, source, options)


def _creation_alone(store: Store, adoption: Adoption, options: PlanOptions) -> DesiredState:
    """Just the resource whose creation is in doubt, reached as it was then. It needs no spec."""
    started = next(
        event
        for step in store.history.steps_of(adoption.txn)
        if isinstance(event := step.event, ChangeStarted)
        if (event.resource, event.operation) == (adoption.resource, "create")
    )
    ((address, _),) = options.imports  # a doubt follows its record, which may have moved since
    request = store.open(started.payload)
    binding = request.binding
    instance, settings = binding.instance, Marked(binding.config, binding.config_secret)
    provider = Node(instance.address, NodeKind.PROVIDER, lambda results: settings, provider=instance)
    resource = Node(
        address,
        NodeKind.RESOURCE,
        lambda results: Marked({}),
        binding.type,
        instance,
        (instance.address,),
    )
    return DesiredState(
        source=adoption,
        declaration=Declaration({node.address: node for node in (provider, resource)}),
        options=options,
        edits=StateEdits(moves_done={address: request.moves_done if address == started.address else ()}),
    )
