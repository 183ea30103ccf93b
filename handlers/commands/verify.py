"""`deed verify`: prove the log sound."""

import re
from dataclasses import dataclass
from typing import Annotated

from ...domain.address import quote
from ...domain.errors import BrokenLog, DeedError
from ...store.errors import LogUnavailable
from ...store.verification import check_log
from ..options import Command, Flag
from ..project.session import Session

_DAMAGED = re.compile("malformed|not a database")  # SQLite's words


class Verify(Command):
    head: Annotated[str | None, Flag("A head noted earlier.", "HASH")] = None


@dataclass(frozen=True, slots=True)
class SignerSeen:
    actor: str
    key: str
    links: int


@dataclass(frozen=True, slots=True)
class Verified:
    estate: str
    head: str
    link: int
    events: int
    revision: str | None
    signers: tuple[SignerSeen, ...]
    signers_checked: bool  # against `trusted_signers`
    ancestor_link: int | None


def verify(session: Session, command: Verify) -> Verified:
    noted = command.head and command.head.strip().lower()
    if noted is not None and not re.fullmatch(r"[0-9a-f]{16,64}", noted):
        raise DeedError(
            f"--head {quote(noted)} is not a link's hash",
            hint="Give the head that `deed verify` printed, or at least its first 16 digits.",
        )
    try:
        store, trusted = session.open_existing(), session.settings.trusted_signers
        checked = check_log(store.log, trusted, projections=store.projections, noted=noted)
    except LogUnavailable as error:
        if _DAMAGED.search(error.what):
            raise BrokenLog(
                error.what, hint="Keep a copy, move it aside, and `deed restore` a backup."
            ) from None
        raise
    session.check_remembered_head(store)
    if noted and checked.noted_link is None:
        raise BrokenLog(
            f"the log does not hold the head {noted}: it was cut off or rewritten, or is another estate's",
            hint="Check the hash. If it is right, `deed restore` a backup.",
        )
    revision = store.state.last_revision()
    return Verified(
        checked.head.estate,
        checked.head.hash,
        checked.head.link,
        checked.events,
        f"r{revision}" if revision else None,
        tuple(SignerSeen(actor, key, links) for (actor, key), links in checked.signers.items()),
        bool(trusted),
        checked.noted_link,
    )
