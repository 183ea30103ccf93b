"""`deed unlock`: free a freeze or a reservation, or break a running transaction's locks."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from ...domain.address import is_within
from ...domain.errors import Locked, NotFound, did_you_mean
from ...domain.events import LockReleased
from ...domain.state.locks import OF_RUNNING
from ...store.transaction import closing_for_another
from ..operations.authorize import require_caller_has
from ..operations.locks import LocksChanged
from ..options import AuditedCommand, Flag, TypedAddress
from ..project.session import Session


class Unlock(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)
    force: Annotated[bool, Flag("Break another's lock, or a running apply's.")] = False


def unlock(session: Session, command: Unlock) -> LocksChanged:
    """A running transaction loses all its locks at once: it starts nothing more, and hands in its results."""
    store = session.open_for_writing(create=False)
    require_caller_has(session, store, "lock or unlock", "apply", "admin")
    with store.commit_lock():
        now = datetime.now(UTC)
        held = store.locks(now)
        for address in command.addresses:
            if not any(is_within(lock.address, address) for lock in held):
                names = [lock.address for lock in held]
                above = next(
                    (f"Unlock {name}, which holds it." for name in names if is_within(address, name)), None
                )
                raise NotFound(
                    f"{address} has no lock of its own",
                    hint=above or did_you_mean(address, names) or "See `deed locks`.",
                )
        freed = [
            lock for lock in held if any(is_within(lock.address, address) for address in command.addresses)
        ]
        others = [lock for lock in freed if lock.actor != session.actor or lock.kind in OF_RUNNING]
        if others and not command.force:
            raise Locked(
                f"{others[0].address} is {others[0].describe(now)}", hint="To break that lock, pass --force."
            )
        txn = session.transaction("unlock", command, store.position())
        for running in dict.fromkeys(lock.txn for lock in freed if lock.kind in OF_RUNNING):
            store.commit([closing_for_another(store, running, "lost")], session.caller.signer)
            store.catch_up()
        events = [
            LockReleased(txn=txn.id, holder=lock.txn, address=lock.address, forced=lock in others)
            for lock in freed
        ]
        txn.record_under_lock(
            events, "succeeded", {"unlocked": len(freed) - len(others), "broken": len(others)}
        )
    return LocksChanged(txn.id, tuple(freed))
