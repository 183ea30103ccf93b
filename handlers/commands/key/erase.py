"""`deed key erase`: destroy old keys, once all that is current is sealed under the new one."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ....domain.errors import KeyUnavailable, NotFound, Refused
from ....domain.events import Event, KeyErased, OutputRecorded, Resealed
from ....domain.events.payloads import (
    OutputValue,
)
from ....domain.state.locks import Claim
from ....domain.state.prior_state import PriorState
from ....store.blobs import Blobs
from ....store.keyring import sealing_key_of
from ....store.store import Store
from ...operations.approve import Declined
from ...operations.authorize import require_caller_has
from ...operations.state_edits import refuse_if_in_doubt
from ...options import AuditedCommand
from ...project.session import Session


class EraseKeys(AuditedCommand):
    keys: tuple[str, ...] = ()  # none: every key but the current one


@dataclass(frozen=True, slots=True)
class Erasure:
    keys: tuple[str, ...]
    revisions_lost: tuple[str, ...]  # can no longer be rolled back to
    txn: str | None = None


def erase_keys(session: Session, command: EraseKeys, approve: Callable[[Erasure], bool] | None) -> Erasure:
    store = session.open_for_writing(create=False)
    require_caller_has(session, store, "change keys", "admin")
    doomed = _doomed(store, command.keys)
    prior_state = store.prior_state()
    refuse_if_in_doubt(store, prior_state, {intent.address for intent in prior_state.intents})
    kept = _snapshots_to_keep(store, prior_state)
    erasure = Erasure(doomed, tuple(f"r{revision}" for revision in _revisions_lost(store, doomed, kept)))
    if approve is not None and not approve(erasure):
        raise Declined
    store.keyring.require_writable()  # once the log calls a key erased, nobody's deed will use it
    with session.transaction("key", command, prior_state.position) as txn:
        for snapshot in kept:
            with suppress(KeyUnavailable):  # erased earlier; its records are explained by their values
                txn.blobs.put_again(snapshot)
        txn.begin(Claim(frozenset({*prior_state.records, *prior_state.outputs})), prior_state.records)
        erased = [KeyErased(txn=txn.id, key=key) for key in doomed]
        txn.close(
            "succeeded",
            {"erased": len(doomed)},
            events=[*_resealed(store, txn.id, prior_state, doomed), *erased],
        )
    # Only once all that is current is durable under the new key.
    with store.commit_lock():
        for key in doomed:
            store.keyring.destroy(key)
    return Erasure(doomed, erasure.revisions_lost, txn.id)


def _doomed(store: Store, named: tuple[str, ...]) -> tuple[str, ...]:
    *older, current = store.state.keys()
    # One that the log calls erased may still be in the keyring, if a crash came between the two.
    erasable = [key for key in older if not store.state.keys()[key] or key in store.keyring.ids]
    for key in named:
        if key == current:
            raise Refused(f"key {key} is the current one", hint="Run `deed key rotate` first.")
        if key not in erasable:
            raise NotFound(f"there is no key {key} to erase", hint="`deed key show` lists them.")
    if not erasable:
        raise Refused("there is no old key to erase", hint="Run `deed key rotate` first.")
    return tuple(dict.fromkeys(named or erasable))


def _snapshots_to_keep(store: Store, prior_state: PriorState) -> set[str]:
    """Only what explains the estate today: an older snapshot may hold the very value that is to go."""
    newest = store.history.of_revision(store.state.last_revision())
    named = {record.metadata.snapshot for record in prior_state.records.values()}
    named |= {output.snapshot for output in prior_state.outputs.values()}
    return {newest.explained_by} if newest and newest.explained_by else set(filter(None, named))


def _revisions_lost(store: Store, doomed: tuple[str, ...], kept: set[str]) -> list[int]:
    lost = {revision for key in doomed for revision in store.history.revisions_sealed_by(key)}
    # A rollback under a new key still stands on the snapshot that it went back to.
    whole, blobs = store.history.whole_revisions(), Blobs(store)
    going = {snapshot for snapshot in set(whole.values()) - kept if blobs.key_of(snapshot) in doomed}
    return sorted(lost | {revision for revision, snapshot in whole.items() if snapshot in going})


def _resealed(store: Store, txn: str, prior_state: PriorState, doomed: tuple[str, ...]) -> Iterator[Event]:
    for row in store.state.records():
        version = row.step.event
        if sealing_key_of(version) in doomed and (record := prior_state.records.get(version.address)):
            yield Resealed(
                txn=txn,
                resource=version.resource,
                address=version.address,
                revision=version.revision,
                metadata=version.metadata,
                payload=record.sealed_part(),
            )
    for name, output in prior_state.outputs.items():
        yield OutputRecorded(
            txn=txn, name=name, snapshot=output.snapshot, resealed=True, payload=OutputValue.of(output)
        )
