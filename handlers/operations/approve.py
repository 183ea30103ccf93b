"""All that must hold before a plan may be carried out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from ...domain.errors import NOTHING_APPLIED, NOTHING_CHANGED, DeedError, Refused, StalePlan, some_of
from .plan_result import PlanNotKnown, PlanResult
from .policies import refuse_violations
from .prepare import Comparison
from .redone_rollbacks import refuse_unless_superseded


@dataclass(frozen=True, slots=True)
class Approval:
    """`review` sees every plan. `approve` is asked when one has work, and without it nobody is attending."""

    review: Callable[[PlanResult], None] | None = None
    approve: Callable[[PlanResult], bool] | None = None


class Declined(DeedError):
    kind = "declined"

    def __init__(self) -> None:
        super().__init__("cancelled", effect=NOTHING_CHANGED)


def get_approval(
    comparison: Comparison, result: PlanResult, approval: Approval, superseded: tuple[int, ...]
) -> None:
    plan = comparison.plan
    if approval.review:
        approval.review(result)
    for change in plan.obstructed:
        holder = change.obstacle and change.obstacle.held_by
        locks = [lock for lock in comparison.current.locks if lock.txn == holder]
        if locks:
            raise locks[0].error(change.address, datetime.now(UTC))
    if plan.obstructed:
        raise PlanNotKnown(result)
    refuse_violations(result.violations)
    unmanaged = [change.address for change in plan.changes if change.unmanaged]
    if unmanaged and not comparison.command.delete_unmanaged:
        raise Refused(
            f"this would delete what deed never managed: {some_of(unmanaged, 1)}",
            effect=NOTHING_APPLIED,
            hint="Adopt each with its import command, or pass --delete-unmanaged.",
        )
    if approval.approve is None and result.vanishings and not comparison.command.accept_vanished:
        raise Refused(
            str(result.vanishings[0]),
            effect=NOTHING_APPLIED,
            hint="Check them. If the objects are truly gone, approve the plan at a"
            " terminal, or pass --accept-vanished.",
        )
    if approval.approve is None:
        refuse_unless_superseded(result.redoes, superseded)
    elif plan.has_work:
        try:
            approved = approval.approve(result)
        except KeyboardInterrupt:
            approved = False
        if not approved:
            raise Declined
    if unmanaged:
        _refuse_if_no_longer_unmanaged(comparison)


def _refuse_if_no_longer_unmanaged(comparison: Comparison) -> None:
    """No lock covers an object that has no record, so the records are looked at again at the last moment."""
    assert comparison.store is not None
    comparison.store.catch_up()
    now, hint = comparison.store.prior_state(), "Plan again."
    recorded = {
        (obj.binding.type, str(obj.object.attributes.get("id") or obj.object.identity)): address
        for address, record in now.records.items()
        for obj in record.objects
    }
    being_made = {each.type: each.address for each in now.intents if each.operation == "create"}
    for change in comparison.plan.changes:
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
