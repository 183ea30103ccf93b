"""`deed state list`: every record, without its values."""

from ...project.session import Session
from ...queries.records import (
    ReadRecords,
    RecordSummary,
    drift_statuses,
    record_rows,
    store_at,
    summary_fields,
)


def list_records(session: Session, command: ReadRecords) -> list[RecordSummary]:
    store, then = store_at(session, command)
    if store is None:
        return []
    marks = drift_statuses(store, then)
    return [RecordSummary(**summary_fields(row, marks)) for row in record_rows(store, then)]
