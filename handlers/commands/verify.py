"""`deed verify`: prove the log sound."""

import base64
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated

from ...domain.address import quote
from ...domain.errors import BrokenLog, DeedError, InvalidCommand, NotFound
from ...domain.limits import KEY_FILE
from ...domain.team.merkle import leaf_hash, root_of
from ...domain.team.state import TeamState
from ...store.checkpoint import Checkpoint
from ...store.errors import LogUnavailable
from ...store.log import Log
from ...store.store import Store
from ...store.verification import Checked, check_log
from ..options import Command, Flag
from ..project.session import Session
from ..project.text_files import read_text

_DAMAGED = re.compile("malformed|not a database")  # SQLite's words


class Verify(Command):
    head: Annotated[str | None, Flag("A head noted earlier.", "HASH")] = None
    checkpoint: Annotated[Path | None, Flag("Prove that the log still begins with it.", "FILE")] = None
    signer: Annotated[str | None, Flag("Who signed the proof or the checkpoint.", "KEY")] = None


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
    checkpoint_link: int | None = None  # the log begins with the checkpoint, which ends here
    checkpoint_signer: str | None = None
    has_team: bool = False
    unapproved: tuple[
        str, ...
    ] = ()  # in words, each transaction that went ahead without approvals and said so


def verify(session: Session, command: Verify) -> Verified:
    if command.signer and not command.checkpoint:
        raise InvalidCommand("--signer goes with --proof or --checkpoint", hint="Give one of them.")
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
    session.check_team(checked.team.team)
    vouched = _check_checkpoint(session, store.log, checked, command) if command.checkpoint else (None, None)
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
        bool(trusted or checked.team.team),
        checked.noted_link,
        *vouched,
        has_team=checked.team.team is not None,
        unapproved=tuple(_exception(store, checked.team, txn) for txn in checked.team.exceptions),
    )


def _exception(store: Store, state: TeamState, txn: str) -> str:
    grant, row = state.grant(txn), store.history.find_transaction(txn)
    who = f"{row.opened.actor if row else 'someone'}, in txn {txn},"
    if grant and grant.break_glass:
        return f"{who} broke glass: {grant.break_glass}"
    return f"{who} took in late results that nothing in the log authorises"


def _check_checkpoint(session: Session, log: Log, checked: Checked, command: Verify) -> tuple[int, str]:
    from .verify_proof import public_key

    assert command.checkpoint is not None
    name, text = str(command.checkpoint), read_text(command.checkpoint, KEY_FILE)
    if text is None:
        raise NotFound(f"there is no file {name}", hint="`deed checkpoint > FILE` writes one.")
    checkpoint, team = Checkpoint.parse(text, name), checked.team.team
    known = {key: actor for actor, key in checked.signers}
    known |= {each.key: each.name for each in team.members} if team else {}
    keys = [public_key(command.signer)] if command.signer else [*known, session.caller.signer.public_key]
    hint = "Keep both as evidence, and `deed restore` a backup."
    if (signer := checkpoint.signer_among(keys)) is None:
        whose = "that key" if command.signer else "you, a member, or anyone who has written to this log"
        raise BrokenLog(
            f"{name} was edited, or was not signed by {whose}", hint="Name its signer with --signer KEY."
        )
    if checkpoint.estate != log.estate:
        raise BrokenLog(
            f"{name} is of estate {checkpoint.estate}, and this is {log.estate}", hint="Check -C and --env."
        )
    if checkpoint.size > checked.head.link:
        raise BrokenLog(
            f"the log has been cut off: it has {checked.head.link} links, and had {checkpoint.size}",
            hint=hint,
        )
    root = root_of(leaf_hash(link.hash) for link in islice(log.links(), checkpoint.size))
    if root != base64.b64decode(checkpoint.root):
        raise BrokenLog(
            f"the log has been rewritten: its first {checkpoint.size} links are not those of {name}",
            hint=hint,
        )
    return checkpoint.size, known.get(signer, signer)
