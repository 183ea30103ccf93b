"""Questions that a reader asks while paging through the history, each cheap enough to ask for every row."""

import re
from collections.abc import Iterator
from typing import Any

from ..domain.address import Address
from ..domain.events import RecordChanged, Sealed
from ..domain.state.history import OutputRow, ResourceEntry, TransactionRow
from . import rows
from .projections import Projections


class BrowseQueries:
    def __init__(self, projections: Projections) -> None:
        self._execute = projections.execute

    def revisions(self, first: int, last: int) -> list[TransactionRow]:
        condition = "t.txn IN (SELECT txn FROM revisions WHERE revision BETWEEN ? AND ?) ORDER BY t.revision"
        return self._transactions(condition, first, last)

    def closed_or_opened_after(self, link: int, limit: int) -> list[TransactionRow]:
        """The newest of them, oldest first."""
        opened = "t.outcome IS NULL AND (SELECT min(link) FROM acts WHERE txn_seq = t.seq) > ?1"
        return self._transactions(
            f"t.closed_link > ?1 OR ({opened}) ORDER BY t.seq DESC LIMIT ?2", link, limit
        )[::-1]

    def touching(self, resource: str, before: int, limit: int) -> tuple[list[TransactionRow], int]:
        """The transactions with a step of the resource, newest first; and how many older ones there are."""
        condition = "t.txn IN (SELECT txn FROM steps WHERE resource = ?) AND t.kind != 'key' AND t.seq < ?"
        found = self._transactions(f"{condition} ORDER BY t.seq DESC LIMIT ?", resource, before, limit)
        (count,) = self._column(f"SELECT count(*) FROM transactions t WHERE {condition}", resource, before)
        return found, count - len(found)

    def steps_of(self, resource: str, txn: str) -> list[ResourceEntry[Any]]:
        query = f"SELECT {rows.STEP_COLUMNS} FROM steps s WHERE s.txn = ? AND +s.resource = ? ORDER BY s.seq"
        return [rows.step(row) for row in self._execute(query, (txn, resource))]

    def addresses_in(self, txn: str) -> list[Address]:
        """Those of the resources that it has steps of, in order."""
        return self._column("SELECT address FROM steps WHERE txn = ? GROUP BY address ORDER BY min(seq)", txn)

    def last_changes(self, resource: str, first: int, last: int) -> dict[str, int]:
        """For each attribute, the last step between these two that changed it."""
        query = (
            "SELECT name.value, max(s.seq) FROM steps s, json_each(s.fields, '$.attributes') name"
            " WHERE s.resource = ? AND s.is_version = 1 AND s.seq BETWEEN ? AND ? GROUP BY name.value"
        )
        return dict(self._execute(query, (resource, first, last)))

    def kinds_of(self, resource: str) -> list[tuple[str, str, str]]:
        """Each provider, mode and type that its record has had."""
        parts = ", ".join(f"json_extract(fields, '$.facts.{name}')" for name in ("provider", "mode", "type"))
        query = (
            f"SELECT DISTINCT {parts} FROM steps WHERE resource = ? AND is_version = 1 AND token IS NOT NULL"
        )
        return self._execute(query, (resource,)).fetchall()

    def actors(self) -> list[str]:
        return self._column("SELECT DISTINCT actor FROM transactions ORDER BY actor")

    def versions_after(self, seq: int) -> Iterator[ResourceEntry[RecordChanged]]:
        query = (
            f"SELECT {rows.STEP_COLUMNS} FROM steps s WHERE s.seq > ? AND s.is_version AND s.token NOT NULL"
        )
        return map(rows.step, self._execute(f"{query} ORDER BY s.seq", (seq,)))

    def outputs_after(self, seq: int) -> Iterator[OutputRow]:
        query = f"SELECT {rows.OUTPUT_COLUMNS} FROM output_versions v WHERE v.seq > ? ORDER BY v.seq"
        return map(rows.output, self._execute(query, (seq,)))

    def snapshots(self) -> dict[str, str]:
        """Each that was ever applied, with the last transaction that applied it."""
        return dict(
            self._execute("SELECT snapshot, txn FROM transactions WHERE snapshot NOT NULL ORDER BY seq")
        )

    def with_findings(self) -> list[tuple[int, str]]:
        """The `seq` and id of each transaction whose reads found a record drifted."""
        found = "SELECT txn_seq FROM acts WHERE action = 'drifted'"
        return self._execute(f"SELECT seq, txn FROM transactions WHERE seq IN ({found})").fetchall()

    def mentioning(self, text: str) -> set[int]:
        """The `seq` of each whose readable fields or addresses may hold the text, in any letter case."""
        query = (
            "SELECT seq FROM transactions WHERE instr(lower(opened), ?1) UNION SELECT txn_seq FROM acts"
            " WHERE resource IN (SELECT resource FROM names WHERE instr(lower(address), ?1))"
            " UNION SELECT txn_seq FROM acts WHERE resource IS NULL AND action IS NOT NULL"
        )
        # Only plain letters are sure to be spelt alike there, and to have a lower case in SQLite.
        plain = max(re.findall(r"[\w -]*", text, re.ASCII), key=len)
        return set(self._column(query, plain.lower()))

    def sealed_values(self) -> Iterator[tuple[str, int, Sealed[Any] | None]]:
        """Each version of each record and output, oldest first, with its owner and its `txn_seq`."""
        for owner, table, condition in (
            ("resource", "steps", "is_version"),
            ("name", "output_versions", "1"),
        ):
            query = (
                f"SELECT v.{owner}, t.seq, token, place FROM {table} v CROSS JOIN transactions t USING (txn)"
                f" WHERE {condition} ORDER BY v.seq"
            )
            for name, seq, token, place in self._execute(query):
                yield name, seq, rows.sealed(token, place, None)

    def _transactions(self, condition: str, *parameters: Any) -> list[TransactionRow]:
        found = self._execute(f"{rows.SELECT_TRANSACTIONS} WHERE {condition}", parameters)
        return [rows.transaction(row) for row in found]

    def _column(self, query: str, *parameters: Any) -> list[Any]:
        return [value for (value,) in self._execute(query, parameters)]
