"""`deed blame`: for each attribute, the transaction that last changed it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from ...domain.errors import KeyUnavailable
from ...domain.events import Imported, RecordChanged, Refreshed
from ...domain.secrets.redaction import Redacted, redact
from ...domain.state.history import DriftMarkRow, ResourceEntry, revision_name
from ...store.store import Store
from ..options import Command, Reveal, TypedAddress
from ..project.session import Session
from ..queries.records import never_recorded


class Blame(Command, Reveal):
    address: TypedAddress


@dataclass(frozen=True, slots=True)
class BlameLine:
    """With `outside`, the actor is whoever's read found the change. Who made it is not known."""

    path: str
    actor: str
    txn: str
    revision: str | None
    at: datetime
    kind: str
    reason: str | None
    outside: bool
    imported: bool
    value: Redacted | None
    has_value: bool  # False without the key


def blame(session: Session, command: Blame) -> list[BlameLine]:
    """For a resource that is deleted, its attributes as they last were."""
    store, reveal = session.open_existing(), command.reveal_sensitive
    resource = store.history.resource_at(command.address)
    if resource is None:
        raise never_recorded(store, command.address)
    last = store.history.last_version(resource)
    if last and last.event.address != command.address:
        session.note(f"{command.address} was moved to {last.event.address}.")
    if last is None or last.event.metadata is None:
        session.note(
            f"{command.address} has no record now" + (f", since txn {last.event.txn}." if last else ".")
        )
    values = _last_values(store, last, reveal)
    mark = store.state.marks().get(last.event.address) if last and last.event.metadata else None
    transaction = cache(store.history.transaction)

    def line(
        name: str, txn: str, at: datetime, shown: Redacted | None, *, outside: bool, imported: bool
    ) -> BlameLine:
        row = transaction(txn)
        opened, revision = row.opened, revision_name(row.revision)
        value = None if shown is None else shown.get(name)
        return BlameLine(
            name,
            opened.actor,
            txn,
            revision,
            at,
            opened.kind,
            opened.reason,
            outside,
            imported,
            value,
            shown is not None,
        )

    lines = {
        name: line(
            name,
            step.event.txn,
            step.at,
            values,
            outside=isinstance(step.event, Refreshed),
            imported=isinstance(step.event, Imported),
        )
        for name, step in store.history.last_changes(resource).items()
    }
    if mark and mark.seen.status == "gone":
        session.note(f"{mark.seen.address} was found deleted outside deed, by txn {mark.seen.txn}.")
    elif mark:
        observed = _observed(store, mark, reveal)
        lines |= {
            name: line(name, mark.seen.txn, mark.since, observed, outside=True, imported=False)
            for name in mark.seen.attributes
        }
    return [lines[name] for name in sorted(lines)]


def _last_values(store: Store, version: ResourceEntry[RecordChanged] | None, reveal: bool) -> Redacted | None:
    with suppress(KeyUnavailable):
        while version is not None:
            if version.event.metadata and (obj := store.record(version.event).current):
                return redact(obj.object.attributes, obj.secret, reveal=reveal)
            version = store.history.version_before(version)
    return None


def _observed(store: Store, mark: DriftMarkRow, reveal: bool) -> Redacted | None:
    with suppress(KeyUnavailable):
        found = store.open(mark.seen.payload)
        return redact(found.observed, found.secret, reveal=reveal)
    return None
