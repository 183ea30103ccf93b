"""`deed key rotate`: seal new events with a new key."""

from ....domain.events import KeyRotated
from ...operations.authorize import require_caller_has
from ...options import AuditedCommand
from ...project.session import Session
from .show import Keys, show_keys


def rotate_key(session: Session, command: AuditedCommand) -> Keys:
    store = session.open_for_writing(create=False)
    require_caller_has(session, store, "change keys", "admin")
    txn = session.transaction("key", command, store.position())
    with store.commit_lock():
        key = store.keyring.add_new_key()
        txn.record_under_lock([KeyRotated(txn=txn.id, key=key.id)], "succeeded", {"rotated": 1})
    return show_keys(session, txn.id)
