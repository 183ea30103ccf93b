"""Opening a SQLite log beside a writer that may be closing it.

The last writer to close deletes the write-ahead file. A reader that saw that file a moment before would make
an empty one in its place. A writer leaves the file alone, and does not wait, while anyone has SQLite's shared
lock on the log, so the viewer takes that lock before it looks. Closing a file drops all of a process's locks
on it, so this suits only a process that never writes the log.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...store.sqlite import SQLiteBackend
from ..project.session import Session

_SHARED_START, _SHARED_LENGTH = 0x40000002, 510  # fixed by SQLite's file format


@contextmanager
def steadied(session: Session) -> Iterator[None]:
    backend = session.location.backend(session.estate_id, untouched=True)
    with ExitStack() as held:
        if isinstance(backend, SQLiteBackend):
            with suppress(OSError):  # a missing log is told of by whoever opens it
                log = held.enter_context(Path(backend.location).open("rb"))
                fcntl.lockf(log, fcntl.LOCK_SH, _SHARED_LENGTH, _SHARED_START)
        yield
