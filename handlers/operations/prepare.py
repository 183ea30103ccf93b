"""The second stage: providers are asked, and the result is a plan."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime, timedelta

from ...domain.address import Address, refuse_long_address
from ...domain.config.nodes import Snapshot
from ...domain.events import Position
from ...domain.immutable import immutable
from ...domain.plans.lifecycle import block_what_is_locked
from ...domain.plans.likely_moves import spent_moves
from ...domain.plans.plan import Plan
from ...domain.state.prior_state import PriorState
from ...engine.context import Context
from ...providers.call_log import CallRecorder
from ...store.store import Store
from .desired_state import DesiredState, SavedChanges
from .external_inputs import LiveInputs
from .operation import Operation
from .plan_changes import plan_changes
from .plan_warnings import changed_inputs, idle_allowances, unclaimed_records, unmarked_secrets, unread_drift
from .source import WorkingTree
from .state_path import state_path_change


@immutable
class PreparedPlan:
    desired: DesiredState
    prior_state: PriorState
    plan: Plan
    snapshot: Snapshot | None  # with the variables that the plan read
    policy_texts: Mapping[str, str]
    covers_everything: bool  # once it is carried out, its spec explains every record
    changes_state_path: bool
    # The apply goes on with these, so that one replay has all that both were told.
    context: Context
    inputs: LiveInputs
    calls: CallRecorder


def prior_state_of(store: Store | None) -> PriorState:
    return store.prior_state() if store else PriorState(Position(estate="", link=0, hash=""))


def prepare(
    operation: Operation,
    store: Store | None,
    prior_state: PriorState,
    desired: DesiredState,
    *,
    keep_answers: bool = False,
) -> PreparedPlan:
    """There is no store where a project has never had a log, and the command must not make one."""
    session, resolver = operation.session, operation.resolver
    changes_state_path = store is not None and _check_state_path(operation, store, desired)
    resolver.allow_recorded([*prior_state.records.values(), *desired.edits.reinstate])
    working = desired.snapshot and desired.snapshot.working
    inputs, calls = LiveInputs(session, resolver, desired.variables, working), CallRecorder()
    context = _context(operation, desired, inputs, calls if keep_answers else None)
    policy_texts, is_undisturbed = operation.policy_texts, True
    if isinstance(desired, SavedChanges) and store:
        from .saved_plan import carry_on_from, remaining_plan

        carry_on_from(desired, resolver, context, inputs, calls)
        plan, policy_texts = (
            remaining_plan(store, prior_state, desired),
            {**policy_texts, **desired.file.policies},
        )
        is_undisturbed = not store.history.others_changed_since(desired.file.header.position.link, "")
    else:
        with working.planning() if working else nullcontext():
            plan = plan_changes(
                _with_reads_chosen(desired, prior_state, session.started_at), prior_state, context
            )
    snapshot = desired.snapshot and replace(desired.snapshot, env=inputs.variables_read)
    if not isinstance(desired, SavedChanges):  # which has the warnings that it was saved with
        plan.warnings += [
            *desired.declaration.notes,
            *(changed_inputs(store, snapshot) if store and snapshot else ()),
            *(unmarked_secrets(plan, snapshot, desired.declaration) if snapshot else ()),
        ]
        plan.warnings += [
            *unclaimed_records(plan),
            *idle_allowances(plan),
            *unread_drift(plan, prior_state),
            *spent_moves(plan),
        ]
    block_what_is_locked(plan, prior_state.locks, session.actor)
    for address in {*plan.nodes, *plan.edits.moves.values()} - prior_state.records.keys():
        refuse_long_address(address)
    is_partial = plan.options.is_narrowed or plan.has_deferred or unclaimed_records(plan)
    covers_everything = plan.options.purpose == "converge" and is_undisturbed and not is_partial
    return PreparedPlan(
        desired,
        prior_state,
        plan,
        snapshot,
        policy_texts,
        covers_everything,
        changes_state_path,
        context,
        inputs,
        calls,
    )


def _context(
    operation: Operation, desired: DesiredState, inputs: LiveInputs, calls: CallRecorder | None
) -> Context:
    resolver = operation.resolver
    context = Context(
        resolver.providers,
        inputs,
        operation.session.progress,
        operation.options.parallelism,
        resolver.program_paths(),
        call_log=calls,
        reads_side_effects=not resolver.uses_exchanges,  # more reads would use up a fixture's answers
    )
    resolver.logs.hide(context.secrets)
    if isinstance(desired.source, WorkingTree) and desired.source.capture:
        from ...providers.offline import OfflineProviders

        context.providers, context.capture = OfflineProviders(resolver.providers), desired.source.capture
    return context


def _check_state_path(operation: Operation, store: Store, desired: DesiredState) -> bool:
    """Whether it changes, with leave to."""
    if desired.snapshot is None or desired.options.purpose == "drift":
        return False
    refusal = state_path_change(store, desired.declaration, operation.resolver.providers.schema)
    if refusal and not operation.options.accept_state_path:
        raise refusal
    return refusal is not None


def _with_reads_chosen(desired: DesiredState, prior_state: PriorState, now: datetime) -> DesiredState:
    """What had drift or a failed change is always read. What is younger than the spec asks need not be."""
    options, read_at = desired.options, prior_state.read_at
    suspects = prior_state.suspects
    if options.reads_only_changed:
        return replace(desired, options=replace(options, suspects=suspects))
    if options.purpose != "converge" or (
        isinstance(desired.source, WorkingTree) and desired.source.reads_all
    ):
        return desired
    fresh: set[Address] = {
        address
        for address, node in desired.declaration.nodes.items()
        if node.lifecycle.refresh_seconds and address in read_at and address not in suspects
        if (now - read_at[address]) / timedelta(seconds=1) < node.lifecycle.refresh_seconds
    }
    return replace(desired, options=replace(options, fresh=options.fresh | fresh))
