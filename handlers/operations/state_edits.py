"""Transactions that change the records, and touch nothing real."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ...domain.address import Address, refuse_long_address
from ...domain.errors import Refused
from ...domain.events import Event, Moved, ResourceEvent
from ...domain.state.history import revision_name
from ...domain.state.locks import Claim
from ...domain.state.prior_state import Current
from ...domain.state.working_state import Ledger, Staging
from ...store.store import Store
from ...store.transaction import Transaction
from ..options import WritingCommand
from ..project.session import Session


@dataclass(frozen=True, slots=True)
class Receipt:
    txn: str
    revision: str | None
    addresses: tuple[Address, ...]
    moves: Mapping[Address, Address] | None = None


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


def edit_records(
    session: Session, kind: str, command: WritingCommand, decide: Callable[[Current], Staging]
) -> Receipt:
    store = session.writing(create=False)
    current = store.current()
    staging = decide(current)
    refuse_if_in_doubt(store, current, {*staging.forget, *staging.moves, *staging.moves.values()})
    txn = session.transaction(kind, command, current.position)
    counts = {"moved": len(staging.moves), "forgotten": len(staging.forget)}
    write_records(txn, current, Ledger(txn.id, current.records).stage(staging), counts)
    addresses = (*staging.forget, *staging.moves.values())
    return Receipt(txn.id, revision_name(txn.revision), addresses, staging.moves or None)
