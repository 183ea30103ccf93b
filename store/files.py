"""Small files that must be whole or absent, even after a power cut, and where they really are."""

import os
import re
import tempfile
from pathlib import Path

from ..domain.address import quote
from ..domain.errors import DeedError


def real_path(path: Path) -> Path:
    """As `Path.resolve`, but a loop of links is left to fail, as any bad path does, when it is opened."""
    if "\0" in str(path):
        raise DeedError(f"{quote(str(path))} is no path: it holds a NUL", hint="Remove that character.")
    return Path(os.path.realpath(path))


def write_durably(path: Path, content: bytes, *, mode: int = 0o600, replace: bool = True) -> None:
    """Raises `FileExistsError` if the file is there and `replace` is false."""
    try:
        _write_beside_and_rename(path, content, mode, replace)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # not the temporary file's name


def _write_beside_and_rename(path: Path, content: bytes, mode: int, replace: bool) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            os.fchmod(descriptor, mode)
            file.flush()
            os.fsync(descriptor)
        (os.replace if replace else os.link)(temporary, path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    sync_directory(path.parent)


def remove_unfinished_writes(path: Path) -> None:
    """The temporary files that a kill left beside it. The caller keeps other writers of it out."""
    temporary = re.compile(rf"\.{re.escape(path.name)}\.[a-z0-9_]{{8}}")
    for each in path.parent.iterdir() if path.parent.is_dir() else ():
        if temporary.fullmatch(each.name):
            each.unlink(missing_ok=True)


def sync_directory(path: Path) -> None:
    """So that a file's new name outlasts a power cut."""
    directory = os.open(path, os.O_RDONLY)
    try:
        os.fsync(directory)
    finally:
        os.close(directory)


def make_private_directory(directory: Path) -> None:
    """Makes `.deed/`, which keeps itself out of git."""
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignore = directory / ".gitignore"
    if not ignore.exists():
        ignore.write_text("*\n")
