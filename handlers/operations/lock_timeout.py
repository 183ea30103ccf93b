"""`--lock-timeout`: trying again once another's lock is gone."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from ...domain.errors import Locked, StalePlan
from ...domain.plans.plan import Plan
from ...domain.times import parse_timeout
from ...store.errors import StoreBusy
from ..project.session import Session
from .operation import Operation

Result = TypeVar("Result")
_POLL_SECONDS = 0.2


def retry_while_locked(operation: Operation, attempt: Callable[[], Result], *, plans_again: bool) -> Result:
    """Makes the attempt again, plan and all, each time the locks change, until the time is up."""
    session, deadline = operation.session, _deadline(operation)
    while True:
        try:
            return attempt()
        except (Locked, StalePlan) as obstacle:
            is_final = obstacle.applied or (isinstance(obstacle, StalePlan) and not plans_again)
            if is_final or isinstance(obstacle, StoreBusy) or time.monotonic() >= deadline:
                raise
            session.note(f"Waiting, and then trying again: {obstacle.what}")
            if not _outlasts(session, obstacle.holder if isinstance(obstacle, Locked) else None, deadline):
                raise


def replan_while_locked(
    operation: Operation, attempt: Callable[[], Result], plan_of: Callable[[Result], Plan]
) -> Result:
    """The first plan that no lock blocks, or the last that was made before the time was up."""
    session, deadline = operation.session, _deadline(operation)
    while True:
        result = attempt()
        blocked = ((each.address, each.obstacle) for each in plan_of(result).obstructed if each.obstacle)
        address, obstacle = next((each for each in blocked if each[1].held_by), (None, None))
        if obstacle is None or time.monotonic() >= deadline:
            return result
        session.note(f"Waiting, and then planning again: {address}: {obstacle.what}")
        if not _outlasts(session, obstacle.held_by, deadline):
            return result


def _deadline(operation: Operation) -> float:
    return time.monotonic() + parse_timeout(operation.options.lock_timeout or "0")


def _outlasts(session: Session, holder: str | None, deadline: float) -> bool:
    """Waits for the holder's locks to go, and says whether they did in time."""
    while holder is not None and any(lock.txn == holder for lock in session.locks()):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    session.started_at = datetime.now(UTC)
    return True
