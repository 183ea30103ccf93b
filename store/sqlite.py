"""The log in a file, with file locks for commits and for showing life."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from eventsourcing.persistence import ApplicationRecorder, IntegrityError, PersistenceError, StoredEvent
from eventsourcing.sqlite import (
    SQLiteApplicationRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteCursor,
    SQLiteDatastore,
)

from ..domain.events import CHAIN_STREAM
from .backend import HolderState
from .errors import LogFellBack, LogUnavailable
from .file_locks import lock_state, locked
from .keyring import KeyFile
from .patience import Patience

BUSY_SECONDS = 1  # after which the caller says that it waits, and tries again
_INDEX_BYTES = 32768  # the least that a write-ahead log's index takes


class SQLiteBackend:
    def __init__(self, path: Path, patience: Patience | None = None, *, untouched: bool = False) -> None:
        """An `untouched` backend only reads, and leaves every file's bytes as they are."""
        self.patience = patience or Patience()
        self._path = path
        self._untouched = untouched
        self._holders = path.with_name(f"{path.name}.holders")
        self._state_when_opened = file_state(path)
        self._datastore: SQLiteDatastore | None = None
        self._inode: tuple[int, int] | None = None  # of the file that is open
        self._after_last_commit: tuple[tuple[int, int], int] | None = (
            None  # the file's state, and its last row
        )

    @property
    def location(self) -> str:
        return str(self._path)

    def exists(self) -> bool:
        return self._path.exists()

    def require_no_hidden_log(self) -> None:
        """A file is there or it is not."""

    def recorder(self, *, create: bool) -> ApplicationRecorder:
        self.close()
        if create:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        self._state_when_opened = file_state(self._path)
        writable = f"{self._path.as_uri()}?mode={'rwc' if create else 'rw'}"
        self._datastore = SQLiteDatastore(
            untouching_uri(self._path) if self._untouched else writable,
            lock_timeout=BUSY_SECONDS,
            originator_id_type="text",
        )
        self._datastore.pool = _DurablePool(db_name=self._datastore.pool.db_name, lock_timeout=BUSY_SECONDS)
        recorder = _ChainRecorder(self._datastore)
        if create:
            recorder.create_table()
        self._inode = None if self._untouched else _inode(self._path)
        return recorder

    def notification_id(self, stream: str, version: int) -> int | None:
        query = "SELECT rowid FROM stored_events WHERE originator_id = ? AND originator_version = ?"
        return self._scalar(query, stream, version)

    def row_sizes(self, start: int, limit: int) -> list[int]:
        query = "SELECT length(state) FROM stored_events WHERE rowid >= ? ORDER BY rowid LIMIT ?"
        return [row[0] or 0 for row in self._rows(query, start, limit)]

    def newest_rows(self, streams: Collection[str]) -> list[StoredEvent]:
        query = (
            "SELECT e.originator_id, e.originator_version, e.topic, e.state FROM json_each(?) s"
            " CROSS JOIN stored_events e ON e.originator_id = s.value AND e.originator_version ="
            " (SELECT max(originator_version) FROM stored_events WHERE originator_id = s.value)"
        )
        return [StoredEvent(*row) for row in self._rows(query, json.dumps(list(streams)))]

    def optimistic_commit(self) -> None:
        """The commit lock is a local file's, and as cheap."""

    @contextmanager
    def commit_lock(self) -> Iterator[None]:
        self.require_same_database()  # taking the lock would make its directory again
        with locked(self._path.with_name(f"{self._path.name}.turn"), self.patience):
            self.require_same_database()
            self._require_not_overwritten()
            yield
            if self._inode:
                self._after_last_commit = file_state(self._path)[1:], self._last_row()

    def blocker(self, error: Exception) -> str | None:
        return f"another program, which has {self._path} locked" if "is locked" in str(error) else None

    def require_same_database(self) -> None:
        if self._inode and self._inode != (now := _inode(self._path)):
            raise LogFellBack(
                f"the log at {self._path} was {'replaced' if now else 'removed'} under this command"
            )

    def damage(self) -> str | None:
        try:
            verdict = self._scalar("PRAGMA integrity_check(1)")
        except (PersistenceError, sqlite3.Error) as error:
            return str(error)
        return None if verdict == "ok" else " ".join(verdict.split())

    def hold(self, txn: str) -> AbstractContextManager[None]:
        return locked(self._holders / txn, self.patience)

    def holder(self, txn: str) -> HolderState:
        # Whoever can write this file's log can lock the file beside it, so no lock proves death.
        return "running" if lock_state(self._holders / txn) == "held" else "gone"

    def forget_holder(self, txn: str) -> None:
        (self._holders / txn).unlink(missing_ok=True)

    def reads_still_hold(self) -> bool:
        return not self._untouched or untouched_reads_hold(self._path, self._state_when_opened)

    def key_file(self, local: KeyFile) -> KeyFile:
        return local

    def team_key_file(self) -> KeyFile:
        def read() -> bytes | None:
            with self._as_unavailable("read"):
                has_table = self._scalar("SELECT 1 FROM sqlite_master WHERE name = 'team_keyring'")
                return self._scalar("SELECT content FROM team_keyring") if has_table else None

        def write(content: bytes, is_wrapped: bool) -> None:
            assert self._datastore is not None
            with self._as_unavailable("written"), self._datastore.get_connection(commit=True) as connection:
                cursor = connection.cursor()
                cursor.execute("PRAGMA secure_delete = ON")  # a destroyed key must not linger in a free page
                cursor.execute(
                    "CREATE TABLE IF NOT EXISTS team_keyring (one INTEGER PRIMARY KEY, content BLOB)"
                )
                cursor.execute("REPLACE INTO team_keyring VALUES (1, ?)", (content,))
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        return KeyFile(f"the team's keyring in {self._path}", read, write)

    def drop_passphrase_keyring(self) -> None:
        """It is in a file."""

    @contextmanager
    def _as_unavailable(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, sqlite3.Error) as error:
            raise LogUnavailable(
                f"the team's keyring in {self._path} cannot be {verb}: {error}", hint="See to the disk."
            ) from error

    def close(self) -> None:
        if self._datastore is None:
            return
        if self._inode and self._inode != _inode(self._path):
            # SQLite would leave this file's write-ahead log, and apply it to the one that took its place.
            with (
                suppress(PersistenceError, sqlite3.Error),
                self._datastore.get_connection(commit=True) as own,
            ):
                own.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._datastore.close()
        self._datastore = self._inode = self._after_last_commit = None

    def _require_not_overwritten(self) -> None:
        """Copying a file over the log keeps its inode, and mixes its pages with the write-ahead log's."""
        if self._after_last_commit is None or self._after_last_commit[0] == file_state(self._path)[1:]:
            return
        if self._after_last_commit[1] != self._last_row():
            return  # it was another writer's checkpoint
        self._scalar("PRAGMA shrink_memory")
        if damage := self.damage():
            raise LogFellBack(f"the log at {self._path} was overwritten under this command: {damage}")

    def _last_row(self) -> int:
        with suppress(PersistenceError, sqlite3.Error):
            return self._scalar("SELECT max(rowid) FROM stored_events")
        return self._after_last_commit[1] if self._after_last_commit else 0

    def _scalar(self, query: str, *parameters: object) -> Any:
        rows = self._rows(query, *parameters)
        return rows[0][0] if rows else None

    def _rows(self, query: str, *parameters: object) -> Sequence[Any]:
        assert self._datastore is not None
        with self._datastore.transaction(commit=False) as cursor:
            cursor.execute(query, parameters)
            return cursor.fetchall()


class _ChainRecorder(SQLiteApplicationRecorder):
    """The commit lock keeps out only deed. Another program may restore an older copy at any moment."""

    def _insert_events(self, c: SQLiteCursor, stored_events: Sequence[StoredEvent], **options: Any) -> Any:
        inserted = super()._insert_events(c, stored_events, **options)
        link = next((row for row in stored_events if row.originator_id == CHAIN_STREAM), None)
        if link and link.originator_version > 1:
            c.execute(
                "SELECT 1 FROM stored_events"
                " WHERE originator_id = ? AND originator_version = ? AND instr(state, ?)",
                (CHAIN_STREAM, link.originator_version - 1, json.loads(link.state)["previous"].encode()),
            )
            if not c.fetchall():
                raise IntegrityError("it changed in the middle of a commit")
        return inserted


class _DurablePool(SQLiteConnectionPool):
    """Some builds of SQLite sync less by default, and a power cut would then undo a commit."""

    def _create_connection(self) -> SQLiteConnection:
        connection = super()._create_connection()
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA synchronous = FULL")
            cursor.execute("PRAGMA fullfsync = ON")
        return connection


def untouching_uri(path: Path) -> str:
    # `mode=ro` alone would leave -wal and -shm files, and `immutable` would miss what is in a live WAL.
    if not _has_live_wal(path):
        return f"{path.as_uri()}?mode=ro&immutable=1"
    # A WAL that was copied without its index cannot be read without making one, and must not be missed.
    return f"{path.as_uri()}?mode=ro{'&readonly_shm=1' if _beside(path, 'shm').exists() else ''}"


def file_state(path: Path) -> tuple[bool, int, int]:
    try:
        status = path.stat()
    except OSError:
        return False, 0, 0
    return _has_live_wal(path), status.st_mtime_ns, status.st_size


def untouched_reads_hold(path: Path, state_when_opened: tuple[bool, int, int]) -> bool:
    """Beside a WAL, SQLite sees to it. Without one, no writer may have come meanwhile."""
    had_wal, _, _ = state_when_opened
    return had_wal or file_state(path) == state_when_opened


def _inode(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _has_live_wal(path: Path) -> bool:
    """An empty one with no index is what a reader leaves on a full disk, or as the last writer closes."""
    try:
        return _beside(path, "wal").stat().st_size > 0 or _beside(path, "shm").stat().st_size >= _INDEX_BYTES
    except OSError:
        return False


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")
