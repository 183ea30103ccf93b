"""The log in PostgreSQL, a table for each estate, with advisory locks for turns and for showing life."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from eventsourcing.persistence import ApplicationRecorder
from eventsourcing.postgres import PostgresApplicationRecorder, PostgresDatastore
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row
from psycopg.sql import SQL, Composed, Identifier
from psycopg.types.composite import register_composite

from ..domain.errors import StoreError
from .backend import HolderState, LogUnavailable
from .file_locks import lock_state, locked
from .keyring import KeyFile

# A peer that has vanished is noticed within about half a minute, at either end.
_CLIENT_DEFAULTS = {
    "application_name": "deed",
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SESSION_SETTINGS = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;"
    " SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'"
)
_IS_HELD = (
    "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND granted AND objsubid = 1"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
    " AND (classid::bigint << 32) | objid::bigint = %s"
)


class PostgresBackend:
    """Everything goes over one connection, so a write can never outlive the turn that allowed it."""

    def __init__(self, connection_string: str, estate: str, holders: Path) -> None:
        """`holders` is a directory of this host's, where a file lock can prove that a holder is dead."""
        try:
            self._parameters: dict[str, Any] = _CLIENT_DEFAULTS | conninfo_to_dict(connection_string)
        except psycopg.Error:
            raise _malformed() from None
        host, port, database = (str(self._parameters.get(part, "")) for part in ("host", "port", "dbname"))
        if "@" in host + port + database or (not port.replace(",", "").isdigit() and port):
            raise _malformed()  # an unescaped password has spilt into parts that messages repeat
        self.location = f"postgresql://{host}{f':{port}' if port else ''}/{database}"
        self._estate, self._holders = estate, holders
        self._events, self._keyring = f"deed_{estate}_events", f"deed_{estate}_keyring"
        self._connection: psycopg.Connection[DictRow] | None = None
        self._holding: set[str] = set()
        self._in_turn = False

    def exists(self) -> bool:
        return self._has_table(self._events)

    def recorder(self, *, create: bool) -> ApplicationRecorder:
        schema = self._one(
            "SELECT relnamespace::regnamespace::name FROM pg_class WHERE oid = to_regclass(%s)", self._events
        )
        datastore = _Datastore(
            self, (schema or "").strip('"') or self._one("SELECT current_schema()") or "public"
        )
        recorder = PostgresApplicationRecorder(datastore, events_table_name=self._events)
        # Its table lock needs the right to rewrite rows, and our turn keeps commits in order already.
        recorder.lock_table_statements = []
        del recorder.sql_create_statements[recorder.create_insert_function_statement_index]
        if create and not schema:
            with self._advisory_lock("creating"):  # estates share a row type
                recorder.create_table()
                self._one(
                    self._on_keyring("CREATE TABLE IF NOT EXISTS {} (one boolean PRIMARY KEY, content bytea)")
                )
        return recorder

    def notification_id(self, stream: str, version: int) -> int | None:
        query = SQL("SELECT notification_id FROM {} WHERE originator_id = %s AND originator_version = %s")
        return self._one(query.format(Identifier(self._events)), stream, version)

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._advisory_lock(f"turn {self._estate}"):
            self._in_turn = True
            try:
                yield
            finally:
                self._in_turn = False

    @contextmanager
    def hold(self, txn: str) -> Iterator[None]:
        with locked(self._holders / txn):
            self._one("SELECT pg_advisory_lock_shared(%s)", _lock_key(txn))
            self._holding.add(txn)
            try:
                yield
            finally:
                self._holding.discard(txn)
                self._release("SELECT pg_advisory_unlock_shared(%s)", txn)

    def holder(self, txn: str) -> HolderState:
        if lock_state(self._holders / txn) == "free":
            return "gone"
        return "running" if self._one(_IS_HELD, _lock_key(txn)) else "out of touch"

    def forget_holder(self, txn: str) -> None:
        (self._holders / txn).unlink(missing_ok=True)

    def reads_still_hold(self) -> bool:
        return True

    def close(self) -> None:
        if self._connection is not None and not self._in_turn and not self._holding:
            self._connection.close()
            self._connection = None

    def key_file(self, local: KeyFile) -> KeyFile:
        """The team's keyring, which is kept here only when wrapped. A bare one stays in the local file."""

        def read() -> bytes | None:
            shared = self._has_table(self._keyring) and self._one(self._on_keyring("SELECT content FROM {}"))
            return bytes(shared) if shared else local.read()

        def write(content: bytes, is_wrapped: bool) -> None:
            # A local file that differs from the team's may hold keys that are nowhere else.
            is_copied_here = (here := local.read()) is not None and here == read()
            if is_wrapped:
                upsert = "INSERT INTO {} VALUES (true, %s) ON CONFLICT (one) DO UPDATE SET content = %s"
                self._one(self._on_keyring(upsert), content, content)
            if is_copied_here or not is_wrapped:
                local.write(content, is_wrapped)

        return KeyFile(f"the keyring in {self.location} (or {local.name})", read, write)

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        try:
            if self._connection is None or self._connection.closed:
                if self._in_turn:
                    raise psycopg.OperationalError("the connection was lost")
                self._connection = self._connect()
            yield self._connection
        except psycopg.errors.DuplicateObject:
            raise  # eventsourcing expects it, for the row type
        except psycopg.Error as error:
            raise self._unavailable(error) from None

    def _connect(self) -> psycopg.Connection[DictRow]:
        connection = psycopg.Connection[DictRow].connect(
            autocommit=True, row_factory=dict_row, **self._parameters
        )
        connection.execute(_SESSION_SETTINGS)
        for txn in self._holding:
            connection.execute("SELECT pg_advisory_lock_shared(%s)", [_lock_key(txn)])
        return connection

    def _one(self, query: Any, *parameters: Any) -> Any:
        """The first value of the first row, if there is one."""
        was_open = self._connection is not None and not self._connection.closed
        try:
            with self.connection() as connection:
                cursor = connection.execute(query, parameters or None)
                row = cursor.fetchone() if cursor.description else None
        except LogUnavailable:
            # A connection that died while idle, as at a prompt, costs nothing to make again.
            if was_open and self._connection is not None and self._connection.closed and not self._in_turn:
                return self._one(query, *parameters)
            raise
        return next(iter(row.values())) if row else None

    @contextmanager
    def _advisory_lock(self, name: str) -> Iterator[None]:
        self._one("SELECT pg_advisory_lock(%s)", _lock_key(name))
        try:
            yield
        finally:
            self._release("SELECT pg_advisory_unlock(%s)", name)

    def _release(self, query: Any, name: str) -> None:
        with suppress(psycopg.Error):  # a lost connection has released it already
            if self._connection is not None:
                self._connection.execute(query, [_lock_key(name)])

    def _has_table(self, name: str) -> bool:
        return self._one("SELECT to_regclass(%s)", name) is not None

    def _on_keyring(self, query: Any) -> Composed:
        return SQL(query).format(Identifier(self._keyring))

    def _unavailable(self, error: psycopg.Error) -> StoreError:
        cause = " ".join(str(error).split())
        for secret in filter(None, (self._parameters.get(name) for name in ("password", "sslpassword"))):
            cause = cause.replace(str(secret), "(password)")
        if isinstance(error, psycopg.errors.InsufficientPrivilege):
            return StoreError(
                f"{self.location} refuses this user: {cause}", hint="docs/sharing.md lists the grants."
            )
        return LogUnavailable(
            f"the log at {self.location} cannot be reached: {cause}",
            hint="Check the server, and the address, user and password in DEED_STORE or deed.toml.",
        )


class _Datastore(PostgresDatastore):
    """eventsourcing's, over the backend's one connection instead of a pool, which is never opened."""

    def __init__(self, backend: PostgresBackend, schema: str) -> None:
        super().__init__("", "", "", "", "", schema=schema, originator_id_type="text")
        self._backend = backend

    @contextmanager
    def get_connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        with self._backend.connection() as connection:
            for row_type in self.psycopg_type_adapters.values():
                if not connection.adapters.types.get(row_type.oid):
                    register_composite(row_type, connection)
            yield connection


def _lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"deed {name}".encode()).digest()[:8]) >> 1


def _malformed() -> StoreError:
    # It is never repeated, since it may hold a password.
    return StoreError(
        "the store's connection string is malformed",
        hint="Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
    )
