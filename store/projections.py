"""`views.db`: opening it, and keeping it in step with the log."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from ..domain.events import Position
from . import tables
from .errors import LogUnavailable
from .log import Log
from .projector import Projector
from .sqlite import BUSY_SECONDS, file_state, untouched_reads_hold, untouching_uri

_DAMAGE = (
    sqlite3.Error,
    ValueError,
    TypeError,
    LookupError,
)  # the last three are from rows that make no sense
_NOT_DAMAGE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


class Projections:
    def __init__(self, database: Database, path: Path | None = None) -> None:
        self.database = database
        self._path = path

    @classmethod
    def in_memory(cls, copy_of: "Path | Projections | None" = None) -> "Projections":
        """For commands that must not write. Whatever cannot be copied is folded afresh."""
        database = _connect(":memory:")
        if isinstance(copy_of, Projections):
            copy_of.database.conn.backup(database.conn)
        elif copy_of is not None:
            before = file_state(copy_of)
            with (
                suppress(sqlite3.Error),
                closing(sqlite3.connect(untouching_uri(copy_of), uri=True)) as source,
            ):
                source.backup(database.conn)
            if not untouched_reads_hold(copy_of, before):
                database.close()
                database = _connect(":memory:")
        return cls(database)

    @classmethod
    def scratch(cls) -> "Projections":
        """Empty, and in a temporary file of SQLite's once it outgrows the cache."""
        return cls(_connect(""))

    @classmethod
    def following(cls, log: Log, path: Path) -> "Projections":
        """The file, caught up with the log. One that is damaged is made again."""
        try:
            return cls._caught_up(log, path)
        except sqlite3.OperationalError:
            pass  # full, read-only or locked: nothing that starting afresh would mend
        except _DAMAGE:
            with suppress(sqlite3.Error, OSError):
                _delete(path)
                return cls._caught_up(log, path)
        projections = cls.in_memory(copy_of=path)
        projections.catch_up(log)
        return projections

    @classmethod
    def rebuild(cls, log: Log, path: Path) -> None:
        """In place, since others may have the file open, unless it is too damaged for that."""
        for _ in log.backend.patience.attempts(lambda: f"another process, which has {path} locked"):
            try:
                return cls._caught_up(log, path, afresh=True).close()
            except _DAMAGE as error:
                if _code_of(error) in _NOT_DAMAGE:
                    raise LogUnavailable(
                        f"the projections in {path} cannot be written: {error}",
                        hint="See to the disk. The file can be deleted: the log has all that it holds.",
                    ) from error
                if _code_of(error) != sqlite3.SQLITE_BUSY:
                    _delete(path)
        return None

    @classmethod
    def _caught_up(cls, log: Log, path: Path, *, afresh: bool = False) -> "Projections":
        projections = cls(_connect(str(path)), path)
        try:
            # A power cut may cost this file its last rows, which the log gives back.
            projections.database.enable_wal()
            projections.database.execute("PRAGMA synchronous = NORMAL")
            projections._catch_up(log, log.head(), afresh=afresh)
        except BaseException:
            projections.close()
            raise
        return projections

    def close(self) -> None:
        self.database.close()

    def position(self) -> Position | None:
        if not tables.has_current_shape(self.database):
            return None
        return next((Position(**row) for row in self.database.query("SELECT * FROM position")), None)

    def execute(self, query: str, parameters: Sequence[Any] = ()) -> sqlite3.Cursor:
        return self.database.conn.execute(query, parameters)

    def catch_up(self, log: Log, head: Position | None = None) -> None:
        """Whatever is wrong with the file, the command goes on in memory: from a copy, or else afresh."""
        head = head or log.head()
        if self._path is not None:
            with suppress(*_DAMAGE):
                return self._catch_up(log, head)
            file, self.database, self._path = self.database, _connect(":memory:"), None
            with suppress(sqlite3.Error), closing(file):
                file.conn.backup(self.database.conn)
        with suppress(*_DAMAGE):
            return self._catch_up(log, head)
        self.database = _connect(":memory:")
        return self._catch_up(log, head)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Every query within sees the same position, whatever other processes fold meanwhile."""
        with self.database.atomic():
            yield

    def _catch_up(self, log: Log, head: Position, *, afresh: bool = False) -> None:
        if not afresh and self.position() == head:
            return
        self.database.execute("BEGIN IMMEDIATE")
        try:
            position = None if afresh else self.position()
            if position is None or not log.holds(position):
                tables.make_empty(self.database)
                position = None
            projector = Projector(self.database)
            for commit in log.commits(position):
                projector.fold(commit)
                position = commit.position
            if position is not None:
                projector.stand_at(position)
            self.database.execute("COMMIT")
        except BaseException:
            self.database.rollback()
            raise


def _code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def _connect(name: str) -> Database:
    connection = sqlite3.connect(name, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    return Database(connection, execute_plugins=False)
