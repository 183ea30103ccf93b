"""`deed locks`: what is locked, frozen or reserved."""

from datetime import UTC, datetime

from ...domain.state.locks import Lock
from ..project.session import Session


def list_locks(session: Session) -> list[Lock]:
    session.require_project()
    store = session.open_for_reading()
    return store.locks(datetime.now(UTC)) if store else []
