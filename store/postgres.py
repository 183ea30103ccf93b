"""The log in PostgreSQL, a table for each estate, with advisory locks for commits and for showing life."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg
from eventsourcing.persistence import ApplicationRecorder, StoredEvent
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow
from psycopg.sql import SQL, Composed, Identifier

from ..domain.errors import StoreError
from .backend import HolderState
from .errors import LogUnavailable
from .file_locks import lock_state, locked, process_name
from .keyring import KeyFile
from .patience import Patience
from .postgres_connection import WatchedConnection, stall_seconds
from .postgres_recorder import Recorder

# A peer that has vanished is noticed within about half a minute, at either end.
_CLIENT_DEFAULTS = {
    "application_name": "deed",
    "connect_timeout": 10,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_GRANTED = (
    "locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32) | objid::bigint = %s"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
_IS_HELD = f"SELECT 1 FROM pg_locks WHERE {_GRANTED}"
_HOLDERS = f"FROM pg_stat_activity WHERE pid IN (SELECT pid FROM pg_locks WHERE {_GRANTED})"
_NAME_HOLDER = f"SELECT format('%%s (user %%s, backend %%s)', application_name, usename, pid) {_HOLDERS}"
# For a holder that set no deadline on itself, as release 1.0 does not. Only its own role may end it.
_END_STALLED_HOLDER = (
    f"SELECT pg_terminate_backend(pid) {_HOLDERS} AND usename = current_user"
    " AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => %s)"
)
# While it holds the lock, a session has a name that says whose it is, and the server ends it if it stalls.
_AS_HOLDER = (
    "set_config('application_name', %s, false), CASE WHEN current_setting('idle_session_timeout', true)"
    " IS NOT NULL THEN set_config('idle_session_timeout', %s, false) END"
)
# OFFSET keeps the lookup from becoming a join, so that it goes through the index, as other commands do.
_HIDDEN_ROW = (
    "SELECT min(a.originator_id || ' version ' || a.originator_version) FILTER (WHERE NOT EXISTS"
    " (SELECT FROM {0} b"
    " WHERE (b.originator_id, b.originator_version) = (a.originator_id, a.originator_version)"
    " OFFSET 0)) AS hidden, max(a.notification_id) AS last"
    " FROM (SELECT * FROM {0} WHERE notification_id > %s ORDER BY notification_id LIMIT 20000) a"
)
_ROW_SIZES = (
    "SELECT ARRAY(SELECT coalesce(octet_length(state), 0) FROM {}"
    " WHERE notification_id >= %s ORDER BY notification_id LIMIT %s)"
)
_NEWEST_ROWS = (
    "SELECT e.* FROM unnest(%s::text[]) AS stream, LATERAL (SELECT originator_id, originator_version, topic,"
    " state FROM {} WHERE originator_id = stream ORDER BY originator_version DESC LIMIT 1) e"
)
_SCHEMA_OF = (
    "SELECT relnamespace::regnamespace::text AS schema, quote_ident(current_user) AS role,"
    " has_schema_privilege(relnamespace, 'USAGE') AS is_usable FROM pg_class WHERE relname = %s"
)
_BY_PASSPHRASE, _BY_MEMBER = True, False  # the two rows of the keyring's table
_MAY_CREATE = "SELECT has_schema_privilege(current_schema(), 'CREATE')"


class _LockNotAvailable(LogUnavailable):
    """The server has waited its second for a lock."""


class PostgresBackend:
    """Everything goes over one connection, so a write can never outlive the commit lock that allowed it."""

    def __init__(self, connection_string: str, estate: str, holders: Path, patience: Patience) -> None:
        """`holders` is a directory of this host's, where a file lock can prove that a holder is dead."""
        try:
            self._parameters: dict[str, Any] = _CLIENT_DEFAULTS | conninfo_to_dict(connection_string)
        except psycopg.Error:
            raise _malformed() from None
        host, port, database = (str(self._parameters.get(part, "")) for part in ("host", "port", "dbname"))
        if "@" in host + port + database or (not port.replace(",", "").isdigit() and port):
            raise _malformed()  # an unescaped password has spilt into parts that messages repeat
        self.location = f"postgresql://{host}{f':{port}' if port else ''}/{database}"
        self.patience = patience
        self._holders = holders
        self._commit_lock_name = f"turn {estate}"  # every release must take the same lock
        self._recorder: Recorder | None = None
        self._events, self._keyring = f"deed_{estate}_events", f"deed_{estate}_keyring"
        self._connection: psycopg.Connection[DictRow] | None = None
        self._holding: set[str] = set()
        self._has_commit_lock = False

    def exists(self) -> bool:
        return self._has_table(self._events)

    def require_no_hidden_log(self) -> None:
        with self.connection() as connection:
            found = connection.execute(_SCHEMA_OF, [self._events]).fetchone()
        if found is None:
            return
        schema, user = found["schema"], found["role"]
        needs = [f"GRANT USAGE ON SCHEMA {schema} TO {user}"] * (not found["is_usable"])
        needs.append(f"ALTER ROLE {user} SET search_path = {schema}")
        cause = "which is not in the search_path of" if found["is_usable"] else "with no USAGE granted to"
        raise StoreError(
            f"the log at {self.location} is in the schema {schema}, {cause} {user}",
            hint=f"Nothing is lost. Have these run: {'; '.join(needs)};",
        )

    def recorder(self, *, create: bool) -> ApplicationRecorder:
        schema = self._one(
            "SELECT relnamespace::regnamespace::name FROM pg_class WHERE oid = to_regclass(%s)", self._events
        )
        schema_name = (schema or "").strip('"') or self._one("SELECT current_schema()") or "public"
        recorder = self._recorder = Recorder(
            self.connection, schema_name, self._events, _lock_key(self._commit_lock_name)
        )
        if create and not schema:
            self._require_right_to_create()
            with self._advisory_lock("creating"):  # estates share a row type
                recorder.create_table()
                self._one(
                    self._on_keyring("CREATE TABLE IF NOT EXISTS {} (one boolean PRIMARY KEY, content bytea)")
                )
        return recorder

    def notification_id(self, stream: str, version: int) -> int | None:
        query = SQL("SELECT notification_id FROM {} WHERE originator_id = %s AND originator_version = %s")
        return self._one(query.format(Identifier(self._events)), stream, version)

    def row_sizes(self, start: int, limit: int) -> list[int]:
        return self._one(SQL(_ROW_SIZES).format(Identifier(self._events)), start, limit)

    def newest_rows(self, streams: Collection[str]) -> list[StoredEvent]:
        rows = self._rows(SQL(_NEWEST_ROWS).format(Identifier(self._events)), list(streams))
        return [StoredEvent(**row) for row in rows]

    @contextmanager
    def optimistic_commit(self) -> Iterator[None]:
        assert self._recorder is not None
        self._recorder.is_optimistic = True
        try:
            yield
        finally:
            self._recorder.is_optimistic = False

    @contextmanager
    def commit_lock(self) -> Iterator[None]:
        with self._advisory_lock(self._commit_lock_name):
            self._has_commit_lock = True
            try:
                yield
            finally:
                self._has_commit_lock = False

    @contextmanager
    def hold(self, txn: str) -> Iterator[None]:
        with locked(self._holders / txn, self.patience):
            self._one("SELECT pg_advisory_lock_shared(%s)", _lock_key(txn))
            self._holding.add(txn)
            try:
                yield
            finally:
                self._holding.discard(txn)
                self._release("SELECT pg_advisory_unlock_shared(%s)", _lock_key(txn))

    def holder(self, txn: str) -> HolderState:
        if lock_state(self._holders / txn) == "free":
            return "gone"
        return "running" if self._one(_IS_HELD, _lock_key(txn)) else "out of touch"

    def forget_holder(self, txn: str) -> None:
        (self._holders / txn).unlink(missing_ok=True)

    def blocker(self, error: Exception) -> str | None:
        is_blocked = isinstance(error, _LockNotAvailable)
        return f"another session, which has locked a table of {self.location}" if is_blocked else None

    def require_same_database(self) -> None:
        """Another server can be reached only by a new connection, on which the chain shows what it lacks."""

    def damage(self) -> str | None:
        query, last = SQL(_HIDDEN_ROW).format(Identifier(self._events)), 0
        with self.connection() as connection:
            connection.execute("SET enable_seqscan = off")
            while (page := connection.execute(query, [last]).fetchone()) and (last := page["last"]):
                if page["hidden"]:
                    return f"its index hides the event at {page['hidden']}"
        return None

    def reads_still_hold(self) -> bool:
        return True

    def close(self) -> None:
        if self._connection is not None and not self._has_commit_lock and not self._holding:
            self._connection.close()
            self._connection = None

    def key_file(self, local: KeyFile) -> KeyFile:
        """A keyring is kept here only when wrapped. A bare one stays in the local file."""

        def read() -> bytes | None:
            return self._read_keyring(_BY_PASSPHRASE) or local.read()

        def write(content: bytes, is_wrapped: bool) -> None:
            # A local file that differs from the team's may hold keys that are nowhere else.
            is_copied_here = (here := local.read()) is not None and here == read()
            if is_wrapped:
                self._write_keyring(_BY_PASSPHRASE, content)
            if is_copied_here or not is_wrapped:
                local.write(content, is_wrapped)

        return KeyFile(f"the keyring in {self.location} (or {local.name})", read, write, local.sweep)

    def team_key_file(self) -> KeyFile:
        return KeyFile(
            f"the team's keyring in {self.location}",
            lambda: self._read_keyring(_BY_MEMBER),
            lambda content, is_wrapped: self._write_keyring(_BY_MEMBER, content),
        )

    def drop_passphrase_keyring(self) -> None:
        self._write_keyring(_BY_PASSPHRASE, None)

    def _read_keyring(self, row: bool) -> bytes | None:
        query = self._on_keyring("SELECT content FROM {} WHERE one = %s")
        stored = self._has_table(self._keyring) and self._one(query, row)
        return bytes(stored) if stored else None

    def _write_keyring(self, row: bool, content: bytes | None) -> None:
        upsert = "INSERT INTO {} VALUES (%s, %s) ON CONFLICT (one) DO UPDATE SET content = %s"
        self._one(self._on_keyring(upsert), row, content, content)

    @contextmanager
    def connection(self) -> Iterator[psycopg.Connection[DictRow]]:
        try:
            if self._connection is None or self._connection.closed:
                if self._has_commit_lock:
                    raise psycopg.OperationalError("the connection was lost")
                self._connection = self._connect()
            yield self._connection
        except psycopg.errors.DuplicateObject:
            raise  # eventsourcing expects it, for the row type
        except psycopg.Error as error:
            raise self._unavailable(error) from None

    def _connect(self) -> psycopg.Connection[DictRow]:
        connection = WatchedConnection.opened(self._parameters, self.location, self.patience)
        for txn in self._holding:
            connection.execute("SELECT pg_advisory_lock_shared(%s)", [_lock_key(txn)])
        return connection

    def _one(self, query: Any, *parameters: Any) -> Any:
        """The first value of the first row, if there is one."""
        rows = self._rows(query, *parameters)
        return next(iter(rows[0].values())) if rows else None

    def _rows(self, query: Any, *parameters: Any) -> list[DictRow]:
        was_open = self._connection is not None and not self._connection.closed
        try:
            with self.connection() as connection:
                cursor = connection.execute(query, parameters or None)
                return cursor.fetchall() if cursor.description else []
        except LogUnavailable:
            # A connection that died while idle, as at a prompt, costs nothing to make again.
            if (
                was_open
                and self._connection is not None
                and self._connection.closed
                and not self._has_commit_lock
            ):
                return self._rows(query, *parameters)
            raise

    @contextmanager
    def _advisory_lock(self, name: str) -> Iterator[None]:
        key, stall = _lock_key(name), stall_seconds(self.patience)

        def holder() -> str:
            return f"{self._one(_NAME_HOLDER, key) or 'another session'}, which is writing to {self.location}"

        for _ in self.patience.attempts(holder):
            try:
                self._one(f"SELECT pg_advisory_lock(%s), {_AS_HOLDER}", key, process_name(), f"{stall:.0f}s")
                break
            except _LockNotAvailable:
                # The lock may have come just as the wait ran out, and this session would then hold it twice.
                self._release("SELECT pg_advisory_unlock(%s)", key)
                with suppress(StoreError):
                    self._one(_END_STALLED_HOLDER, key, 2 * stall)
        try:
            yield
        finally:
            usual_name = self._parameters["application_name"]
            self._release(f"SELECT pg_advisory_unlock(%s), {_AS_HOLDER}", key, usual_name, "0")

    def _release(self, query: Any, *parameters: Any) -> None:
        with suppress(psycopg.Error):  # a lost connection has released it already
            if self._connection is not None:
                self._connection.execute(query, parameters)

    def _require_right_to_create(self) -> None:
        if not self._one(_MAY_CREATE):
            user, schema = (self._one(f"SELECT quote_ident({each})") for each in ("user", "current_schema()"))
            where = f"in the schema {schema}" if schema else "since no schema in its search_path is usable"
            raise StoreError(
                f"{user} may not create tables in {self.location}, {where}",
                hint="Have the schema's owner run:"
                f" GRANT USAGE, CREATE ON SCHEMA {schema or 'NAME'} TO {user};"
                " Or put a schema of the team's first in this user's search_path.",
            )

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
        kind = _LockNotAvailable if isinstance(error, psycopg.errors.LockNotAvailable) else LogUnavailable
        return kind(
            f"the log at {self.location} cannot be reached: {cause}",
            hint="Check the server, and the address, user and password in DEED_STORE or deed.toml.",
        )


def _lock_key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"deed {name}".encode()).digest()[:8]) >> 1


def _malformed() -> StoreError:
    # It is never repeated, since it may hold a password.
    return StoreError(
        "the store's connection string is malformed",
        hint="Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded.",
    )
