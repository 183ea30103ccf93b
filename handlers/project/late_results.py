"""Taking in what a transaction could not write, or the log has lost, as a transaction of its own."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from ...domain.errors import KeyUnavailable, Locked, Refused, StalePlan
from ...domain.events import (
    AnswersKept,
    BlobStored,
    ChangeFailed,
    ChangeStarted,
    Created,
    Deleted,
    Event,
    HeadLost,
    Imported,
    LateResultsKept,
    Moved,
    Position,
    RecordChanged,
    ResultsUnapproved,
    TransactionClosed,
    TransactionOpened,
)
from ...domain.events.late import HandIn, LateEvent
from ...domain.events.payloads import BlobContent, ErrorMessage, ProviderAnswers
from ...domain.records.object_identity import ObjectOwners
from ...domain.state.late_results import apart_from, event_key, intent_key, is_undone_by, slot_of, take_in
from ...domain.state.locks import Claim
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import WorkingState
from ...store.blobs import Blobs
from ...store.errors import StoreBusy
from ...store.signer import Signer
from ...store.spill import Spill
from ...store.store import Store
from ...store.transaction import Transaction

_TRIES = 5  # others may commit between a look at the records and the locks


class OpenRecovery(Protocol):
    def __call__(self, original: str, started_from: Position) -> Transaction: ...


def hand_in(store: Store, signer: Signer, spill: Spill, recovery: OpenRecovery) -> tuple[str | None, int]:
    """The transaction that took something in, and how many events must wait for others to finish.

    Safe to repeat: what the log holds already is passed over.
    """
    _close_original(store, signer, spill)
    for _ in range(_TRIES):
        store.catch_up()
        prior_state = store.prior_state()
        own = {spill.txn, *store.history.recoveries_of(spill.txn)}
        pending = _pending(store, spill, own, prior_state)
        busy = {lock.address for lock in prior_state.locks if lock.kind in ("write", "note")}
        ready = apart_from(pending, busy, prior_state.records)
        if not ready and not _has_untold_loss(store, spill):
            return None, len(pending)
        try:
            with recovery(spill.txn, prior_state.position) as txn:
                _write(store, txn, spill, _inputs(store, spill, ready, own, prior_state), prior_state)
            return txn.id, len(pending) - len(ready)
        except StoreBusy:
            raise
        except (Locked, StalePlan):
            continue
    return None, len(spill.events)


def _close_original(store: Store, signer: Signer, spill: Spill) -> None:
    """One that the log has lost is made again first, so that the audit has who ran it and why."""
    with store.commit_lock():
        known = store.history.find_transaction(spill.txn)
        events: list[Event] = []
        if known is None:
            assert spill.opened is not None
            events += filter(None, [_signable_by(signer, spill.opened), spill.planned])
        if known is None or known.outcome is None:
            revision = store.state.last_revision() + 1 if store.history.changed_something(spill.txn) else None
            error = ErrorMessage("the log could not take its results, or lost them")
            events.append(
                TransactionClosed(txn=spill.txn, outcome="failed", revision=revision, payload=error)
            )
        blobs = Blobs(store)
        lost = [
            BlobStored(digest=name, payload=BlobContent(each))
            for name, each in spill.blobs.items()
            if not blobs.key_of(name)
        ]
        if events or lost:
            excuse = _excuse(store, signer, spill.txn, events) if known is None else []
            store.commit([*lost, *events[:1], *excuse, *events[1:]], signer)


def _signable_by(signer: Signer, opened: TransactionOpened) -> TransactionOpened:
    """Nobody can sign for another actor."""
    if opened.actor == signer.actor:
        return opened
    return opened.model_copy(update={"actor": signer.actor, "meta": opened.meta | {"run_by": opened.actor}})


def _pending(store: Store, spill: Spill, own: set[str], prior_state: PriorState) -> list[LateEvent]:
    held = {event_key(step.event) for step in store.history.steps_of(spill.txn)}
    for txn in own - {spill.txn}:
        kept = store.late_results_in(txn)
        events = (
            (each.event for each in kept.events) if kept else (s.event for s in store.history.steps_of(txn))
        )
        held.update(map(event_key, events))
    still_open = {
        (each.resource, each.deposed, each.operation) for each in prior_state.intents if each.txn in own
    }
    # Whoever declared a creation absent may have looked before it was sent, so it is in doubt again.
    held -= {
        intent_key(event)
        for each in spill.events
        if isinstance(event := each.event, ChangeFailed) and event.in_doubt and event.operation == "create"
        if event_key(event) not in held and (*slot_of(event), "create") not in still_open
        if not any(store.history.adoptions_after(event.resource, spill.txn))
    }
    # A change that was never sent, and whose intent never landed, did not happen at all.
    unsent = {
        (*slot_of(event), event.operation)
        for each in spill.events
        if isinstance(event := each.event, ChangeFailed) and store.open(event.payload).unsent
    } - still_open
    return [
        each
        for each in spill.events
        if event_key(event := each.event) not in held
        and not (
            isinstance(event, ChangeStarted | ChangeFailed) and (*slot_of(event), event.operation) in unsent
        )
    ]


def _deleted_by_others(store: Store, late: list[LateEvent], own: set[str]) -> Iterator[tuple[str, str]]:
    """The log may have lost an object's whole life, and been handed its end first."""
    arrivals = [each for each in late if isinstance(each.event, Created | Imported)]
    for txn in set(store.history.recoveries_of(None)) - own if arrivals else ():
        with suppress(KeyUnavailable):
            kept = store.late_results_in(txn)
            for deletion in (
                each for each in (kept.events if kept else ()) if isinstance(each.event, Deleted)
            ):
                undone = (each.event for each in arrivals if is_undone_by(each, deletion))
                yield from ((each.resource, each.TOPIC) for each in undone)


def _inputs(
    store: Store, spill: Spill, late: list[LateEvent], own: set[str], prior_state: PriorState
) -> HandIn:
    resources = {each.event.resource for each in late}
    superseded = set[str]()
    if spill.opened and not store.log.holds(spill.opened.started_from):
        addresses = {each.event.address for each in late}
        met = (
            each
            for at, each in prior_state.records.items()
            if at in addresses or each.identity.id in resources or each.metadata.adopted
        )
        origins = filter(None, map(store.history.find_transaction, {each.metadata.origin for each in met}))
        superseded = {each.opened.txn for each in origins if each.opened.started_at < spill.opened.started_at}
    return HandIn(
        spill.txn,
        list(_without_lost_snapshots(store, late)),
        {resource: store.state.identity(resource).revision for resource in sorted(resources)},
        [(each.resource, each.deposed) for each in prior_state.intents if each.txn in own],
        superseded,
        {each.event.resource for each in late if _was_adopted(store, spill.txn, each)},
        set(_deleted_by_others(store, late, own)),
    )


def _was_adopted(store: Store, original: str, late: LateEvent) -> bool:
    if not isinstance(late.event, Created) or not (made := late.after):
        return False
    for step in store.history.adoptions_after(late.event.resource, original):
        with suppress(KeyUnavailable):
            if (found := store.record(step.event).current) and ObjectOwners([replace(made, deposed={})]).of(
                found
            ):
                return True
    return False


def _without_lost_snapshots(store: Store, late: list[LateEvent]) -> Iterator[LateEvent]:
    """A record may name the spec of an earlier transaction that the log has lost too."""
    is_stored: dict[str, bool] = {}
    for each in late:
        event = each.event
        if isinstance(event, RecordChanged) and event.metadata and (snapshot := event.metadata.snapshot):
            if snapshot not in is_stored:
                is_stored[snapshot] = Blobs(store).key_of(snapshot) is not None
            if not is_stored[snapshot]:
                metadata = event.metadata.model_copy(update={"snapshot": None})
                each = replace(each, event=event.model_copy(update={"metadata": metadata}))
        yield each


def _has_untold_loss(store: Store, spill: Spill) -> bool:
    if spill.head is None or store.log.holds(spill.head):
        return False
    return all(each.head != spill.head for each in store.log.lost_heads())


def is_all_that_was_lost(store: Store, spill: Spill) -> bool:
    """Whether the log still holds every change that others had made before the spill's command ended."""
    return spill.floor is None or store.log.holds(spill.floor)


def _write(store: Store, txn: Transaction, spill: Spill, inputs: HandIn, prior_state: PriorState) -> None:
    events = take_in(WorkingState(txn.id, prior_state.records), inputs)
    kept: list[Event] = [LateResultsKept(txn=txn.id, payload=inputs)]
    kept += [AnswersKept(txn=txn.id, payload=ProviderAnswers(spill.answers))] if spill.answers else []
    if spill.head and _has_untold_loss(store, spill):
        made_good = tuple(spill.links) if is_all_that_was_lost(store, spill) else ()
        kept.append(HeadLost(txn=txn.id, head=spill.head, made_good=made_good))
    writes = frozenset(each.address for each in events) | {
        each.previous for each in events if isinstance(each, Moved)
    }
    txn.begin(Claim(writes, notes=writes), prior_state.records)
    taken = sum(isinstance(each, RecordChanged | ChangeFailed) for each in events)
    txn.close(
        "succeeded",
        {"taken in": taken},
        events=[*kept, *events],
        under_lock=lambda: _excuse(store, txn.signer, txn.id, events),
    )


def _excuse(store: Store, signer: Signer, txn: str, events: Sequence[Event]) -> list[Event]:
    """A log that fell back may have lost the approvals. The results still go in, and it says so."""
    try:
        store.require_allowed(events, signer)
    except Refused:
        return [ResultsUnapproved(txn=txn)]
    return []
