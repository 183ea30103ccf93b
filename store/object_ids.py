"""An index of objects' ids and ARNs.

Those are sealed, and the projections are made without a key. So this is made on first use and kept up from
there, beside the projections, and it holds only keyed digests.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from ..domain.errors import KeyUnavailable
from ..domain.events import RecordChanged
from ..domain.records.record import ResourceObject
from ..domain.state.history import ResourceEntry
from ..domain.values.value import is_covered
from .store import Store

_NAMING = ("id", "arn")
_BATCH = 1000  # others wait to fold their commits while one is written

Ids = frozenset[tuple[str, bool]]  # each with whether it is secret
_NONE: tuple[Ids, Ids] = frozenset(), frozenset()


class ObjectIds:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._held_in = lru_cache(maxsize=20_000)(self._open)

    def catch_up(self, report: Callable[[int, int], None]) -> None:
        store = self._store
        database, key = store.projections.database, store.sealing_key()
        last = database.execute("SELECT coalesce(max(seq), 0) FROM acts").fetchone()[0]
        columns = {"digest": str, "txn_seq": int, "resource": str, "secret": int}
        database.create_table("object_ids", columns, pk=tuple(columns), if_not_exists=True)
        database.create_table("object_ids_position", {"key": str, "act": int}, pk="key", if_not_exists=True)
        position = database.table("object_ids_position")
        done = next((row["act"] for row in position.rows_where("key = ?", [key.id])), None)
        if done is None:  # a new key, and the old one may be erased one day
            with database.atomic():
                database.table("object_ids").delete_where()
                position.delete_where()
        for start in range(done or 0, last, _BATCH):
            report(start, last)
            end = min(start + _BATCH, last)
            found = [
                (key.digest(text.encode(errors="replace")), txn_seq, resource, is_secret)
                for txn_seq, resource, ids in self._acts(start, end)
                for text, is_secret in ids
            ]
            with database.atomic():
                database.conn.executemany("INSERT OR IGNORE INTO object_ids VALUES (?, ?, ?, ?)", found)
                position.upsert({"key": key.id, "act": end}, pk="key")
        report(last, last)

    def transactions(self, object_id: str, *, reveal: bool) -> Iterator[int]:
        """The `seq` of each that concerned the object, highest first."""
        query = "SELECT txn_seq FROM object_ids WHERE digest = ? AND secret <= ? ORDER BY txn_seq DESC"
        return (seq for (seq,) in self._store.projections.execute(query, (self._digest(object_id), reveal)))

    def resources(self, object_id: str, txn_seq: int, *, reveal: bool) -> set[str]:
        """Those that held the object when the transaction touched them."""
        query = "SELECT resource FROM object_ids WHERE digest = ? AND txn_seq = ? AND secret <= ?"
        found = self._store.projections.execute(query, (self._digest(object_id), txn_seq, reveal))
        return {resource for (resource,) in found}

    def _digest(self, object_id: str) -> str:
        return self._store.sealing_key().digest(object_id.encode())

    def _acts(self, after: int, up_to: int) -> Iterator[tuple[int, str, Ids]]:
        found = self._store.projections.execute(
            "SELECT txn_seq, resource, step, (SELECT seq FROM steps WHERE resource = a.resource"
            " AND is_version = 1 AND seq < coalesce(a.step, (SELECT seq + 1 FROM steps WHERE link <= a.link"
            " ORDER BY link DESC, seq DESC LIMIT 1)) ORDER BY seq DESC LIMIT 1)"
            " FROM acts a WHERE seq > ? AND seq <= ? AND resource IS NOT NULL",
            (after, up_to),
        )
        for txn_seq, resource, step, earlier in found.fetchall():
            current_before, all_before = self._held_in(earlier) if earlier else _NONE
            current, every = self._held_in(step) if step else (current_before, all_before)
            # A deposed object that only stays is not concerned.
            yield txn_seq, resource, current_before | current | (all_before ^ every)

    def _open(self, step: int) -> tuple[Ids, Ids]:
        """Those of a version's current object, and of all its objects."""
        version: ResourceEntry[RecordChanged] = self._store.history.step_numbered(step)
        if version.event.metadata and version.event.metadata.mode == "managed":
            with suppress(KeyUnavailable):
                record = self._store.record(version.event)
                return _ids_of(record.current), frozenset[tuple[str, bool]]().union(
                    *map(_ids_of, record.objects)
                )
        return _NONE


def _ids_of(obj: ResourceObject | None) -> Ids:
    return frozenset(
        (str(value), is_covered((name,), obj.secret))
        for name in _NAMING
        if obj and (value := obj.object.attributes.get(name)) not in (None, "")
    )
