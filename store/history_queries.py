"""Questions about how the estate came to be. Each is answered from an index, whatever the log's length."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any

from ..domain.address import Address
from ..domain.events import (
    Amended,
    ChangeStarted,
    Created,
    Imported,
    Moved,
    RecordChanged,
    Refreshed,
    ResourceEvent,
    SideEffect,
    Triggered,
    Vanished,
)
from ..domain.immutable import immutable
from ..domain.state.history import OutputRow, ResourceEntry, TransactionRow
from . import rows
from .projections import Projections
from .projector import timestamp


@immutable
class Filter:
    kinds: Collection[str] = ()
    resources: Collection[str] | None = None
    with_revision: bool = False
    limit: int | None = None
    after_link: int | None = None  # still open then, or opened since


class HistoryQueries:
    def __init__(self, projections: Projections) -> None:
        self._execute = projections.execute

    def transactions(self, wanted: Filter) -> list[TransactionRow]:
        """Newest first."""
        conditions, parameters = ["1"], list[Any]()
        if wanted.after_link is not None:
            conditions.append("coalesce(t.closed_link > ?, 1)")
            parameters.append(wanted.after_link)
        if wanted.kinds:
            conditions.append(f"t.kind IN ({_marks(wanted.kinds)})")
            parameters += wanted.kinds
        if wanted.resources is not None:
            conditions.append(
                f"t.txn IN (SELECT txn FROM steps WHERE resource IN ({_marks(wanted.resources)}))"
            )
            parameters += wanted.resources
        if wanted.with_revision:
            conditions.append("t.revision IS NOT NULL")
        limit = -1 if wanted.limit is None else wanted.limit
        return self._transactions(
            f"{' AND '.join(conditions)} ORDER BY t.seq DESC LIMIT ?", *parameters, limit
        )

    def oldest_first(self) -> Iterator[TransactionRow]:
        return map(rows.transaction, self._execute(f"{rows.SELECT_TRANSACTIONS} ORDER BY t.seq"))

    def transaction(self, txn: str) -> TransactionRow:
        return self._transactions("t.txn = ?", txn)[0]

    def find_transaction(self, txn: str) -> TransactionRow | None:
        return next(iter(self._transactions("t.txn = ?", txn)), None)

    def recoveries_of(self, txn: str | None) -> list[str]:
        """The transactions that took in its late results, or with None anyone's, oldest first."""
        found = self._execute(
            "SELECT txn FROM transactions WHERE kind = 'recover' AND outcome = 'succeeded'"
            " AND json_extract(opened, '$.results_of') = coalesce(?, json_extract(opened, '$.results_of'))"
            " ORDER BY seq",
            (txn,),
        )
        return [each for (each,) in found]

    def last_link_with_a_step(self) -> int:
        return self._scalar("SELECT link FROM steps ORDER BY seq DESC LIMIT 1") or 0

    def starting_with(self, prefix: str, limit: int) -> list[TransactionRow]:
        return self._transactions(
            "t.txn >= ? AND t.txn < ? ORDER BY t.txn LIMIT ?", prefix, prefix + "g", limit
        )

    def of_revision(self, revision: int) -> TransactionRow | None:
        found = self._transactions("t.txn = (SELECT txn FROM revisions WHERE revision = ?)", revision)
        return found[0] if found else None

    def revision_at_time(self, moment: datetime) -> int:
        """The newest that had closed by then, or 0."""
        # Not the one with the latest time: each is by its own writer's clock.
        query = "SELECT max(revision) FROM revisions WHERE at <= ?"
        return self._scalar(query, timestamp(moment)) or 0

    def revision_at_link(self, link: int) -> int:
        query = "SELECT revision FROM revisions WHERE link <= ? ORDER BY link DESC, revision DESC LIMIT 1"
        return self._scalar(query, link) or 0

    def last_snapshot(self, up_to: int = 2**62) -> str | None:
        """That of the newest revision which came from a spec."""
        return self._scalar(
            "SELECT coalesce(r.explained_by, t.snapshot) AS snapshot FROM revisions r"
            " JOIN transactions t USING (txn)"
            " WHERE coalesce(r.explained_by, t.snapshot) IS NOT NULL AND r.revision <= ?"
            " ORDER BY r.revision DESC LIMIT 1",
            up_to,
        )

    def last_applied_snapshot(self) -> str | None:
        last = self.last_apply()
        return last and last.snapshot

    def last_apply(self, before: int = 2**62) -> TransactionRow | None:
        """The newest that kept a spec, among the transactions before the one with this `seq`."""
        condition = "t.kind = 'apply' AND t.snapshot IS NOT NULL AND t.seq < ? ORDER BY t.seq DESC LIMIT 1"
        return next(iter(self._transactions(condition, before)), None)

    def last_revision_explained_by(self, snapshot: str, up_to: int) -> int:
        query = "SELECT max(revision) FROM revisions WHERE explained_by = ? AND revision <= ?"
        return self._scalar(query, snapshot, up_to) or 0

    def whole_revisions(self) -> dict[int, str]:
        """Each with the snapshot that explains it."""
        return dict(self._execute("SELECT revision, explained_by FROM revisions WHERE explained_by NOT NULL"))

    def changed_something(self, txn: str) -> bool:
        return bool(
            self._scalar("SELECT 1 FROM steps WHERE txn = ? AND +is_version LIMIT 1", txn)
            or self._scalar("SELECT 1 FROM output_versions WHERE txn = ? LIMIT 1", txn)
        )

    def others_changed_since(self, link: int, txn: str) -> bool:
        """Whether any other transaction has a revision, or has begun one, after the link."""
        return bool(
            self._scalar("SELECT 1 FROM revisions WHERE link > ? LIMIT 1", link)
            or any(
                self.changed_something(other)
                for (other,) in self._execute("SELECT txn FROM transactions WHERE outcome IS NULL").fetchall()
                if other != txn
            )
        )

    def versions_at(self, revision: int) -> list[ResourceEntry[RecordChanged]]:
        """Each resource's last version up to the revision, those that left no record too."""
        return self._steps(
            "s.seq IN (SELECT (SELECT seq FROM steps WHERE resource = r.resource AND revision <= ?"
            " ORDER BY revision DESC, seq DESC LIMIT 1) FROM records r) ORDER BY s.seq",
            revision,
        )

    def versions_at_link(self, link: int) -> list[ResourceEntry[RecordChanged]]:
        """As a command that started there saw them: with the results of open transactions."""
        last = self._scalar(
            "SELECT seq FROM steps WHERE link <= ? ORDER BY link DESC, seq DESC LIMIT 1", link
        )
        return self._steps(
            "s.seq IN (SELECT (SELECT seq FROM steps WHERE resource = r.resource AND is_version = 1"
            " AND seq <= ? ORDER BY seq DESC LIMIT 1) FROM records r) ORDER BY s.seq",
            last or 0,
        )

    def version_of(self, address: Address, revision: int) -> ResourceEntry[RecordChanged] | None:
        """The record that stood at the address at that revision."""
        newest = "AND s.revision <= ? ORDER BY s.revision DESC, s.seq DESC LIMIT 1"
        # The last event at an address may be one resource leaving just after another has arrived.
        for imported in self._steps(
            f"s.address = ? {newest.replace('LIMIT 1', 'LIMIT 2')}", address, revision
        ):
            (last,) = self._steps(f"s.resource = ? {newest}", imported.event.resource, revision)
            if last.event.address == address and last.event.metadata:
                return last
        return None

    def version_before(self, step: ResourceEntry[Any]) -> ResourceEntry[RecordChanged] | None:
        condition = "s.resource = ? AND s.is_version = 1 AND s.seq < ? ORDER BY s.seq DESC LIMIT 1"
        return next(iter(self._steps(condition, step.event.resource, step.seq)), None)

    def version_numbered(self, resource: str, number: int) -> ResourceEntry[RecordChanged] | None:
        """By the record's own counter."""
        condition = "s.resource = ? AND s.is_version = 1 AND json_extract(s.fields, '$.revision') = ?"
        return next(iter(self._steps(f"{condition} ORDER BY s.seq DESC LIMIT 1", resource, number)), None)

    def adoptions_after(self, resource: str, txn: str) -> list[ResourceEntry[RecordChanged]]:
        """The objects that were imported as the resource, after the transaction had begun to change it."""
        began = "SELECT min(seq) FROM steps WHERE resource = s.resource AND +txn = ?"
        return self._steps(
            f"s.resource = ? AND s.topic = ? AND s.seq > ({began})", resource, Imported.TOPIC, txn
        )

    def last_version(self, resource: str) -> ResourceEntry[RecordChanged] | None:
        condition = "s.resource = ? AND s.is_version = 1 ORDER BY s.seq DESC LIMIT 1"
        return next(iter(self._steps(condition, resource)), None)

    def versions_after(self, step: ResourceEntry[Any], link: int) -> list[ResourceEntry[RecordChanged]]:
        """The resource's later versions, as far as the link."""
        condition = "s.resource = ? AND s.is_version = 1 AND s.seq > ? AND s.link <= ? ORDER BY s.seq"
        return self._steps(condition, step.event.resource, step.seq, link)

    def revisions_sealed_by(self, key: str) -> set[int]:
        """Those that hold a superseded version which the key sealed, or closed while it was current."""
        newest = self._scalar("SELECT max(revision) FROM revisions") or 0
        found: set[int] = set()
        for table, owner in (("steps", "resource"), ("output_versions", "name")):
            spans = self._execute(
                f"SELECT first, next FROM (SELECT token, revision AS first,"
                f" lead(revision) OVER (PARTITION BY {owner} ORDER BY seq) AS next"
                f" FROM {table} WHERE revision IS NOT NULL) WHERE next IS NOT NULL AND token LIKE ? || ':%'",
                (key,),
            )
            for first, following in spans:
                found.update(range(first, following))
        under_key = self._execute(
            "SELECT revision FROM revisions r WHERE"
            " (SELECT id FROM keys WHERE link < r.link ORDER BY link DESC LIMIT 1) = ?",
            (key,),
        )
        return (found | {revision for (revision,) in under_key}) - {newest}

    def versions_of(self, resource: str) -> list[ResourceEntry[RecordChanged]]:
        return self._steps("s.resource = ? AND s.is_version = 1 ORDER BY s.seq", resource)

    def requests_of(self, resource: str, link: int) -> list[ResourceEntry[ChangeStarted]]:
        condition = "s.resource = ? AND s.topic = ? AND s.link <= ? ORDER BY s.seq"
        return self._steps(condition, resource, ChangeStarted.TOPIC, link)

    def revisions_that_changed(self, resources: Collection[str]) -> set[int]:
        """Those that did more to one of them than take notes."""
        found = self._execute(
            "SELECT DISTINCT revision FROM steps WHERE resource IN (SELECT value FROM json_each(?))"
            " AND is_version = 1 AND topic NOT IN (?, ?, ?, ?)",
            (json.dumps(list(resources)), Amended.TOPIC, Refreshed.TOPIC, SideEffect.TOPIC, Triggered.TOPIC),
        )
        return {revision for (revision,) in found}

    def last_real_change(self, resource: str) -> ResourceEntry[RecordChanged] | None:
        """The last version that did more than take notes, or give it another address."""
        topics = [kind.TOPIC for kind in (Amended, Moved, Refreshed, SideEffect, Triggered, Vanished)]
        condition = f"s.resource = ? AND s.is_version = 1 AND s.topic NOT IN ({_marks(topics)})"
        return next(iter(self._steps(f"{condition} ORDER BY s.seq DESC LIMIT 1", resource, *topics)), None)

    def version_before_transaction(self, resource: str, txn: str) -> ResourceEntry[RecordChanged] | None:
        (first,) = self._steps("s.resource = ? AND +s.txn = ? ORDER BY s.seq LIMIT 1", resource, txn)
        return self.version_before(first)

    def steps_of(
        self, txn: str, resources: Collection[str] | None = None
    ) -> list[ResourceEntry[ResourceEvent]]:
        found = self._execute(
            f"SELECT {rows.STEP_COLUMNS}, s.resource FROM steps s WHERE s.txn = ? ORDER BY s.seq", (txn,)
        )
        return [rows.step(row) for row in found if resources is None or row[-1] in resources]

    def links_by_address(self, txn: str) -> list[tuple[Address, int]]:
        """The commits in which it wrote of each resource and output."""
        query = (
            "SELECT address, link FROM steps WHERE txn = ?1"
            " UNION SELECT name, link FROM output_versions WHERE txn = ?1"
        )
        return self._execute(query, (txn,)).fetchall()

    def steps_in_commit(self, link: int) -> list[ResourceEntry[ResourceEvent]]:
        return self._steps("s.link = ? ORDER BY s.seq", link)

    def step_numbered(self, seq: int) -> ResourceEntry[Any]:
        return self._steps("s.seq = ?", seq)[0]

    def versions_changing(
        self, resource: str, names: Collection[str], after: int, up_to: int
    ) -> Iterator[ResourceEntry[RecordChanged]]:
        """Oldest first, those between two steps that changed any of these attributes."""
        found = self._execute(
            f"SELECT {rows.STEP_COLUMNS} FROM steps s WHERE s.resource = ? AND s.is_version = 1"
            " AND s.seq > ? AND s.seq <= ? AND EXISTS (SELECT 1 FROM json_each(s.fields, '$.attributes')"
            " WHERE value IN (SELECT value FROM json_each(?))) ORDER BY s.seq",
            (resource, after, up_to, json.dumps(list(names))),
        )
        return map(rows.step, found)

    def last_beginning(self, resource: str, up_to: int) -> int:
        """The step that last made or imported the resource, as opposed to replacing it."""
        query = (
            "SELECT seq FROM steps WHERE resource = ? AND is_version = 1 AND seq <= ? AND (topic = ?"
            " OR (topic = ? AND json_extract(fields, '$.replaces') IS NULL)) ORDER BY seq DESC LIMIT 1"
        )
        return self._scalar(query, resource, up_to, Imported.TOPIC, Created.TOPIC) or 0

    def resource_at(self, address: Address) -> str | None:
        """The resource that has the address, or else the last that had it."""
        return self._scalar(
            "SELECT resource FROM records WHERE address = ? ORDER BY live DESC, step DESC LIMIT 1", address
        ) or self._scalar(
            "SELECT resource FROM steps WHERE address = ? ORDER BY revision DESC LIMIT 1", address
        )

    def every_address(self) -> list[Address]:
        return [address for (address,) in self._execute("SELECT DISTINCT address FROM records")]

    def last_changes(self, resource: str) -> dict[str, ResourceEntry[RecordChanged]]:
        """The step that last changed each attribute."""
        found = self._execute(
            f"SELECT {rows.STEP_COLUMNS}, a.name FROM attributes a JOIN steps s ON s.seq = a.step"
            " WHERE a.resource = ? ORDER BY a.name",
            (resource,),
        )
        return {row[-1]: rows.step(row) for row in found}

    def outputs_at(self, revision: int) -> list[OutputRow]:
        return self._outputs_when("revision <= ?", revision)

    def outputs_at_link(self, link: int) -> list[OutputRow]:
        return self._outputs_when("link <= ?", link)

    def outputs_of(self, txn: str) -> list[OutputRow]:
        return self._outputs("v.txn = ? ORDER BY v.name", txn)

    def outputs_in_commit(self, txn: str, link: int) -> list[OutputRow]:
        return self._outputs("v.txn = ? AND v.link = ? ORDER BY v.seq", txn, link)

    def output_before(self, version: OutputRow) -> OutputRow | None:
        found = self._outputs(
            "v.name = ? AND v.seq < ? ORDER BY v.seq DESC LIMIT 1", version.name, version.seq
        )
        return found[0] if found else None

    def _outputs_when(self, condition: str, bound: int) -> list[OutputRow]:
        return self._outputs(
            f"v.seq IN (SELECT (SELECT seq FROM output_versions WHERE name = o.name AND {condition}"
            " ORDER BY seq DESC LIMIT 1) FROM outputs o) AND v.token IS NOT NULL ORDER BY v.name",
            bound,
        )

    def _outputs(self, condition: str, *parameters: Any) -> list[OutputRow]:
        query = f"SELECT {rows.OUTPUT_COLUMNS} FROM output_versions v WHERE {condition}"
        return [rows.output(row) for row in self._execute(query, parameters)]

    def _steps(self, condition: str, *parameters: Any) -> list[ResourceEntry[Any]]:
        query = f"SELECT {rows.STEP_COLUMNS} FROM steps s WHERE {condition}"
        return [rows.step(row) for row in self._execute(query, parameters)]

    def _transactions(self, condition: str, *parameters: Any) -> list[TransactionRow]:
        found = self._execute(f"{rows.SELECT_TRANSACTIONS} WHERE {condition}", parameters)
        return [rows.transaction(row) for row in found]

    def _scalar(self, query: str, *parameters: Any) -> Any:
        row = self._execute(query, parameters).fetchone()
        return row[0] if row else None


def _marks(values: Collection[str]) -> str:
    return ", ".join("?" * len(values))
