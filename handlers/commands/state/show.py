"""`deed state show`: one record."""

from dataclasses import dataclass

from ....domain.address import Address
from ....domain.secrets.redaction import Redacted, redact
from ....domain.state.history import RecordRow
from ....store.store import Store
from ...options import Reveal
from ...project.session import Session
from ...queries.records import (
    ReadRecord,
    RecordSummary,
    drift_statuses,
    no_record,
    record_rows,
    store_at,
    summary_fields,
)
from ...queries.revisions import AsOf


class ShowRecord(ReadRecord, Reveal):
    pass


@dataclass(frozen=True, slots=True)
class RecordView(RecordSummary):
    schema_version: int
    attributes: Redacted | None
    deposed: dict[str, Redacted]


def show_record(session: Session, command: ShowRecord) -> RecordView:
    store, then = store_at(session, command)
    row = store and _row(store, command.address, then)
    if store is None or row is None:
        known = [each.step.event.address for each in record_rows(store, then)] if store else []
        raise no_record(command.address, known, f" at {then.name}" if then else "")
    record, reveal = store.record(row.step.event), command.reveal_sensitive
    return RecordView(
        **summary_fields(row, drift_statuses(store, then)),
        schema_version=record.current.object.schema_version if record.current else 0,
        attributes=record.current and redact(record.attributes, record.current.secret, reveal=reveal),
        deposed={
            key: redact(obj.object.attributes, obj.secret, reveal=reveal)
            for key, obj in record.deposed.items()
        },
    )


def _row(store: Store, address: Address, then: AsOf | None) -> RecordRow | None:
    if then is None:
        return store.state.record(address)
    step = then.version_of(address)
    return step and RecordRow(step)
