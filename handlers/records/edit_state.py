"""`deed state mv` and `deed state rm`: changes to the records that touch nothing real."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from ...domain.address import Address, is_within, refuse_long_address
from ...domain.current import Current
from ...domain.errors import Refused
from ...domain.events import Event, Moved, ResourceEvent
from ...domain.history import revision_name
from ...domain.ledger import Ledger, Staging
from ...domain.locks import Claim
from ...domain.moves import moved_below
from ...store.store import Store
from ...store.transaction import Transaction
from ..command import TypedAddress, WritingCommand
from ..project.session import Session
from .state import no_record


class MoveRecords(WritingCommand):
    source: TypedAddress
    destination: TypedAddress

    def staging(self, current: Current) -> Staging:
        moves = moved_below(self.source, self.destination, sorted(current.records))
        if not moves:
            raise no_record(self.source, current.records)
        for old, new in moves.items():
            if new == old or (new in current.records and new not in moves):
                raise Refused(
                    f"{old} cannot move to {new}, which has a record already", hint="Nothing was moved."
                )
        return Staging(moves=moves)


class ForgetRecords(WritingCommand):
    addresses: tuple[TypedAddress, ...] = Field(min_length=1)

    def staging(self, current: Current) -> Staging:
        forgotten: set[Address] = set()
        for named in self.addresses:
            within = {address for address in current.records if is_within(address, named)}
            if not within:
                raise no_record(named, current.records)
            forgotten |= within
        return Staging(forget=tuple(sorted(forgotten)))


@dataclass(frozen=True, slots=True)
class Receipt:
    txn: str
    revision: str | None
    addresses: tuple[Address, ...]
    moves: Mapping[Address, Address] | None = None


def move_records(session: Session, command: MoveRecords) -> Receipt:
    return _edit(session, "move", command)


def forget_records(session: Session, command: ForgetRecords) -> Receipt:
    return _edit(session, "forget", command)


def write_records(
    txn: Transaction, current: Current, events: Sequence[Event], counts: Mapping[str, int]
) -> None:
    """A whole transaction of events that need no provider."""
    writes = {event.address for event in events if isinstance(event, ResourceEvent)}
    left = {event.previous for event in events if isinstance(event, Moved)}
    for address in writes - current.records.keys():
        refuse_long_address(address)
    with txn:
        txn.begin(Claim(frozenset(writes | left), removes=frozenset(left)), current.records)
        txn.close("succeeded", counts, events=events)


def refuse_if_in_doubt(store: Store, current: Current, addresses: set[Address]) -> None:
    for intent in current.intents:
        if intent.address in addresses:
            for lock in store.locks(now := datetime.now(UTC)):
                if lock.txn == intent.txn:
                    raise lock.error(intent.address, now)
            raise Refused(
                f"{intent.address} is in doubt: {intent.actor} began to {intent.operation} it"
                f" in txn {intent.txn}",
                hint="Settle it first: see `deed recover`.",
            )


def _edit(session: Session, kind: str, command: MoveRecords | ForgetRecords) -> Receipt:
    store = session.writing(create=False)
    current = store.current()
    staging = command.staging(current)
    refuse_if_in_doubt(store, current, {*staging.forget, *staging.moves, *staging.moves.values()})
    txn = session.transaction(kind, command, current.position)
    counts = {"moved": len(staging.moves), "forgotten": len(staging.forget)}
    write_records(txn, current, Ledger(txn.id, current.records).stage(staging), counts)
    addresses = (*staging.forget, *staging.moves.values())
    return Receipt(txn.id, revision_name(txn.revision), addresses, staging.moves or None)
