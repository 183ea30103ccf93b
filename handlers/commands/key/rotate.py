"""`deed key rotate`: seal new events with a new key."""

from ....domain.events import KeyRotated
from ...options import WritingCommand
from ...project.session import Session
from .show import Keys, show_keys


def rotate_key(session: Session, command: WritingCommand) -> Keys:
    store = session.writing(create=False)
    txn = session.transaction("key", command, store.position())
    with store.turn():
        key = store.keyring.add_new_key()
        txn.record_in_turn([KeyRotated(txn=txn.id, key=key.id)], "succeeded", {"rotated": 1})
    return show_keys(session, txn.id)
