"""Folding events into the indexes that an audit searches."""

from functools import lru_cache

from sqlite_utils import Database

from ..domain import events as ev
from ..domain.events.actions import action_of
from ..domain.state.history import output_resource


class AuditProjector:
    def __init__(self, database: Database) -> None:
        self._execute = database.conn.execute
        self._seq_of = lru_cache(maxsize=64)(self._look_up_seq)

    def opened(self, event: ev.TransactionOpened, link: int, started_at: str) -> None:
        seq = self._seq_of(event.txn)
        self._add(event.txn, link, started_at, None)
        self._execute("REPLACE INTO authors VALUES (?, ?)", (event.actor, seq))
        for key, value in event.meta.items():
            self._execute("REPLACE INTO meta VALUES (?, ?, ?)", (key, value, seq))
        if origin := event.origin and self._look_up_seq(event.origin):
            self._execute("REPLACE INTO authors SELECT name, ? FROM authors WHERE txn_seq = ?", (seq, origin))
            self._execute("REPLACE INTO meta SELECT key, value, ? FROM meta WHERE txn_seq = ?", (seq, origin))

    def step(self, event: ev.ResourceEvent, link: int, at: str, step: int | None) -> None:
        is_version = isinstance(event, ev.RecordChanged)
        self._add(event.txn, link, at, action_of(event), event.resource, step if is_version else None)
        if isinstance(event, ev.ChangeStarted):
            self._name(event.address, event.type, event.resource)
        elif isinstance(event, ev.RecordChanged) and event.metadata:
            self._name(event.address, event.metadata.type, event.resource)

    def output(self, event: ev.OutputRecorded | ev.OutputRemoved, link: int, at: str) -> None:
        resource = output_resource(event.name)
        # Which of the two it is shows only beside its last version.
        for action in ("create", "update") if isinstance(event, ev.OutputRecorded) else ("delete",):
            self._add(event.txn, link, at, action, resource)
        self._name(event.name, "output", resource)

    def act(self, event: ev.TransactionEvent, link: int, at: str) -> None:
        self._add(event.txn, link, at, action_of(event), getattr(event, "resource", None))
        if isinstance(event, ev.Proposed) and event.co_author:
            self._execute("REPLACE INTO authors VALUES (?, ?)", (event.co_author, self._seq_of(event.txn)))

    def _add(
        self,
        txn: str,
        link: int,
        at: str,
        action: str | None,
        resource: str | None = None,
        step: int | None = None,
    ) -> None:
        row = (self._seq_of(txn), link, at, action, resource, step)
        self._execute("INSERT INTO acts VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _name(self, address: str, type_name: str, resource: str) -> None:
        self._execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?)", (address, type_name, resource))

    def _look_up_seq(self, txn: str) -> int | None:
        row = self._execute("SELECT seq FROM transactions WHERE txn = ?", (txn,)).fetchone()
        return row and row[0]
