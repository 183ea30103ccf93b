"""`deed key wrap`: protect the keyring with a passphrase."""

from ....domain.errors import DeedError, StalePlan
from ....store.keyring import Keyring
from ...options import AuditedCommand
from ...project.session import Session
from .show import Keys, show_keys


def wrap_keys(session: Session, passphrase: str) -> Keys:
    if not passphrase:
        raise DeedError("the passphrase is empty", hint="Give one that is long and hard to guess.")
    store = session.open_for_writing(create=False)
    if store.team:
        from ....store.team_keyring import recovery_for
        from ...operations.team_change import change_team

        return show_keys(session, change_team(session, AuditedCommand(), recovery_for(passphrase)).txn)
    with store.commit_lock():
        # Making it needs the current key: wrapping a keyring that lacks that would only look like success.
        txn, keyring = session.transaction("key", AuditedCommand(), store.position()), store.keyring
        if not isinstance(keyring, Keyring):
            raise StalePlan("the estate has just become a team's", hint="Run it again.")
        keyring.wrap(passphrase)
        txn.record_under_lock([], "succeeded", {"passphrase set": 1})
    return show_keys(session, txn.id)
