"""`deed backup` and `deed restore`."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ...domain.errors import BrokenLog, InvalidCommand, Refused, StoreError
from ...domain.events import Position
from ...store.archive import archived_keyring, copy_commits, open_archive, write_archive
from ...store.files import real_path
from ...store.heads import RememberedHead
from ...store.log import Log
from ...store.store import Store
from ...store.verification import check_log
from ..command import Command
from ..project.locating import config_directory
from ..project.overwriting import refuse_to_overwrite_another_kind
from ..project.session import Session


class Backup(Command):
    file: Path
    force: bool = False


class Restore(Command):
    file: Path


@dataclass(frozen=True, slots=True)
class BackedUp:
    file: Path
    estate: str
    link: int
    head: str
    has_keys: bool  # wrapped; a backup never holds a bare key
    key_file: str


@dataclass(frozen=True, slots=True)
class Restored:
    estate: str
    link: int
    head: str
    links_added: int
    key_missing: str | None  # the id of the key that is still needed


def backup(session: Session, command: Backup) -> BackedUp:
    store, path = session.history(), command.file.absolute()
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


def restore(session: Session, command: Restore) -> Restored:
    """It only ever adds to a log, so nothing that the backup lacks can be lost."""
    path = real_path(command.file)
    with closing(open_archive(path)) as archive:
        head = check_log(archive, session.settings.trusted_signers).head
        if session.estate_id not in (None, head.estate):
            raise Refused(
                f"the backup is of estate {head.estate}, and deed.toml names {session.estate_id}",
                hint="Nothing was restored. Check that this is the right project and the right file.",
            )
        session.refuse_another_environments(head.estate)
        session.make_private_directory()
        with closing(session.location.backend(head.estate)) as backend, backend.turn():
            log = Log(backend, create=True)
            had = _end_of(log, archive)
            # First, so that a copy which stops halfway is seen to be cut off.
            RememberedHead(log, config_directory(), head.estate).set(head)
            copy_commits(archive, log, had, up_to=head.link)
        session.adopt_estate(archive)
    store = session.history()
    keys = store.present.keys()
    with store.turn():
        store.keyring.take_from_backup(
            archived_keyring(path), [key for key, erased in keys.items() if not erased]
        )
    needed = list(keys)[-1]
    missing = None if store.keyring.opens(needed) else needed
    return Restored(head.estate, head.link, head.hash, head.link - (had.link if had else 0), missing)


def _end_of(log: Log, archive: Log) -> Position | None:
    """Where the backup takes over from the log that is there."""
    if log.estate is None:
        return None
    move_aside = f"Nothing was restored. To replace it, move {log.backend.location} aside yourself."
    try:
        head = check_log(log, ()).head
    except BrokenLog as error:
        raise Refused(f"there is a log here already, and {error.what}", hint=move_aside) from None
    if not archive.holds(head):
        raise Refused(
            f"the log here holds events that the backup lacks (it ends at link {head.link},"
            f" the backup at link {archive.head().link})",
            hint=move_aside,
        )
    return head
