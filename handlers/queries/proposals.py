"""Proposals, as those who review them see them. None of this needs a key."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ...domain import events as ev
from ...domain.address import Address, quote
from ...domain.errors import NotFound
from ...domain.state.history import TransactionRow
from ...domain.state.locks import Claim, first_staleness
from ...domain.team.members import describe_change
from ...domain.team.proposals import Proposal
from ...store.audit_queries import Criteria
from ...store.store import Store
from ...store.transaction import stale_error

Status = Literal["waiting", "approved", "rejected", "stale", "applied"]
_REAL = {"create", "update", "delete"}


@dataclass(frozen=True, slots=True)
class ReviewView:
    name: str
    verdict: str
    reason: str | None
    at: datetime
    counts: bool  # it is their last word, and they may still give it


@dataclass(frozen=True, slots=True)
class ProposalView:
    id: str
    kind: str  # apply, destroy, rollback, revert or team
    status: Status
    author: str
    co_author: str | None
    reason: str | None
    meta: Mapping[str, str]
    created: datetime
    digest: str
    actions: tuple[tuple[Address, str], ...]
    team_change: str | None
    approvals_needed: int
    approved_by: tuple[str, ...]
    could_approve: tuple[str, ...]
    reviews: tuple[ReviewView, ...]
    stale: str | None  # why
    applied_in: tuple[str, ...]  # the transactions that set out to

    @property
    def is_open(self) -> bool:
        return self.status not in ("applied", "rejected")


def proposal_views(store: Store, meta: Mapping[str, str] | None = None) -> Iterator[ProposalView]:
    """Newest first."""
    if store.team is None:
        return
    for row in store.audit.candidates(Criteria(meta=meta or {}, actions=["propose"])):
        for each in store.events_of(row.opened.txn):
            if isinstance(each, ev.Proposed) and store.team_state.proposal(each.txn):
                yield proposal_view(store, each)


def find_proposal(store: Store, text: str) -> ev.Proposed:
    """By its id, or the start of that."""
    start = text.strip().lower()
    rows = store.history.starting_with(start, 1000) if re.fullmatch(r"[0-9a-f]{4,16}", start) else []
    found = [row for row in rows if store.team_state.proposal(row.opened.txn)]
    if len(found) != 1:
        problem = "is the start of several proposals' ids" if found else "is not a proposal's id"
        raise NotFound(f"{quote(text)} {problem}", hint="`deed proposals` lists those that are open.")
    return next(each for each in store.events_of(found[0].opened.txn) if isinstance(each, ev.Proposed))


def proposal_view(store: Store, proposed: ev.Proposed) -> ProposalView:
    team, proposal = store.team, store.team_state.proposal(proposed.txn)
    assert team is not None and proposal is not None
    row = store.history.transaction(proposed.txn)
    approvals, rejections = (proposal.standing(team, verdict) for verdict in ("approve", "reject"))
    is_applied = _is_applied(store, proposal, proposed)
    stale = None if is_applied or rejections else _staleness(store, proposal, proposed, row)
    is_approved = len(approvals) >= proposal.needed(team)
    unapplied: Status = (
        "rejected" if rejections else "stale" if stale else "approved" if is_approved else "waiting"
    )
    reviews = ((each, store.history.transaction(each.txn)) for each in proposal.reviews)
    return ProposalView(
        proposal.id,
        proposal.kind,
        "applied" if is_applied else unapplied,
        proposal.author,
        proposal.co_author,
        row.opened.reason,
        row.opened.meta,
        row.opened.started_at,
        proposal.digest,
        proposed.actions,
        proposal.team_change and describe_change(proposal.team_change),
        proposal.needed(team),
        tuple(each.name for each in approvals),
        tuple(proposal.could_approve(team)),
        tuple(
            ReviewView(
                each.name, each.verdict, its.opened.reason, its.opened_at, each in (*approvals, *rejections)
            )
            for each, its in reviews
        ),
        stale,
        proposal.applied_by,
    )


def _is_applied(store: Store, proposal: Proposal, proposed: ev.Proposed) -> bool:
    succeeded = [txn for txn in proposal.applied_by if store.history.transaction(txn).outcome == "succeeded"]
    left = {at for at, _ in proposed.actions if _REAL & set(store.team_state.left(proposal.id, at))}
    for txn in succeeded if left else ():  # an update may turn out to be needless
        planned = (each for each in store.events_of(txn) if isinstance(each, ev.ChangesPlanned))
        left -= {address for each in planned for address, _ in each.actions}
    return bool(succeeded) and not left


def _staleness(store: Store, proposal: Proposal, proposed: ev.Proposed, row: TransactionRow) -> str | None:
    if proposed.team_change:
        return None
    removes = frozenset(at for at, action in proposed.actions if action in ("delete", "replace", "forget"))
    claim = Claim(frozenset(at for at, _ in proposed.actions), frozenset(proposed.relies_on), removes)
    since = (
        entry.event
        for commit in store.log.commits(row.opened.started_from, page=200)
        for entry in commit.entries
    )
    stale = first_staleness(claim, since, proposal.applied_by)
    return stale and stale_error(store, stale).what
