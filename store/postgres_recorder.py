"""eventsourcing's PostgreSQL recorder, over the backend's one connection and in fewer round trips."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import psycopg
from eventsourcing.persistence import IntegrityError, StoredEvent
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from psycopg.rows import DictRow
from psycopg.sql import SQL, Identifier
from psycopg.types.composite import register_composite

from ..domain.events import CHAIN_STREAM
from .errors import HeadMoved

Connect = Callable[[], AbstractContextManager[psycopg.Connection[DictRow]]]

# The commit lock is taken, the head is checked and the rows are written by one statement. Should another
# commit land after its snapshot was taken, the link's number is a key that only one of them can have.
_INSERT_AFTER_HEAD = SQL(
    "INSERT INTO {0} (originator_id, originator_version, topic, state)"
    " SELECT id, version, topic, state FROM unnest(%(ids)s::text[], %(versions)s::bigint[],"
    " %(topics)s::text[], %(states)b::bytea[]) WITH ORDINALITY AS new (id, version, topic, state, place)"
    " WHERE (SELECT pg_try_advisory_xact_lock(%(lock)s) AND position(%(previous)s IN state) > 0"
    " AND originator_version = %(link)s - 1"
    " FROM (SELECT * FROM {0} WHERE originator_id = %(chain)s ORDER BY originator_version DESC LIMIT 1) head)"
    " ORDER BY place"
)


class Recorder(PostgresApplicationRecorder):
    def __init__(self, connect: Connect, schema: str, table: str, commit_lock_key: int) -> None:
        super().__init__(_Datastore(connect, schema), events_table_name=table)
        self.is_optimistic = False
        self._connect, self._commit_lock_key = connect, commit_lock_key
        # Its table lock needs the right to rewrite rows, and the commit lock keeps commits in order already.
        self.lock_table_statements = []
        del self.sql_create_statements[self.create_insert_function_statement_index]

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int] | None:
        links = [row for row in stored_events if row.originator_id == CHAIN_STREAM]
        if len(links) != 1 or links[0].originator_version == 1:  # a new log, or one that is being restored
            return super().insert_events(stored_events, **kwargs)
        link = links[0]
        parameters = {
            "ids": [row.originator_id for row in stored_events],
            "versions": [row.originator_version for row in stored_events],
            "topics": [row.topic for row in stored_events],
            "states": [row.state for row in stored_events],
            "lock": self._commit_lock_key,
            "previous": json.loads(link.state)["previous"].encode(),
            "link": link.originator_version,
            "chain": CHAIN_STREAM,
        }
        with self._connect() as connection:
            try:
                statement = _INSERT_AFTER_HEAD.format(Identifier(self.events_table_name))
                written = connection.execute(statement, parameters).rowcount
            except psycopg.errors.UniqueViolation:
                written = 0
        if not written:
            raise HeadMoved if self.is_optimistic else IntegrityError("it changed in the middle of a commit")
        return None


class _Datastore(PostgresDatastore):
    """Its own pool is never opened."""

    def __init__(self, connect: Connect, schema: str) -> None:
        super().__init__("", "", "", "", "", schema=schema, originator_id_type="text")
        self._connect = connect

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        with self._connect() as connection:
            for row_type in self.psycopg_type_adapters.values():
                if not connection.adapters.types.get(row_type.oid):
                    register_composite(row_type, connection)
            yield connection
