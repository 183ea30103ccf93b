"""`deed locks`, `lock` and `unlock`, and a plan's reservation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from ...domain.address import Address, is_within
from ...domain.errors import InvalidCommand, Locked, NotFound, did_you_mean
from ...domain.events import Event, Frozen, Thawed
from ...domain.locks import OF_RUNNING, Lock
from ...domain.times import parse_duration
from ...store.store import Store
from ...store.transaction import closing_for_another
from ..command import TypedAddress, WritingCommand
from ..project.session import Session
from ..records.state import no_record


class Freeze(WritingCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)
    duration: str | None = None


class Unlock(WritingCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)
    force: bool = False


@dataclass(frozen=True, slots=True)
class LocksChanged:
    txn: str
    locks: tuple[Lock, ...]


def list_locks(session: Session) -> list[Lock]:
    session.require_project()
    store = session.reading()
    return store.locks(datetime.now(UTC)) if store else []


def freeze(session: Session, command: Freeze) -> LocksChanged:
    if not command.reason:
        raise InvalidCommand(
            "a lock needs a reason", hint="Pass --reason: it is what others see when they are stopped."
        )
    store = session.writing(create=False)
    until = _until(command.duration)
    with store.turn():
        recorded, now = store.present.addresses(), datetime.now(UTC)
        for address in command.addresses:
            if not any(is_within(each, address) for each in recorded):
                raise no_record(address, recorded)
        for lock in _touching(store, command.addresses):
            if lock.kind == "write" or (lock.kind not in OF_RUNNING and lock.actor != session.actor):
                raise lock.error(lock.address, now)
        txn = session.transaction("lock", command, store.position())
        frozen = Frozen(txn=txn.id, addresses=tuple(dict.fromkeys(command.addresses)), until=until)
        txn.record_in_turn([frozen], "succeeded", {"locked": len(frozen.addresses)})
    store.catch_up()
    return LocksChanged(txn.id, tuple(lock for lock in store.locks(now) if lock.txn == txn.id))


def unlock(session: Session, command: Unlock) -> LocksChanged:
    """A running transaction loses all its locks at once: it starts nothing more, and hands in its results."""
    store = session.writing(create=False)
    with store.turn():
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
            Thawed(txn=txn.id, holder=lock.txn, address=lock.address, forced=lock in others) for lock in freed
        ]
        txn.record_in_turn(events, "succeeded", {"unlocked": len(freed) - len(others), "broken": len(others)})
    return LocksChanged(txn.id, tuple(freed))


def reservation(
    store: Store, txn: str, actor: str, addresses: Collection[Address], duration: str
) -> list[Event]:
    """The caller holds the turn."""
    for lock in _touching(store, addresses):
        if lock.kind in ("write", "freeze") or (lock.kind == "reservation" and lock.actor != actor):
            raise lock.error(lock.address, datetime.now(UTC))
    return (
        [Frozen(txn=txn, addresses=tuple(sorted(addresses)), until=_until(duration), reserved=True)]
        if addresses
        else []
    )


def _touching(store: Store, addresses: Collection[Address]) -> Iterator[Lock]:
    for lock in store.locks(datetime.now(UTC)):
        if any(is_within(lock.address, each) or is_within(each, lock.address) for each in addresses):
            yield lock


def _until(duration: str | None) -> datetime | None:
    try:
        return datetime.now(UTC) + parse_duration(duration) if duration is not None else None
    except OverflowError:
        raise InvalidCommand(
            f"{duration} is too long", hint="Leave it out for a lock that never ends."
        ) from None
