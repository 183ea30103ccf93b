"""`deed key show`: the keys that seal the log's values."""

from dataclasses import dataclass

from ...project.session import Session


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


def show_keys(session: Session, txn: str | None = None) -> Keys:
    store = session.open_for_reading()
    if store:
        session.warn_if_key_is_lost(store)
    keys = store.state.keys() if store else {}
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
