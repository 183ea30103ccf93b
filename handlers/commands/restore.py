"""`deed restore`: bring the log back from a backup."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ...domain.errors import BrokenLog, Refused
from ...domain.events import Position
from ...store.archive import archived_keyring, copy_commits, open_archive
from ...store.files import real_path
from ...store.heads import RememberedHead
from ...store.log import Log
from ...store.verification import check_log
from ..options import Command
from ..project.location import config_directory
from ..project.session import Session


class Restore(Command):
    file: Path


@dataclass(frozen=True, slots=True)
class Restored:
    estate: str
    link: int
    head: str
    links_added: int
    key_missing: str | None  # the id of the key that is still needed


def restore(session: Session, command: Restore) -> Restored:
    """It only ever adds to a log, so nothing that the backup lacks can be lost."""
    path = real_path(command.file)
    with closing(open_archive(path)) as archive:
        checked = check_log(archive, session.settings.trusted_signers)
        head, team, is_new_project = checked.head, checked.team.team, session.estate_id is None
        if session.estate_id not in (None, head.estate):
            raise Refused(
                f"the backup is of estate {head.estate}, and deed.toml names {session.estate_id}",
                hint="Nothing was restored. Check that this is the right project and the right file.",
            )
        if team and not is_new_project:
            session.check_team(team)
        session.refuse_another_environments(head.estate)
        session.make_private_directory()
        with closing(session.location.backend(head.estate)) as backend, backend.commit_lock():
            log = Log(backend, create=True)
            had = _end_of(log, archive)
            # First, so that a copy which stops halfway is seen to be cut off.
            RememberedHead(log, config_directory(), head.estate).set(head)
            copy_commits(archive, log, had, up_to=head.link)
        session.adopt_estate(archive)
        if team and is_new_project:
            session.pin_team(team)
    store = session.open_existing()
    keys = store.state.keys()
    with store.commit_lock():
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
