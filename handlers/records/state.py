"""`deed state list|show|query|graph|dependents` and `deed output`: the records, now or at any revision."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...domain.address import Address, address_steps, is_within
from ...domain.errors import NotFound, did_you_mean
from ...domain.graph import reachable, reversed_edges
from ...domain.history import RecordRow
from ...domain.records import Output, Record
from ...domain.secrets import masked
from ...domain.values import Marked, Value, ValuePath, untyped
from ...store.store import Store
from ..command import Command, TypedAddress
from ..documents import to_document
from ..evaluated import Evaluated
from ..moments import revision_of
from ..project.session import Session


class Look(Command):
    at: str | None = None


class LookAt(Look):
    address: TypedAddress


class Query(Look):
    expression: str


class LookAtOutputs(Look):
    name: TypedAddress | None = None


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


@dataclass(frozen=True, slots=True)
class RecordView(RecordSummary):
    schema_version: int
    attributes: Any
    deposed: dict[str, Any]


@dataclass(frozen=True, slots=True)
class OutputView:
    value: Value
    sensitive: bool
    description: str


def list_records(session: Session, command: Look) -> list[RecordSummary]:
    store, revision = _store_at(session, command)
    if store is None:
        return []
    marks = _marks(store, revision)
    return [RecordSummary(**_summary(row, marks)) for row in _rows(store, revision)]


def show_record(session: Session, command: LookAt) -> RecordView:
    store, revision = _store_at(session, command)
    row = store and _row(store, command.address, revision)
    if store is None or row is None:
        known = [each.step.event.address for each in _rows(store, revision)] if store else []
        raise no_record(command.address, known, f" at r{revision}" if revision is not None else "")
    record, reveal = store.record(row.step.event), command.reveal_sensitive
    return RecordView(
        **_summary(row, _marks(store, revision)),
        schema_version=record.current.object.schema_version if record.current else 0,
        attributes=record.current and masked(record.attributes, record.current.secret, reveal=reveal),
        deposed={
            key: masked(held.object.attributes, held.secret, reveal=reveal)
            for key, held in record.deposed.items()
        },
    )


def query(session: Session, command: Query) -> Evaluated:
    from ... import spec

    store, revision = _store_at(session, command)
    scope: dict[str, Any] = {"resources": {}, "edges": [], "outputs": {}}
    secret: set[ValuePath] = set()
    if store is not None:
        marks = _marks(store, revision)
        for row in _rows(store, revision):
            record: Record = store.record(row.step.event)
            address = record.address
            described = to_document(_summary(row, marks)) | {"name": str(address_steps(address)[-1])}
            scope["resources"][address] = described | {"attributes": untyped(record.attributes)}
            scope["edges"] += [{"from": address, "to": each} for each in record.facts.dependencies]
            secret |= {
                ("resources", address, "attributes", *path)
                for path in (record.current.secret if record.current else ())
            }
        for name, output in _outputs(store, revision).items():
            scope["outputs"][name] = output.value
            secret |= {("outputs", name, *path) for path in output.secret}
    shown = spec.query(command.expression, Marked(scope, frozenset(secret)), reveal=command.reveal_sensitive)
    return Evaluated(shown.text, shown.value)


def edges(session: Session, command: Look) -> list[tuple[Address, Address]]:
    """Each dependent, with one of its dependencies."""
    store, revision = _store_at(session, command)
    if store is not None and revision is None:
        return store.present.edges()
    return [
        (each.address, dependency)
        for each in list_records(session, command)
        for dependency in each.dependencies
    ]


def dependents(session: Session, command: LookAt) -> list[Address]:
    records = {each.address: each.dependencies for each in list_records(session, command)}
    start = {address for address in records if is_within(address, command.address)}
    if not start:
        raise no_record(command.address, records)
    return sorted(reachable(start, reversed_edges(records).__getitem__) - start)


def outputs(session: Session, command: LookAtOutputs) -> dict[Address, OutputView]:
    store, revision = _store_at(session, command)
    found = _outputs(store, revision) if store else {}
    if command.name is not None and command.name not in found:
        raise NotFound(
            f"no output {command.name} is recorded",
            hint=did_you_mean(command.name, found) or "Outputs are recorded by `deed apply`.",
        )
    return {
        name: OutputView(
            masked(each.value, each.secret, reveal=command.reveal_sensitive),
            bool(each.secret),
            each.description,
        )
        for name, each in found.items()
        if command.name in (None, name)
    }


def no_record(address: Address, known: Iterable[Address], when: str = "") -> NotFound:
    return NotFound(
        f"{address} has no record{when}",
        hint=did_you_mean(address, known) or "`deed state list` prints the addresses.",
    )


def _store_at(session: Session, command: Look) -> tuple[Store | None, int | None]:
    if command.at is None:
        session.require_project()
        return session.reading(), None
    store = session.history()
    return store, revision_of(store, command.at)


def _rows(store: Store, revision: int | None) -> list[RecordRow]:
    if revision is None:
        rows = store.present.records()
    else:
        rows = [RecordRow(step) for step in store.past.versions_at(revision) if step.event.facts]
    return sorted(rows, key=lambda row: row.step.event.address)


def _row(store: Store, address: Address, revision: int | None) -> RecordRow | None:
    if revision is None:
        return store.present.record(address)
    step = store.past.version_of(address, revision)
    return step and RecordRow(step)


def _outputs(store: Store, revision: int | None) -> dict[Address, Output]:
    return store.outputs(store.present.outputs() if revision is None else store.past.outputs_at(revision))


def _marks(store: Store, revision: int | None) -> dict[Address, str]:
    return (
        {address: mark.seen.status for address, mark in store.present.marks().items()}
        if revision is None
        else {}
    )


def _summary(row: RecordRow, marks: dict[Address, str]) -> dict[str, Any]:
    version = row.step.event
    assert version.facts is not None
    shown = {"mode", "type", "provider", "provider_key", "provider_version", "dependencies"}
    return {
        "address": version.address,
        **version.facts.model_dump(include=shown | {"tainted", "create_before_destroy", "prevent_destroy"}),
        "revision": version.revision,
        "id": version.resource,
        "txn": version.txn,
        "updated_at": row.step.at,
        "applied_at": row.applied_at,
        "refreshed_at": row.read_at,
        "drift": marks.get(version.address),
    }
