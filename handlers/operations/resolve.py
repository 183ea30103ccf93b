"""The first stage: from a source to the state that it asks for."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from ... import spec
from ...domain.config.nodes import Declaration, Node, NodeKind, Requirement
from ...domain.errors import DeedError
from ...domain.events import ChangeStarted
from ...domain.plans.plan import PlanOptions
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits
from ...domain.values.schema import ProviderSchema
from ...domain.values.value import Marked
from ...store.store import Store
from ..options import SpecInputs
from ..project.working_spec import cue_snapshot, language_of
from .desired_state import DesiredState
from .operation import Operation
from .source import Adoption, RevertedTransaction, Revision, SavedPlanPart, Source, WorkingTree


def resolve(
    operation: Operation, store: Store, prior_state: PriorState, source: Source, options: PlanOptions
) -> DesiredState:
    resolver = operation.resolver
    match source:
        case WorkingTree():
            return desired_by_tree(source, options)
        case SavedPlanPart():
            from .saved_plan import saved_changes

            return saved_changes(operation, store, prior_state, source)
        case Adoption():
            return desired_by_log(
                source, options, store, prior_state, resolver.providers.schema, resolver.allow
            )
        case Revision() | RevertedTransaction():
            from .earlier_states import EarlierStates

            with suppress(DeedError):  # the working tree may be the very thing that is broken
                if language_of(operation.session) == "cue":  # only CUE can name a provider's `$path`
                    resolver.allow(spec.requirements(cue_snapshot(operation.session, SpecInputs())))
            resolver.allow_recorded(prior_state.records.values())
            reading = store, prior_state, resolver.providers.schema, resolver.allow
            desired = desired_by_log(source, options, *reading)
            policies = EarlierStates(*reading).policies_in_force(operation.session.note)
            return replace(desired, declaration=replace(desired.declaration, policies=policies))


def desired_by_tree(tree: WorkingTree, options: PlanOptions) -> DesiredState:
    return DesiredState(source=tree, declaration=tree.declaration, options=options, snapshot=tree.snapshot)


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
    request = store.open(started.payload)
    binding = request.binding
    instance, settings = binding.instance, Marked(binding.config, binding.config_secret)
    provider = Node(instance.address, NodeKind.PROVIDER, lambda results: settings, provider=instance)
    resource = Node(
        started.address,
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
        edits=StateEdits(moves_done={started.address: request.moves_done}),
    )
