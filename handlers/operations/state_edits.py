"""Transactions that change the records, and touch nothing real."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ...domain.address import Address, refuse_long_address
from ...domain.errors import Refused
from ...domain.events import Event, Moved, ResourceEvent
from ...domain.plans.unmanaged import refuse_unmanaged_address
from ...domain.state.history import revision_name
from ...domain.state.locks import Claim
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits, WorkingState
from ...store.store import Store
from ...store.transaction import Transaction
from ..options import AuditedCommand
from ..project.session import Session


@dataclass(frozen=True, slots=True)
class Receipt:
    txn: str
    revision: str | None
    addresses: tuple[Address, ...]
    moves: Mapping[Address, Address] | None = None


def write_records(
    txn: Transaction,
    prior_state: PriorState,
    events: Sequence[Event],
    counts: Mapping[str, int],
    explained_by: str | None = None,
) -> None:
    """A whole transaction of events that need no provider."""
    writes = {event.address for event in events if isinstance(event, ResourceEvent)}
    left = {event.previous for event in events if isinstance(event, Moved)}
    for address in writes - prior_state.records.keys():
        refuse_long_address(address)
        refuse_unmanaged_address(address)
    with txn:
        txn.begin(Claim(frozenset(writes | left), removes=frozenset(left)), prior_state.records)
        txn.close("succeeded", counts, events=events, explained_by=explained_by)


def refuse_if_in_doubt(store: Store, prior_state: PriorState, addresses: set[Address]) -> None:
    for intent in prior_state.intents:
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
    session: Session, kind: str, command: AuditedCommand, decide: Callable[[PriorState], StateEdits]
) -> Receipt:
    store = session.open_for_writing(create=False)
    prior_state = store.prior_state()
    edits = decide(prior_state)
    refuse_if_in_doubt(
        store, prior_state, {*edits.forget, *edits.moves, *edits.moves.values(), *edits.tainted}
    )
    txn = session.transaction(kind, command, prior_state.position)
    counts = {"moved": len(edits.moves), "forgotten": len(edits.forget)}
    counts |= Counter("tainted" if flag else "untainted" for flag in edits.tainted.values())
    write_records(txn, prior_state, WorkingState(txn.id, prior_state.records).apply_edits(edits), counts)
    addresses = (*edits.forget, *edits.moves.values(), *edits.tainted)
    return Receipt(txn.id, revision_name(txn.revision), addresses, edits.moves or None)
