"""Proving a log sound. None of it needs a secret."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

from ..domain.errors import BrokenLog, DeedError
from ..domain.events import CommitSigned, Position, TransactionOpened
from ..domain.events.trust import TrustedSigner, distrust
from ..domain.immutable import immutable
from ..domain.team.state import TeamState
from ..domain.text_output import command_line
from . import chain
from .log import Log
from .projections import Projections
from .projector import Projector
from .signer import is_signed_by
from .tables import TABLES, make_empty
from .team_projection import fold_team


@immutable
class Checked:
    head: Position
    events: int
    signers: dict[tuple[str, str], int]  # how many links each actor signed with each key
    noted_link: int | None  # where the head that was asked about stands, if the log holds it
    team: TeamState


def check_log(
    log: Log,
    trusted: Sequence[TrustedSigner],
    *,
    projections: Projections | None = None,
    noted: str | None = None,
) -> Checked:
    """Raises `BrokenLog` at the first bad place. `noted` is a link's hash, or the start of one."""
    require_sound_database(log)
    if projections is None:
        return _check(log, trusted, None, noted)
    with projections.frozen():
        return _check(log, trusted, projections, noted)


def require_sound_database(log: Log) -> None:
    if damage := log.backend.damage():
        raise BrokenLog(
            f"the database at {log.backend.location} is damaged: {damage}",
            hint="Keep a copy. `deed backup FILE` writes the events afresh if their chain is whole:"
            " then move the log aside, and `deed restore` that file or an earlier backup.",
        )


def blame_damaged_projections(log: Log, projections: Projections, error: Exception) -> None:
    """For an error that nothing expected: raises `BrokenLog` if the projections differ from the events."""
    with closing(Projections.scratch()) as rebuilt:
        try:
            projections.catch_up(log)
            rebuilt.catch_up(log)
            is_comparable = projections.position() == rebuilt.position()
            disagreement = is_comparable and _disagreement(projections, rebuilt)
        except DeedError:
            return
    if disagreement:
        raise _misprojected(disagreement) from error


def _misprojected(disagreement: str) -> BrokenLog:
    return BrokenLog(
        f"the projections disagree with the events: {disagreement}",
        hint="The log itself is sound. `deed rebuild` makes the projections again.",
    )


def _check(
    log: Log, trusted: Sequence[TrustedSigner], projections: Projections | None, noted: str | None
) -> Checked:
    assert log.estate is not None
    head, versions, signers, noted_link = (
        chain.origin(log.estate),
        Counter[str](),
        Counter[tuple[str, str]](),
        None,
    )
    team: dict[str, Any] = {}
    compare_at = projections.position() if projections else None
    rebuilt = Projections.scratch()
    try:
        make_empty(rebuilt.database)
        projector, disagreement = Projector(rebuilt.database), None
        for commit in log.commits():
            link, head = commit.link, commit.position
            if not is_signed_by(link.signer, link.hash, link.signature):
                raise chain.broken(link.number, f"its signature is not {link.actor}'s key's")
            # From its first commit on, the team says who may write.
            if "team" not in team and (problem := distrust(trusted, link.actor, link.signer, link.number)):
                raise _distrusted(log, trusted, link, problem)
            if problem := fold_team(team, commit):
                raise chain.broken(link.number, problem)
            for entry, row in zip(commit.entries, commit.rows, strict=False):
                versions[entry.originator_id] += 1
                if entry.originator_version != versions[entry.originator_id]:
                    raise chain.broken(link.number, f"{chain.describe(row)} leaves a gap in its stream")
                if isinstance(entry.event, TransactionOpened) and entry.event.actor != link.actor:
                    raise chain.broken(
                        link.number, f"{link.actor} signed a transaction of {entry.event.actor}"
                    )
            signers[link.actor, link.signer] += 1
            if noted and link.hash.startswith(noted):
                noted_link = link.number
            if projections and compare_at and link.number <= compare_at.link:
                projector.fold(commit)
                if link.number == compare_at.link:
                    projector.stand_at(head)
                    disagreement = _disagreement(projections, rebuilt)
    finally:
        rebuilt.close()
    if disagreement:
        raise _misprojected(disagreement)
    return Checked(head, versions.total(), dict(signers), noted_link, TeamState(team))


def _distrusted(log: Log, trusted: Sequence[TrustedSigner], link: CommitSigned, problem: str) -> BrokenLog:
    """The log is whole. Most likely someone wrote to it from a clone with an older list."""
    error = chain.broken(link.number, problem)
    signer = link.actor, link.signer
    last = max(each.number for each in log.links() if (each.actor, each.signer) == signer)
    is_listed = any((each.actor, each.key) == signer for each in trusted)
    entry = "that signer's entry" if is_listed else "a new entry for that actor and key"
    error.hint = (
        f"See what they did with `{command_line('deed', 'log', '--by', link.actor)}`. If it may stand, put"
        f" `retired_after = {last}` in {entry} in trusted_signers. `deed team init` stops such writes."
    )
    return error


def _disagreement(found: Projections, rebuilt: Projections) -> str | None:
    for name, table in TABLES.items():
        key = (table.key,) if isinstance(table.key, str) else table.key
        both = (each.database.table(name).rows_where(order_by=", ".join(key)) for each in (found, rebuilt))
        try:
            for ours, true in zip_longest(*both):
                if ours != true:
                    row = true or ours
                    return f"table {name}, at {', '.join(f'{column} {row.get(column)}' for column in key)}"
            verdict = found.execute(f"PRAGMA integrity_check({name})").fetchone()[0]
        except (sqlite3.Error, ValueError) as error:
            verdict = str(error)
        if verdict != "ok":
            return f"table {name}: {' '.join(verdict.split())}"
    return None
