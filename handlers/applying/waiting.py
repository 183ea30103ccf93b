"""`--lock-timeout`: trying again once another's lock is gone."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from ...domain.errors import Locked, StalePlan
from ...domain.times import parse_duration
from ...store.transaction import TransactionLost
from ..project.session import Session

Result = TypeVar("Result")

_POLL_SECONDS = 0.2


def waiting_for_locks(
    session: Session, timeout: str | None, attempt: Callable[[], Result], *, plans_again: bool = True
) -> Result:
    """Makes the attempt again, plan and all, each time the locks change, until the time is up."""
    deadline = time.monotonic() + (_duration(timeout).total_seconds() if timeout else 0)
    while True:
        try:
            return attempt()
        except (Locked, StalePlan) as obstacle:
            is_final = isinstance(obstacle, TransactionLost) or (
                isinstance(obstacle, StalePlan) and not plans_again
            )
            if is_final or time.monotonic() >= deadline:
                raise
            session.note(f"Waiting, and then trying again: {obstacle.what}")
            while isinstance(obstacle, Locked) and _is_held(session, obstacle.holder):
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_POLL_SECONDS)
            session.started_at = datetime.now(UTC)


def _is_held(session: Session, holder: str | None) -> bool:
    return any(lock.txn == holder for lock in session.writing().locks(datetime.now(UTC)))


def _duration(text: str) -> timedelta:
    return parse_duration(f"{text}s" if text.strip().isdigit() else text)
