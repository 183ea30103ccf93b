"""The third stage: a prepared plan as people and policies see it, and as the log keeps what it read."""

from dataclasses import replace

from ...domain.config.nodes import Policy
from ...domain.errors import InvalidSpec, KeyUnavailable
from ...domain.events import Event
from ...domain.plans.drift import observations
from ...store.blobs import Blobs
from ...store.store import Store
from ..queries.policy_changes import policies_applied_by, policy_changes
from .describe import describe_plan
from .desired_state import SavedChanges
from .operation import Operation
from .plan_result import PlanResult
from .policies import approvals_asked, judged, policies_in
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
    in_force = _policies_in_force(operation, store, prepared)
    declared = prepared.desired.declaration.policies
    if in_force is not None and _puts_its_policies_in_force(prepared):
        result = replace(result, policy_changes=policy_changes(in_force, declared))
    if policies := [*declared, *policies_in(prepared.policy_texts)]:
        result = judged(policies, plan, result, session.caller.git.commit)
    team = store and store.team
    if not team:
        return result
    # Whoever edits the spec could otherwise take out the very rule that asks for approvals.
    asking = [replace(each, is_stored=True) for each in in_force or () if "approvals" in each.text()]
    edited = {each.policy for each in result.policy_changes}
    wishes = [max(1, approvals_asked(each)) for each in asking if each.name in edited]
    wishes += [judged(asking, plan, result, session.caller.git.commit).approvals_needed] if asking else []
    return replace(result, approvals_needed=max(result.approvals_needed, team.approvals, *wishes))


def _puts_its_policies_in_force(prepared: PreparedPlan) -> bool:
    is_of_a_spec = isinstance(prepared.desired.source, WorkingTree | SavedPlanPart)
    return is_of_a_spec and prepared.snapshot is not None and prepared.plan.options.purpose == "converge"


def _policies_in_force(
    operation: Operation, store: Store | None, prepared: PreparedPlan
) -> tuple[Policy, ...] | None:
    """Those of the last spec that was applied. None where they do not matter, or cannot be read."""
    if store is None:
        return ()
    if not (_puts_its_policies_in_force(prepared) or (store.team and prepared.plan.has_work)):
        return None
    last = store.history.last_apply()
    if last and prepared.snapshot and last.snapshot == Blobs(store).put_snapshot(prepared.snapshot):
        return prepared.desired.declaration.policies
    try:
        return policies_applied_by(store, last)
    except (KeyUnavailable, InvalidSpec) as error:
        operation.session.note(f"Warning: the policies of the last apply cannot be read: {error.what}.")
        return None


def read_events(store: Store, prepared: PreparedPlan, txn: str) -> list[Event]:
    # A capture, which anyone may edit, must leave no mark. A saved plan's own transaction has its reads.
    if prepared.context.capture or isinstance(prepared.desired, SavedChanges):
        return []
    digest = prepared.snapshot and Blobs(store).put_snapshot(prepared.snapshot)
    return observations(txn, prepared.plan, prepared.prior_state, digest)
