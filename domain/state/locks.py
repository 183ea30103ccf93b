"""Who may work on which resources at once, and when a plan no longer holds."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeAlias

from ..address import Address, is_within
from ..errors import NOTHING_CHANGED, Locked
from ..events import (
    Amended,
    ChangeStarted,
    Event,
    Moved,
    OutputRecorded,
    OutputRemoved,
    RecordChanged,
    Resealed,
    SideEffect,
)
from ..immutable import immutable
from ..text_output import command_line
from ..times import age, format_time

LockKind: TypeAlias = Literal["write", "note", "read", "freeze", "reservation"]
OF_RUNNING = ("write", "note", "read")  # these end with their transaction


@immutable
class Claim:
    """Exclusive on what a transaction writes, shared on what it reads. Taken all at once or not at all."""

    writes: frozenset[Address]
    reads: frozenset[Address] = frozenset()
    # Those of `writes` that go away or move, and so must gain no dependent that the plan did not see.
    removes: frozenset[Address] = frozenset()
    notes: frozenset[Address] = frozenset()  # those of `writes` where only deed's own notes change


@dataclass(frozen=True, slots=True)
class Lock:
    """A running transaction's `write`, `note` or `read`, or one that outlives its process.

    A `freeze` stops everyone's changes, its owner's too. A `reservation` stops all but its owner's.
    """

    address: Address
    kind: LockKind
    txn: str
    actor: str
    host: str
    reason: str | None
    since: datetime
    until: datetime | None = None

    def describe(self, now: datetime | None = None) -> str:
        verb = {"freeze": "frozen", "reservation": "reserved"}.get(self.kind, "locked")
        reason = f" ({self.reason})" if self.reason else ""
        until = f", until {format_time(self.until)}" if self.until else ""
        when = f"for {age(now - self.since)}" if now else f"since {format_time(self.since)}"
        return f"{verb} by {self.actor} on {self.host}{reason}, {when}{until}, in txn {self.txn}"

    @property
    def way_out(self) -> str:
        if self.kind in OF_RUNNING:
            return "Try again when that ends, or wait for it with --lock-timeout."
        return (
            f"Its owner frees it with `deed unlock {command_line(self.address)}`; anyone else adds --force."
        )

    def error(self, address: Address, now: datetime) -> Locked:
        error = Locked(f"{address} is {self.describe(now)}", effect=NOTHING_CHANGED, hint=self.way_out)
        error.holder = self.txn
        return error


def conflicts(claim: Claim, locks: Iterable[Lock], actor: str) -> Iterator[tuple[Address, Lock]]:
    """Each address of the claim that a lock keeps from this actor."""
    changed = claim.writes - claim.notes
    for lock in locks:
        if lock.kind in OF_RUNNING:
            contested = changed if lock.kind == "read" else claim.writes
            if lock.address in contested or (lock.kind == "write" and lock.address in claim.reads):
                yield lock.address, lock
        elif lock.kind == "reservation":
            if lock.address in changed and lock.actor != actor:
                yield lock.address, lock
        else:
            yield from ((address, lock) for address in sorted(changed) if is_within(address, lock.address))


@immutable
class Staleness:
    address: Address
    txn: str
    cause: str


def is_only_a_note(event: Event) -> bool:
    return isinstance(event, Amended) and not event.attributes


def first_staleness(
    claim: Claim, since_plan: Iterable[Event], excused: Collection[str] = ()
) -> Staleness | None:
    """The first event that undoes something the plan relied on. `excused` names its own applies."""
    relied_on = claim.writes | claim.reads
    for event in since_plan:
        if getattr(event, "txn", None) in excused:
            continue
        if isinstance(event, OutputRecorded | OutputRemoved) and event.name in claim.writes:
            return Staleness(event.name, event.txn, "was changed")
        if isinstance(event, Resealed | SideEffect) or not isinstance(event, RecordChanged | ChangeStarted):
            continue
        if event.address in (claim.writes if is_only_a_note(event) else relied_on):
            return Staleness(event.address, event.txn, "was changed")
        if isinstance(event, Moved) and event.previous in relied_on:
            return Staleness(event.previous, event.txn, f"was moved to {event.address}")
        if isinstance(event, RecordChanged) and event.metadata:
            for dependency in event.metadata.dependencies:
                if dependency in claim.removes:
                    return Staleness(dependency, event.txn, f"gained the dependent {event.address}")
    return None
