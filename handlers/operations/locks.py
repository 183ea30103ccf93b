"""Locks that outlive their transaction: freezes, and a plan's reservation."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from ...domain.address import Address, is_within
from ...domain.errors import InvalidCommand
from ...domain.events import Event, LockPlaced
from ...domain.state.locks import Lock
from ...domain.times import parse_duration
from ...store.store import Store


@dataclass(frozen=True, slots=True)
class LocksChanged:
    txn: str
    locks: tuple[Lock, ...]


def reservation(
    store: Store, txn: str, actor: str, addresses: Collection[Address], duration: str
) -> list[Event]:
    """The caller holds the commit lock."""
    for lock in locks_touching(store, addresses):
        if lock.kind in ("write", "freeze") or (lock.kind == "reservation" and lock.actor != actor):
            raise lock.error(lock.address, datetime.now(UTC))
    return (
        [LockPlaced(txn=txn, addresses=tuple(sorted(addresses)), until=expiry(duration), reserved=True)]
        if addresses
        else []
    )


def locks_touching(store: Store, addresses: Collection[Address]) -> Iterator[Lock]:
    for lock in store.locks(datetime.now(UTC)):
        if any(is_within(lock.address, each) or is_within(each, lock.address) for each in addresses):
            yield lock


def expiry(duration: str | None) -> datetime | None:
    try:
        return datetime.now(UTC) + parse_duration(duration) if duration is not None else None
    except OverflowError:
        raise InvalidCommand(
            f"{duration} is too long", hint="Leave it out for a lock that never ends."
        ) from None
