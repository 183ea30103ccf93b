"""`deed state graph`: the recorded dependencies."""

from ....domain.address import Address
from ...project.session import Session
from ...queries.records import ReadRecords, store_at
from .list import list_records


def edges(session: Session, command: ReadRecords) -> list[tuple[Address, Address]]:
    """Each dependent, with one of its dependencies."""
    store, then = store_at(session, command)
    if store is not None and then is None:
        return store.state.edges()
    return [
        (each.address, dependency)
        for each in list_records(session, command)
        for dependency in each.dependencies
    ]
