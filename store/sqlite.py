"""The log in a file, with file locks for taking turns and for showing life."""

from contextlib import AbstractContextManager
from pathlib import Path

from eventsourcing.persistence import ApplicationRecorder
from eventsourcing.sqlite import (
    SQLiteApplicationRecorder,
    SQLiteConnection,
    SQLiteConnectionPool,
    SQLiteDatastore,
)

from .backend import HolderState
from .file_locks import lock_state, locked
from .keyring import KeyFile

BUSY_SECONDS = 60


class SQLiteBackend:
    def __init__(self, path: Path, *, untouched: bool = False) -> None:
        """An `untouched` backend only reads, and leaves every file's bytes as they are."""
        self._path = path
        self._untouched = untouched
        self._holders = path.with_name(f"{path.name}.holders")
        self._state_when_opened = file_state(path)
        self._datastore: SQLiteDatastore | None = None

    @property
    def location(self) -> str:
        return str(self._path)

    def exists(self) -> bool:
        return self._path.exists()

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
        recorder = SQLiteApplicationRecorder(self._datastore)
        if create:
            recorder.create_table()
        return recorder

    def notification_id(self, stream: str, version: int) -> int | None:
        assert self._datastore is not None
        with self._datastore.transaction(commit=False) as cursor:
            cursor.execute(
                "SELECT rowid FROM stored_events WHERE originator_id = ? AND originator_version = ?",
                (stream, version),
            )
            row = cursor.fetchone()
        return row[0] if row else None

    def turn(self) -> AbstractContextManager[None]:
        return locked(self._path.with_name(f"{self._path.name}.turn"))

    def hold(self, txn: str) -> AbstractContextManager[None]:
        return locked(self._holders / txn)

    def holder(self, txn: str) -> HolderState:
        # Whoever can write this file's log can lock the file beside it, so no lock proves death.
        return "running" if lock_state(self._holders / txn) == "held" else "gone"

    def forget_holder(self, txn: str) -> None:
        (self._holders / txn).unlink(missing_ok=True)

    def reads_still_hold(self) -> bool:
        return not self._untouched or untouched_reads_hold(self._path, self._state_when_opened)

    def key_file(self, local: KeyFile) -> KeyFile:
        return local

    def close(self) -> None:
        if self._datastore is not None:
            self._datastore.close()
            self._datastore = None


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


def _has_live_wal(path: Path) -> bool:
    """An empty one with no index is what a reader leaves if the last writer closes just as it opens."""
    try:
        return _beside(path, "wal").stat().st_size > 0 or _beside(path, "shm").exists()
    except OSError:
        return False


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")
