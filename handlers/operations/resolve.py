"""The first stage: from a source to the state that it asks for."""

from contextlib import suppress
from dataclasses import replace

from ... import spec
from ...domain.errors import DeedError
from ...domain.plans.plan import PlanOptions
from ...domain.state.prior_state import PriorState
from ...store.store import Store
from ..options import SpecInputs
from ..project.working_spec import cue_snapshot, language_of
from .desired_state import DesiredState
from .operation import Operation
from .source import Adoption, RevertedTransaction, Revision, SavedPlanPart, Source, WorkingTree
from .sources_in_the_log import desired_by_log


def resolve(
    operation: Operation, store: Store, prior_state: PriorState, source: Source, options: PlanOptions
) -> DesiredState:
    resolver = operation.resolver
    match source:
        case WorkingTree():
            return desired_by_tree(source, options)
        case SavedPlanPart():
            from .saved_plan import saved_changes

            if source.of:
                _allow_what_going_back_needs(operation, prior_state)
            saved = saved_changes(operation, store, prior_state, source)
            return _under_the_policies_in_force(operation, store, prior_state, saved) if source.of else saved
        case Adoption():
            return desired_by_log(
                source, options, store, prior_state, resolver.providers.schema, resolver.allow
            )
        case Revision() | RevertedTransaction():
            _allow_what_going_back_needs(operation, prior_state)
            desired = desired_by_log(
                source, options, store, prior_state, resolver.providers.schema, resolver.allow
            )
            return _under_the_policies_in_force(operation, store, prior_state, desired)


def _allow_what_going_back_needs(operation: Operation, prior_state: PriorState) -> None:
    resolver = operation.resolver
    with suppress(DeedError):  # the working tree may be the very thing that is broken
        if language_of(operation.session) == "cue":  # only CUE can name a provider's `$path`
            resolver.allow(spec.requirements(cue_snapshot(operation.session, SpecInputs())))
    resolver.allow_recorded(prior_state.records.values())


def _under_the_policies_in_force(
    operation: Operation, store: Store, prior_state: PriorState, desired: DesiredState
) -> DesiredState:
    from .earlier_states import EarlierStates

    resolver = operation.resolver
    earlier = EarlierStates(store, prior_state, resolver.providers.schema, resolver.allow)
    policies = earlier.policies_in_force(operation.session.note)
    return replace(desired, declaration=replace(desired.declaration, policies=policies))


def desired_by_tree(tree: WorkingTree, options: PlanOptions) -> DesiredState:
    return DesiredState(source=tree, declaration=tree.declaration, options=options, snapshot=tree.snapshot)
