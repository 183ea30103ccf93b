"""Questions about the estate as it is now."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime

from ..domain.address import Address
from ..domain.errors import BrokenLog
from ..domain.events import ChangeStarted, DriftSeen
from ..domain.events.payloads import ObservedObject
from ..domain.records.record import Identity
from ..domain.state.history import DriftMarkRow, LockRow, OutputRow, RecordRow, ResourceEntry, TransactionRow
from . import rows
from .projections import Projections

_SELECT_RECORDS = (
    f"SELECT {rows.STEP_COLUMNS}, r.read_at, r.applied_at FROM records r JOIN steps s ON s.seq = r.step"
)


class StateQueries:
    def __init__(self, projections: Projections) -> None:
        self._projections = projections
        self._execute = projections.execute

    def addresses(self) -> list[Address]:
        return sorted(address for (address,) in self._execute("SELECT address FROM records WHERE live = 1"))

    def records(self) -> list[RecordRow]:
        return self._records("r.live = 1 ORDER BY r.rowid")

    def record(self, address: Address) -> RecordRow | None:
        return next(iter(self._records("r.address = ? AND +r.live = 1", address)), None)

    def unread_since_failure(self) -> frozenset[Address]:
        found = self._execute("SELECT address FROM records WHERE live = 1 AND failed_link IS NOT NULL")
        return frozenset(address for (address,) in found)

    def departed(self, addresses: Iterable[Address]) -> dict[Address, Identity]:
        """The resource that last left each address by deletion, where one did."""
        found = self._execute(
            "SELECT address, resource, revision FROM records"
            " WHERE address IN (SELECT value FROM json_each(?)) AND +live = 0 ORDER BY step",
            (json.dumps(list(addresses)),),
        )
        return {address: Identity(resource, revision) for address, resource, revision in found}

    def identity(self, resource: str) -> Identity:
        """A restored log may end before the resource's first event."""
        row = self._execute("SELECT revision FROM records WHERE resource = ?", (resource,)).fetchone()
        return Identity(resource, row[0] if row else 0)

    def address_of(self, resource: str) -> Address | None:
        row = self._execute("SELECT address FROM records WHERE resource = ? AND live", (resource,)).fetchone()
        return row[0] if row else None

    def edges(self) -> list[tuple[Address, Address]]:
        """Each dependent, with one of its dependencies."""
        return sorted(
            self._execute("SELECT r.address, e.dependency FROM edges e JOIN records r USING (resource)")
        )

    def outputs(self) -> list[OutputRow]:
        found = self._execute(
            f"SELECT {rows.OUTPUT_COLUMNS} FROM outputs o JOIN output_versions v ON v.seq = o.version"
            " WHERE v.token IS NOT NULL ORDER BY o.name"
        )
        return [rows.output(row) for row in found]

    def marks(self) -> dict[Address, DriftMarkRow]:
        """Those that count: a change under way may be what the read saw."""
        found = self._projections.database.query(
            "SELECT m.*, r.address, r.revision FROM marks m JOIN records r USING (resource)"
            " WHERE resource NOT IN (SELECT resource FROM intents)"
        )
        marks = {}
        for row in found:
            since, payload = row.pop("since"), rows.sealed(row.pop("token"), row.pop("place"), ObservedObject)
            seen = DriftSeen(**row | {"attributes": json.loads(row["attributes"]), "payload": payload})
            marks[seen.address] = DriftMarkRow(seen, datetime.fromisoformat(since))
        return marks

    def intents(self) -> list[ResourceEntry[ChangeStarted]]:
        query = (
            f"SELECT {rows.STEP_COLUMNS} FROM intents i CROSS JOIN steps s ON s.seq = i.step ORDER BY i.step"
        )
        return [rows.step(row) for row in self._execute(query)]

    def locks(self) -> list[LockRow]:
        held = self._projections.database.table("locks").rows_where(order_by="address")
        return [LockRow(row["txn"], row["address"], row["kind"], rows.moment(row["until"])) for row in held]

    def open_transactions(self) -> list[TransactionRow]:
        found = self._execute(f"{rows.SELECT_TRANSACTIONS} WHERE t.outcome IS NULL ORDER BY t.seq")
        return [rows.transaction(row) for row in found]

    def last_revision(self) -> int:
        return self._execute("SELECT coalesce(max(revision), 0) FROM revisions").fetchone()[0]

    def keys(self) -> dict[str, bool]:
        """Whether each key is erased, oldest first. The last one seals new events."""
        found = list(self._projections.database.table("keys").rows_where(order_by="link"))
        if not found:
            raise BrokenLog("the projections have lost the estate's keys", hint="Run `deed rebuild`.")
        return {key["id"]: bool(key["erased"]) for key in found}

    def _records(self, condition: str, *parameters: str) -> list[RecordRow]:
        found = self._execute(f"{_SELECT_RECORDS} WHERE {condition}", parameters)
        now = datetime.now(UTC)
        return [RecordRow(rows.step(row), _if_past(row[7], now), rows.moment(row[8])) for row in found]


def _if_past(text: str | None, now: datetime) -> datetime | None:
    """A time in the future came from a wrong clock, and says nothing."""
    moment = rows.moment(text)
    return moment if moment and moment <= now else None
