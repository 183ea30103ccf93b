"""`deed key show|wrap|rotate|erase`: the keys that seal the log's values."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from ...domain.current import Current
from ...domain.errors import DeedError, KeyUnavailable, NotFound, Refused
from ...domain.events import Event, KeyErased, KeyRotated, OutputRecorded, Resealed
from ...domain.locks import Claim
from ...store.blobs import Blobs
from ...store.keyring import key_id_of
from ...store.store import Store
from ..applying.approval import Declined
from ..command import WritingCommand
from ..project.session import Session
from ..records.edit_state import refuse_if_in_doubt


class EraseKeys(WritingCommand):
    keys: tuple[str, ...] = ()  # none: every key but the current one


@dataclass(frozen=True, slots=True)
class Keys:
    current: str | None
    older: tuple[str, ...]
    erased: tuple[str, ...]
    key_file: str | None
    wrapped: bool
    actor: str
    signing_key: str  # the public half, for `trusted_signers`
    txn: str | None = None


@dataclass(frozen=True, slots=True)
class Erasure:
    keys: tuple[str, ...]
    revisions_lost: tuple[str, ...]  # can no longer be rolled back to
    txn: str | None = None


def show_keys(session: Session, txn: str | None = None) -> Keys:
    store = session.reading()
    if store:
        session.warn_if_key_is_lost(store)
    keys = store.present.keys() if store else {}
    usable = [key for key, erased in keys.items() if not erased]
    return Keys(
        usable[-1] if usable else None,
        tuple(usable[:-1]),
        tuple(key for key in keys if key not in usable),
        store.keyring.file.name if store else None,
        store is not None and store.keyring.is_wrapped,
        session.actor,
        session.caller.signer.public_key,
        txn,
    )


def wrap_keys(session: Session, passphrase: str) -> Keys:
    if not passphrase:
        raise DeedError("the passphrase is empty", hint="Give one that is long and hard to guess.")
    store = session.writing(create=False)
    with store.turn():
        store.sealing_key()  # wrapping a keyring that is not this estate's would only look like success
        store.keyring.wrap(passphrase)
    return show_keys(session)


def rotate_key(session: Session, command: WritingCommand) -> Keys:
    store = session.writing(create=False)
    txn = session.transaction("key", command, store.position())
    with store.turn():
        key = store.keyring.add_new_key()
        txn.record_in_turn([KeyRotated(txn=txn.id, key=key.id)], "succeeded", {"rotated": 1})
    return show_keys(session, txn.id)


def erase_keys(session: Session, command: EraseKeys, approve: Callable[[Erasure], bool] | None) -> Erasure:
    store = session.writing(create=False)
    doomed = _doomed(store, command.keys)
    current = store.current()
    refuse_if_in_doubt(store, current, {intent.address for intent in current.intents})
    kept = _snapshots_to_keep(store, current)
    erasure = Erasure(doomed, tuple(f"r{revision}" for revision in _revisions_lost(store, doomed, kept)))
    if approve is not None and not approve(erasure):
        raise Declined
    store.keyring.require_writable()  # once the log calls a key erased, nobody's deed will use it
    with session.transaction("key", command, current.position) as txn:
        for snapshot in kept:
            with suppress(KeyUnavailable):  # erased earlier; its records are explained by their values
                txn.blobs.put_again(snapshot)
        txn.begin(Claim(frozenset({*current.records, *current.outputs})), current.records)
        erased = [KeyErased(txn=txn.id, key=key) for key in doomed]
        txn.close(
            "succeeded", {"erased": len(doomed)}, events=[*_resealed(store, txn.id, current, doomed), *erased]
        )
    # Only once all that is current is durable under the new key.
    with store.turn():
        for key in doomed:
            store.keyring.destroy(key)
    return Erasure(doomed, erasure.revisions_lost, txn.id)


def _doomed(store: Store, named: tuple[str, ...]) -> tuple[str, ...]:
    *older, current = store.present.keys()
    # One that the log calls erased may still be in the keyring, if a crash came between the two.
    erasable = [key for key in older if not store.present.keys()[key] or key in store.keyring.ids]
    for key in named:
        if key == current:
            raise Refused(f"key {key} is the current one", hint="Run `deed key rotate` first.")
        if key not in erasable:
            raise NotFound(f"there is no key {key} to erase", hint="`deed key show` lists them.")
    if not erasable:
        raise Refused("there is no old key to erase", hint="Run `deed key rotate` first.")
    return tuple(dict.fromkeys(named or erasable))


def _snapshots_to_keep(store: Store, current: Current) -> set[str]:
    """Only what explains the estate today: an older snapshot may hold the very value that is to go."""
    newest = store.past.of_revision(store.present.last_revision())
    named = {record.facts.snapshot for record in current.records.values()}
    named |= {output.snapshot for output in current.outputs.values()}
    return {newest.explained_by} if newest and newest.explained_by else set(filter(None, named))


def _revisions_lost(store: Store, doomed: tuple[str, ...], kept: set[str]) -> list[int]:
    lost = {revision for key in doomed for revision in store.past.revisions_sealed_by(key)}
    # A rollback under a new key still stands on the snapshot that it went back to.
    whole, blobs = store.past.whole_revisions(), Blobs(store)
    going = {snapshot for snapshot in set(whole.values()) - kept if blobs.key_of(snapshot) in doomed}
    return sorted(lost | {revision for revision, snapshot in whole.items() if snapshot in going})


def _resealed(store: Store, txn: str, current: Current, doomed: tuple[str, ...]) -> Iterator[Event]:
    for row in store.present.records():
        version = row.step.event
        if key_id_of(version.payload.token) in doomed and (record := current.records.get(version.address)):
            yield Resealed(
                txn=txn,
                resource=version.resource,
                address=version.address,
                revision=version.revision,
                facts=version.facts,
                payload=record.sealed_part(),
            )
    for name, output in current.outputs.items():
        yield OutputRecorded(
            txn=txn, name=name, snapshot=output.snapshot, resealed=True, payload=output.sealed_part()
        )
