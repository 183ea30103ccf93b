"""`deed state query`: CUE over the records, edges and outputs."""

from typing import Any

from ....domain.address import address_steps
from ....domain.records.record import Record
from ....domain.values.value import Marked, ValuePath, untyped
from ...documents import to_document
from ...options import Reveal
from ...project.session import Session
from ...queries.evaluated import Evaluated
from ...queries.records import ReadRecords, drift_statuses, outputs_at, record_rows, store_at, summary_fields


class Query(ReadRecords, Reveal):
    expression: str


def query(session: Session, command: Query) -> Evaluated:
    from .... import spec

    store, then = store_at(session, command)
    scope: dict[str, Any] = {"resources": {}, "edges": [], "outputs": {}}
    secret: set[ValuePath] = set()
    if store is not None:
        marks = drift_statuses(store, then)
        for row in record_rows(store, then):
            record: Record = store.record(row.step.event)
            address = record.address
            described = to_document(summary_fields(row, marks)) | {"name": str(address_steps(address)[-1])}
            scope["resources"][address] = described | {"attributes": untyped(record.attributes)}
            scope["edges"] += [{"from": address, "to": each} for each in record.metadata.dependencies]
            secret |= {
                ("resources", address, "attributes", *path)
                for path in (record.current.secret if record.current else ())
            }
        for name, output in outputs_at(store, then).items():
            scope["outputs"][name] = output.value
            secret |= {("outputs", name, *path) for path in output.secret}
    shown = spec.query(command.expression, Marked(scope, frozenset(secret)), reveal=command.reveal_sensitive)
    return Evaluated(shown.text, shown.value)
