"""`deed key wrap`: protect the keyring with a passphrase."""

from ....domain.errors import DeedError
from ...project.session import Session
from .show import Keys, show_keys


def wrap_keys(session: Session, passphrase: str) -> Keys:
    if not passphrase:
        raise DeedError("the passphrase is empty", hint="Give one that is long and hard to guess.")
    store = session.open_for_writing(create=False)
    with store.commit_lock():
        store.sealing_key()  # wrapping a keyring that is not this estate's would only look like success
        store.keyring.wrap(passphrase)
    return show_keys(session)
