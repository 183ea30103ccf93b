"""`deed backup`: copy the log to a file."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...domain.errors import BrokenLog, InvalidCommand, Refused, StoreError
from ...store.archive import archived_keyring, open_archive, write_archive
from ...store.files import real_path
from ...store.store import Store
from ...store.verification import check_log
from ..options import Command, Flag
from ..project.output_files import refuse_to_overwrite_another_kind
from ..project.session import Session


class Backup(Command):
    file: Path
    force: Annotated[bool, Flag("Replace the file.")] = False


@dataclass(frozen=True, slots=True)
class BackedUp:
    file: Path
    estate: str
    link: int
    head: str
    has_keys: bool  # wrapped; a backup never holds a bare key
    key_file: str


def backup(session: Session, command: Backup) -> BackedUp:
    store, path = session.open_existing(), command.file.absolute()
    if path.exists() and (not command.force or str(real_path(path)) == store.log.backend.location):
        raise Refused(f"{path} exists", hint="Name a new file, or pass --force to replace an older backup.")
    refuse_to_overwrite_another_kind(path, "a backup", b"SQLite format 3", b"stored_events")
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidCommand(f"{path} cannot be a file", hint="Name a file in a directory that exists.")
    if path.exists():
        _refuse_to_replace_a_better_one(session, store, path)
    session.warn_if_key_is_lost(store)
    link, keys = _end_and_its_keys(store)
    head = write_archive(store.log, path, keys, up_to=link)
    return BackedUp(path, head.estate, head.link, head.hash, keys is not None, store.keyring.file.name)


def _end_and_its_keys(store: Store) -> tuple[int, bytes | None]:
    """A rotation or an erasure between reading the two would leave the backup without a key that it needs."""
    while True:
        before = store.keyring.file.read()
        link, keys = store.log.head().link, store.keyring.wrapped_copy()
        if store.keyring.file.read() == before:
            return link, keys


def _refuse_to_replace_a_better_one(session: Session, store: Store, path: Path) -> None:
    """A backup that runs on a timer would otherwise destroy the good copy just when it is needed."""
    try:
        with closing(open_archive(path)) as older:
            head, has_keys = older.head(), archived_keyring(path) is not None
    except (StoreError, BrokenLog):
        return  # empty or damaged, so `restore` would refuse it
    hint = "Nothing was written. Name a new file, or `deed restore` that one."
    if head.estate != store.log.estate:
        raise Refused(f"{path} holds estate {head.estate}, not this one", hint="Name another file.")
    if not store.log.holds(head):
        raise Refused(f"{path} holds events that this log lacks", hint=hint)
    if has_keys and store.has_lost_its_key():
        raise Refused(f"{path} holds keys, and {store.keyring.file.name} lacks the current one", hint=hint)
    check_log(store.log, session.settings.trusted_signers)
