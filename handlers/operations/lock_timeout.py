"""`--lock-timeout`: trying again once another's lock is gone."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from ...domain.errors import Locked, StalePlan
from ...domain.times import parse_timeout
from ...store.errors import StoreBusy
from ..project.session import Session
from .prepare import Comparison

Result = TypeVar("Result")

_POLL_SECONDS = 0.2


def waiting_for_locks(
    session: Session, timeout: str | None, attempt: Callable[[], Result], *, plans_again: bool = True
) -> Result:
    """Makes the attempt again, plan and all, each time the locks change, until the time is up."""
    deadline = time.monotonic() + parse_timeout(timeout or "0")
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


def unblocked(
    session: Session, timeout: str | None, compare: Callable[[], Comparison], *, is_recorded: bool = True
) -> Comparison:
    """The first plan that no lock blocks, or the last that was made before the time was up."""
    deadline = time.monotonic() + parse_timeout(timeout or "0")
    while True:
        comparison = compare()
        if time.monotonic() >= deadline:
            return comparison
        plan = comparison.plan_or_record_failure("plan") if is_recorded else comparison.plan
        blocked = ((each.address, each.obstacle) for each in plan.obstructed if each.obstacle)
        address, obstacle = next((each for each in blocked if each[1].held_by), (None, None))
        if obstacle is None:
            return comparison
        session.note(f"Waiting, and then planning again: {address}: {obstacle.what}")
        if not _outlasts(session, obstacle.held_by, deadline):
            return comparison


def _outlasts(session: Session, holder: str | None, deadline: float) -> bool:
    """Waits for the holder's locks to go, and says whether they did in time."""
    while holder is not None and any(lock.txn == holder for lock in session.locks()):
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
    session.started_at = datetime.now(UTC)
    return True
