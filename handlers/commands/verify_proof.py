"""`deed verify --proof`: check a proof with no log, project or secret, and say what it shows."""

import base64
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from ...domain import events as ev
from ...domain.address import Address
from ...domain.errors import DeedError, InvalidCommand, NotFound
from ...domain.events.actions import action_of
from ...domain.limits import PLAN_FILE
from ...domain.state.history import revision_name
from ...domain.team.identity import SIGNING_PREFIX, PublicIdentity
from ...domain.team.members import describe_change
from ...domain.team.state import TeamState
from ...store.log import Commit
from ...store.proof import Proof, invalid
from ...store.team_projection import fold_team
from ..project.text_files import read_text
from .prove import is_asked_for


@dataclass(frozen=True, slots=True)
class ProvenChange:
    address: Address
    action: str
    outcome: str
    at: datetime
    attributes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Proven:
    estate: str
    size: int  # of the checkpoint, in links
    txn: str
    kind: str
    outcome: str
    revision: str | None
    actor: str
    actor_key: str
    started_at: datetime
    reason: str | None
    meta: Mapping[str, str]
    planned_by: str | None
    plan_reason: str | None
    co_author: str | None
    approved_by: tuple[str, ...]
    break_glass: str | None
    unapproved: bool
    founder: str | None  # the key that started the team; None if there was no team then
    changes: tuple[ProvenChange, ...]


def public_key(text: str) -> str:
    """A member's identity, or just their signing key."""
    with suppress(ValueError):
        raw = base64.b64decode(text.strip().removeprefix(SIGNING_PREFIX), validate=True)
        if text.strip().startswith(SIGNING_PREFIX) and len(raw) == 32:
            return SIGNING_PREFIX + base64.b64encode(raw).decode()
    with suppress(DeedError):
        return PublicIdentity.parse(text).signing_key
    raise InvalidCommand(
        "--signer is not a public key", hint="Give what `deed team id` or `deed key show` prints."
    )


def verify_proof(path: Path, signer: str) -> Proven:
    key, name = public_key(signer), str(path)
    if (text := read_text(path, PLAN_FILE)) is None:
        raise NotFound(f"there is no file {path}", hint="`deed prove` writes a proof.")
    proof = Proof.parse(text, name)
    checkpoint, commits = proof.checked(key, name)
    entries: dict[str, Any] = {}
    for commit in commits:
        if problem := fold_team(entries, commit):
            raise invalid(name, f"link {commit.link.number} breaks the team's rules: {problem}")
    openings = {
        each.txn: (each, link) for each, link in _events(commits) if isinstance(each, ev.TransactionOpened)
    }
    closings = {each.txn: each for each, _ in _events(commits) if isinstance(each, ev.TransactionClosed)}
    if proof.txn not in openings or proof.txn not in closings:
        raise invalid(name, f"it lacks the beginning or the end of txn {proof.txn}")
    if any(opened.actor != link.actor for opened, link in openings.values()):
        raise invalid(name, "one actor signed another's transaction")
    (opened, link), closed, state = openings[proof.txn], closings[proof.txn], TeamState(entries)
    plan = openings[opened.plan][0] if opened.plan in openings else None
    grant, proposal, team = state.grant(proof.txn), state.proposal(opened.plan), state.team
    return Proven(
        checkpoint.estate,
        checkpoint.size,
        opened.txn,
        opened.kind,
        closed.outcome,
        revision_name(closed.revision),
        opened.actor,
        link.signer,
        opened.started_at,
        opened.reason,
        opened.meta,
        plan and plan.actor,
        plan and plan.reason,
        proposal and proposal.co_author,
        grant.approvers if grant else (),
        grant and grant.break_glass,
        bool(grant and grant.unapproved),
        team and team.founder,
        tuple(each for each in _changes(commits, proof.txn) if is_asked_for(each.address, proof.addresses)),
    )


def _events(commits: list[Commit]) -> Iterator[tuple[ev.Event, ev.CommitSigned]]:
    return ((entry.event, commit.link) for commit in commits for entry in commit.entries)


def _changes(commits: list[Commit], txn: str) -> Iterator[ProvenChange]:
    waiting: dict[tuple[Address, str | None], ProvenChange] = {}  # each deposed object has its own intent
    for event, link in _events(commits):
        if getattr(event, "txn", None) != txn:
            continue
        if isinstance(event, ev.ChangeStarted):
            in_doubt = ProvenChange(event.address, event.operation, "in doubt", link.at)
            waiting[event.address, event.deposed] = in_doubt
        elif isinstance(event, ev.ResourceEvent) and (action := action_of(event)):
            if isinstance(event, ev.Created | ev.Updated | ev.Deleted | ev.ChangeFailed):
                waiting.pop((event.address, getattr(event, "deposed", None)), None)
            outcome = (
                ("in doubt" if event.in_doubt else "failed") if isinstance(event, ev.ChangeFailed) else "done"
            )
            yield ProvenChange(event.address, action, outcome, link.at, getattr(event, "attributes", ()))
        elif isinstance(event, ev.OutputRecorded | ev.OutputRemoved):
            yield ProvenChange(event.name, event.TOPIC.replace(".", " "), "done", link.at)
        elif isinstance(event, ev.TeamChanged):
            yield ProvenChange("team", describe_change(event.to), "done", link.at)
        elif isinstance(event, ev.Reviewed):
            yield ProvenChange(f"proposal {event.proposal}", event.verdict, "done", link.at)
    yield from waiting.values()
