"""A prepared plan as people and policies see it, and as the log keeps what it read."""

from dataclasses import replace

from ...domain.events import Event
from ...domain.plans.drift import observations
from ...store.blobs import Blobs
from ...store.store import Store
from .describe import describe_plan
from .desired_state import SavedChanges
from .operation import Operation
from .plan_result import PlanResult
from .policies import judged, policies_in
from .prepare import PreparedPlan
from .redone_rollbacks import redone_rollbacks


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
    policies = [*prepared.desired.declaration.policies, *policies_in(prepared.policy_texts)]
    return judged(policies, plan, result, session.caller.git.commit) if policies else result


def read_events(store: Store, prepared: PreparedPlan, txn: str) -> list[Event]:
    # A capture, which anyone may edit, must leave no mark. A saved plan's own transaction has its reads.
    if prepared.context.capture or isinstance(prepared.desired, SavedChanges):
        return []
    digest = prepared.snapshot and Blobs(store).put_snapshot(prepared.snapshot)
    return observations(txn, prepared.plan, prepared.prior_state, digest)
