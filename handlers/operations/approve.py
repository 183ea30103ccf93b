"""The fourth stage: all that must hold before a plan may be carried out."""

from datetime import UTC, datetime

from ...domain.errors import NOTHING_APPLIED, NOTHING_CHANGED, DeedError, Refused, StalePlan, some_of
from ...domain.plans.plan import Plan
from ...store.store import Store
from ...store.transaction import Transaction
from .authorize import authorize
from .operation import Operation
from .plan_result import PlanNotKnown, PlanResult
from .policies import refuse_violations
from .prepare import PreparedPlan
from .redone_rollbacks import refuse_unless_superseded


class Declined(DeedError):
    kind = "declined"

    def __init__(self) -> None:
        super().__init__("cancelled", effect=NOTHING_CHANGED)


def approve(
    operation: Operation,
    store: Store,
    prepared: PreparedPlan,
    result: PlanResult,
    txn: Transaction,
) -> bool:
    """False if there is nothing to do, and the team's rules would not let it even take notes."""
    plan, approval, options = prepared.plan, operation.approval, operation.options
    if approval.check:
        approval.check(plan, prepared.prior_state)
    if approval.review:
        approval.review(result)
    for change in plan.obstructed:
        holder = change.obstacle and change.obstacle.held_by
        locks = [lock for lock in prepared.prior_state.locks if lock.txn == holder]
        if locks:
            raise locks[0].error(change.address, datetime.now(UTC))
    if plan.obstructed:
        raise PlanNotKnown(result)
    refuse_violations(result.violations)
    try:
        authorize(store, txn, prepared, result.approvals_needed, options.break_glass)
    except Refused:
        if plan.has_work or result.policy_changes or plan.options.purpose == "drift" or txn.opened.plan:
            raise
        return False
    unmanaged = [change.address for change in plan.changes if change.unmanaged]
    if unmanaged and not options.delete_unmanaged:
        raise Refused(
            f"this would delete what deed never managed: {some_of(unmanaged, 1)}",
            effect=NOTHING_APPLIED,
            hint="Adopt each with its import command, or pass --delete-unmanaged.",
        )
    if approval.approve is None and result.vanishings and not options.accept_vanished:
        raise Refused(
            str(result.vanishings[0]),
            effect=NOTHING_APPLIED,
            hint="Check them. If the objects are truly gone, approve the plan at a"
            " terminal, or pass --accept-vanished.",
        )
    if approval.approve is None:
        refuse_unless_superseded(result.redoes, txn.opened.supersedes)
    elif plan.has_work:
        try:
            approved = approval.approve(result)
        except KeyboardInterrupt:
            approved = False
        if not approved:
            raise Declined
    if unmanaged:
        _refuse_if_no_longer_unmanaged(store, plan)
    return True


def _refuse_if_no_longer_unmanaged(store: Store, plan: Plan) -> None:
    """No lock covers an object that has no record, so the records are looked at again at the last moment."""
    store.catch_up()
    now, hint = store.prior_state(), "Plan again."
    recorded = {
        (obj.binding.type, str(obj.object.attributes.get("id") or obj.object.identity)): address
        for address, record in now.records.items()
        for obj in record.objects
    }
    being_made = {each.type: each.address for each in now.intents if each.operation == "create"}
    for change in plan.changes:
        if not (change.unmanaged and (found := change.prior and change.prior.object)):
            continue
        if address := recorded.get((change.type, str(found.attributes.get("id") or found.identity))):
            raise StalePlan(
                f"{change.address} has been recorded as {address} since this plan",
                effect=NOTHING_APPLIED,
                hint=hint,
            )
        if address := being_made.get(change.type):
            raise StalePlan(
                f"{change.address} may be {address}, whose creation has no result yet",
                effect=NOTHING_APPLIED,
                hint=hint,
            )
