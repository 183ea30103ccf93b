"""`deed lock`: freeze resources or modules."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from ...domain.address import is_within
from ...domain.errors import InvalidCommand
from ...domain.events import LockPlaced
from ...domain.state.locks import OF_RUNNING
from ..operations.locks import LocksChanged, expiry, locks_touching
from ..options import AuditedCommand, Flag, TypedAddress
from ..project.session import Session
from ..queries.records import no_record


class Freeze(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)
    duration: Annotated[str | None, Flag("Until unlocked, if left out.", "DURATION", ("--for",))] = None


def freeze(session: Session, command: Freeze) -> LocksChanged:
    if not command.reason:
        raise InvalidCommand(
            "a lock needs a reason", hint="Pass --reason: it is what others see when they are stopped."
        )
    store = session.open_for_writing(create=False)
    until = expiry(command.duration)
    with store.commit_lock():
        recorded, now = store.state.addresses(), datetime.now(UTC)
        for address in command.addresses:
            if not any(is_within(each, address) for each in recorded):
                raise no_record(address, recorded)
        for lock in locks_touching(store, command.addresses):
            if lock.kind == "write" or (lock.kind not in OF_RUNNING and lock.actor != session.actor):
                raise lock.error(lock.address, now)
        txn = session.transaction("lock", command, store.position())
        frozen = LockPlaced(txn=txn.id, addresses=tuple(dict.fromkeys(command.addresses)), until=until)
        txn.record_under_lock([frozen], "succeeded", {"locked": len(frozen.addresses)})
    store.catch_up()
    return LocksChanged(txn.id, tuple(lock for lock in store.locks(now) if lock.txn == txn.id))
