"""The log in a file, with file locks for taking turns and for showing life."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eventsourcing.persistence import ApplicationRecorder
from eventsourcing.sqlite import SQLiteApplicationRecorder

from .backend import HolderState

BUSY_SECONDS = 60


class SQLiteBackend:
    def __init__(self, path: Path, *, untouched: bool = False) -> None:
        """An `untouched` backend only reads, and leaves every file's bytes as they are."""
        self._path = path
        self._untouched = untouched
        self._holders = path.with_name(f"{path.name}.holders")
        self._state_when_opened = file_state(path)

    @property
    def location(self) -> str:
        return str(self._path)

    def exists(self) -> bool:
        return self._path.exists()

    def environment(self, *, create: bool) -> dict[str, str]:
        if create:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        self._state_when_opened = file_state(self._path)
        writable = f"{self._path.as_uri()}?mode={'rwc' if create else 'rw'}"
        return {
            "PERSISTENCE_MODULE": "eventsourcing.sqlite",
            "SQLITE_DBNAME": untouching_uri(self._path) if self._untouched else writable,
            "SQLITE_LOCK_TIMEOUT": str(BUSY_SECONDS),
            "ORIGINATOR_ID_TYPE": "text",
            "CREATE_TABLE": "yes" if create else "no",
        }

    def notification_id(self, recorder: ApplicationRecorder, stream: str, version: int) -> int | None:
        assert isinstance(recorder, SQLiteApplicationRecorder)
        with recorder.datastore.transaction(commit=False) as cursor:
            cursor.execute(
                "SELECT rowid FROM stored_events WHERE originator_id = ? AND originator_version = ?",
                (stream, version),
            )
            row = cursor.fetchone()
        return row[0] if row else None

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with _locked(self._path.with_name(f"{self._path.name}.turn")):
            yield

    @contextmanager
    def hold(self, txn: str) -> Iterator[None]:
        self._holders.mkdir(exist_ok=True)
        try:
            with _locked(self._holders / txn):
                yield
        finally:
            self.release_dead(txn)

    def holder(self, txn: str, host: str) -> HolderState:
        try:
            with (self._holders / txn).open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return "running"
        except FileNotFoundError:
            pass
        return "gone"

    def release_dead(self, txn: str) -> None:
        (self._holders / txn).unlink(missing_ok=True)

    def reads_still_hold(self) -> bool:
        return not self._untouched or untouched_reads_hold(self._path, self._state_when_opened)


def untouching_uri(path: Path) -> str:
    # `mode=ro` alone would leave -wal and -shm files, and `immutable` would miss what is in a live WAL.
    return f"{path.as_uri()}?mode=ro&{'readonly_shm=1' if _wal(path).exists() else 'immutable=1'}"


def file_state(path: Path) -> tuple[bool, int, int]:
    try:
        status = path.stat()
    except OSError:
        return False, 0, 0
    return _wal(path).exists(), status.st_mtime_ns, status.st_size


def untouched_reads_hold(path: Path, state_when_opened: tuple[bool, int, int]) -> bool:
    """Beside a WAL, SQLite sees to it. Without one, no writer may have come meanwhile."""
    had_wal, _, _ = state_when_opened
    return had_wal or file_state(path) == state_when_opened


def _wal(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
