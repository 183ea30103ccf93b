"""A backup: one SQLite file with a log's rows up to one link, and its keyring if that could be wrapped."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from eventsourcing.persistence import StoredEvent
from sqlite_utils import Database

from ..domain.errors import NotFound, StoreError
from ..domain.events import Position
from .errors import LogUnavailable
from .files import sync_directory
from .log import Log
from .sqlite import SQLiteBackend, untouching_uri

_BYTES_A_WRITE = 4 * 2**20


def write_archive(log: Log, path: Path, wrapped_keyring: bytes | None, *, up_to: int) -> Position:
    """It ends on a whole commit, so it is consistent whatever is being written meanwhile."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as directory:
        draft = Path(directory, "log.db")
        with _blaming_the_copy(draft, path):
            with closing(Log(SQLiteBackend(draft), create=True)) as copy:
                head = copy_commits(log, copy, None, up_to=up_to)
            with closing(Database(draft, execute_plugins=False)) as database:
                if wrapped_keyring is not None:
                    database.table("keyring").insert({"content": wrapped_keyring})
        draft.chmod(0o600)
        os.replace(draft, path)
    sync_directory(path.parent)
    return head


@contextmanager
def _blaming_the_copy(draft: Path, path: Path) -> Iterator[None]:
    """A full disk under the backup must not read as damage to the log."""
    try:
        yield
    except (LogUnavailable, sqlite3.Error) as error:
        if isinstance(error, LogUnavailable) and str(draft) not in error.what:
            raise
        raise StoreError(
            f"the backup {path} cannot be written: {error.__cause__ or error}",
            hint="Check the space on its disk. The log, and any earlier backup there, are as they were.",
        ) from error


def open_archive(path: Path) -> Log:
    if not path.is_file():
        raise NotFound(f"there is no file {path}", hint="Name a file that `deed backup` wrote.")
    try:
        log = Log(SQLiteBackend(path, untouched=True))
    except LogUnavailable:
        raise _not_a_backup(path) from None
    if log.estate is None:
        log.close()
        raise _not_a_backup(path)
    return log


def archived_keyring(path: Path) -> bytes | None:
    try:
        with closing(
            Database(sqlite3.connect(untouching_uri(path), uri=True), execute_plugins=False)
        ) as database:
            return next((row["content"] for row in database.table("keyring").rows), None)
    except sqlite3.Error:
        raise _not_a_backup(path) from None


def _not_a_backup(path: Path) -> StoreError:
    return StoreError(
        f"{path} is not a deed backup, or is damaged", hint="Name a file that `deed backup` wrote."
    )


def copy_commits(source: Log, destination: Log, after: Position | None, *, up_to: int) -> Position:
    """Row for row, so the chain stays intact. Each write ends on a link."""
    rows: list[StoredEvent] = []
    head, size = after, 0
    for commit in source.commits(after):
        if commit.link.number > up_to:
            break
        rows += commit.rows
        head = commit.position
        size += sum(len(row.state) for row in commit.rows)
        if size >= _BYTES_A_WRITE:
            destination.insert(rows)
            rows, size = [], 0
    destination.insert(rows)
    assert head is not None
    return head
