"""File locks, which the system drops when their process dies."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from .patience import Patience

_NAME_BYTES = 200


@contextmanager
def locked(path: Path, patience: Patience | None = None) -> Iterator[None]:
    """The file names its holder, for whoever has to wait."""
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except FileNotFoundError:
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)

    def holder() -> str:
        name = os.pread(descriptor, _NAME_BYTES, 0).decode(errors="replace").strip()
        return f"{name or 'another process'}, which holds {path}"

    try:
        for _ in (patience or Patience()).attempts(holder):
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
        _sign(descriptor, process_name())
        try:
            yield
        finally:
            _sign(descriptor, "")
    finally:
        os.close(descriptor)


def process_name() -> str:
    return f"deed process {os.getpid()} on {os.uname().nodename}"


def lock_state(path: Path) -> Literal["held", "free", "absent"]:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return "held"
    except FileNotFoundError:
        return "absent"
    return "free"


def _sign(descriptor: int, name: str) -> None:
    with suppress(OSError):  # a full disk must not stop the lock
        os.pwrite(descriptor, name.encode(errors="replace").ljust(_NAME_BYTES), 0)
