"""A prepared plan as people and policies see it, and as the log keeps what it read."""

from dataclasses import replace

from ...domain.errors import InvalidSpec, KeyUnavailable
from ...domain.events import Event
from ...domain.plans.drift import observations
from ...store.blobs import Blobs
from ...store.store import Store
from ..queries.policy_changes import PolicyChange, policies_applied_by, policy_changes
from .describe import describe_plan
from .desired_state import SavedChanges
from .operation import Operation
from .plan_result import PlanResult
from .policies import judged, policies_in
from .prepare import PreparedPlan
from .redone_rollbacks import redone_rollbacks
from .source import SavedPlanPart, WorkingTree


def review(operation: Operation, store: Store | None, prepared: PreparedPlan) -> PlanResult:
    plan, session = prepared.plan, operation.session
    result = describe_plan(
        plan,
        prepared.prior_state,
        session,
        operation.options,
        providers=operation.resolver.versions(),
        redoes=redone_rollbacks(store, plan) if store and prepared.snapshot else (),
        txn=None,
    )
    if prepared.context.capture:
        result = replace(result, against="recorded")
    result = replace(result, policy_changes=_policy_changes(operation, store, prepared))
    policies = [*prepared.desired.declaration.policies, *policies_in(prepared.policy_texts)]
    return judged(policies, plan, result, session.caller.git.commit) if policies else result


def _policy_changes(
    operation: Operation, store: Store | None, prepared: PreparedPlan
) -> tuple[PolicyChange, ...]:
    """Only an apply of the working tree puts its policies in force."""
    is_of_a_spec = isinstance(prepared.desired.source, WorkingTree | SavedPlanPart)
    if not is_of_a_spec or prepared.snapshot is None or prepared.plan.options.purpose != "converge":
        return ()
    last = store and store.history.last_apply()
    if store and last and last.snapshot == Blobs(store).put_snapshot(prepared.snapshot):
        return ()
    try:
        in_force = policies_applied_by(store, last) if store else ()
    except (KeyUnavailable, InvalidSpec) as error:
        operation.session.note(f"Warning: the policies in force cannot be compared with these: {error.what}.")
        return ()
    return policy_changes(in_force, prepared.desired.declaration.policies)


def read_events(store: Store, prepared: PreparedPlan, txn: str) -> list[Event]:
    # A capture, which anyone may edit, must leave no mark. A saved plan's own transaction has its reads.
    if prepared.context.capture or isinstance(prepared.desired, SavedChanges):
        return []
    digest = prepared.snapshot and Blobs(store).put_snapshot(prepared.snapshot)
    return observations(txn, prepared.plan, prepared.prior_state, digest)
