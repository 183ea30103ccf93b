"""All that must hold before a plan may be carried out."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from ..domain.errors import DeedError
from .comparison import Comparison
from .plan_result import PlanNotKnown, PlanResult
from .policies import refuse_violations
from .superseding import refuse_unless_superseded


@dataclass(frozen=True, slots=True)
class Approval:
    """`review` sees every plan. `approve` is asked when one has work, and without it nobody is attending."""

    review: Callable[[PlanResult], None] | None = None
    approve: Callable[[PlanResult], bool] | None = None


class Declined(DeedError):
    kind = "declined"

    def __init__(self) -> None:
        super().__init__("cancelled", hint="Nothing was changed.")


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
    if approval.approve is None:
        refuse_unless_superseded(result.redoes, superseded)
    elif plan.has_work:
        try:
            approved = approval.approve(result)
        except KeyboardInterrupt:
            approved = False
        if not approved:
            raise Declined
