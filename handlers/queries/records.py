"""The records and outputs, now or at any revision."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...domain.address import Address
from ...domain.errors import NotFound, did_you_mean
from ...domain.records.record import Output
from ...domain.state.history import RecordRow, revision_name
from ...store.store import Store
from ..options import At, Command, TypedAddress
from ..project.session import Session
from .revisions import AsOf, as_of


class ReadRecords(Command, At):
    pass


class ReadRecord(ReadRecords):
    address: TypedAddress


@dataclass(frozen=True, slots=True)
class RecordSummary:
    """What can be said of a record without its key."""

    address: Address
    mode: str
    type: str
    provider: str
    provider_key: str
    provider_version: str
    revision: int
    id: str
    dependencies: tuple[Address, ...]
    tainted: bool
    create_before_destroy: bool
    prevent_destroy: bool
    txn: str
    updated_at: datetime
    applied_at: datetime | None
    refreshed_at: datetime | None
    drift: str | None
    changed_in: str | None  # the estate's revision, where `revision` is the record's own counter


def no_record(address: Address, known: Iterable[Address], when: str = "") -> NotFound:
    return NotFound(
        f"{address} has no record{when}",
        hint=did_you_mean(address, known) or "`deed state list` prints the addresses.",
    )


def store_at(session: Session, command: ReadRecords) -> tuple[Store | None, AsOf | None]:
    if command.at is None:
        session.require_project()
        return session.open_for_reading(), None
    store = session.open_existing()
    then = as_of(store, command.at)
    for note in then.notes:
        session.note(note)
    return store, then


def record_rows(store: Store, then: AsOf | None) -> list[RecordRow]:
    rows = map(RecordRow, then.versions()) if then else store.state.records()
    return sorted(rows, key=lambda row: row.step.event.address)


def outputs_at(store: Store, then: AsOf | None) -> dict[Address, Output]:
    return store.outputs(then.outputs() if then else store.state.outputs())


def drift_statuses(store: Store, then: AsOf | None) -> dict[Address, str]:
    return {} if then else {address: mark.seen.status for address, mark in store.state.marks().items()}


def summary_fields(row: RecordRow, marks: dict[Address, str]) -> dict[str, Any]:
    version = row.step.event
    assert version.metadata is not None
    shown = {"mode", "type", "provider", "provider_key", "provider_version", "dependencies"}
    return {
        "address": version.address,
        **version.metadata.model_dump(
            include=shown | {"tainted", "create_before_destroy", "prevent_destroy"}
        ),
        "revision": version.revision,
        "id": version.resource,
        "txn": version.txn,
        "updated_at": row.step.at,
        "applied_at": row.applied_at,
        "refreshed_at": row.read_at,
        "drift": marks.get(version.address),
        "changed_in": revision_name(row.step.revision),
    }


def never_recorded(store: Store, address: Address) -> NotFound:
    hint = did_you_mean(address, store.history.every_address()) or "`deed state list` prints the addresses."
    return NotFound(f"nothing has ever been recorded at {address}", hint=hint)
