"""`deed state dependents`: all that depends on a resource or a module."""

from ....domain.address import Address, is_within
from ....domain.graph import reachable, reversed_edges
from ...project.session import Session
from ...queries.records import ReadRecord, no_record
from .list import list_records


def dependents(session: Session, command: ReadRecord) -> list[Address]:
    records = {each.address: each.dependencies for each in list_records(session, command)}
    start = {address for address in records if is_within(address, command.address)}
    if not start:
        raise no_record(command.address, records)
    return sorted(reachable(start, reversed_edges(records).__getitem__) - start)
