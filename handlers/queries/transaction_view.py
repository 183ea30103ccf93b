"""A transaction as an auditor reads it. Values are added where the key allows; the rest needs none."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from ...domain import events as ev
from ...domain.events.actions import DRIFT_ACTIONS
from ...domain.state.history import TransactionRow, revision_name
from ...store.store import Store
from .acts import ChangeEntry, acts_of, error_in


@dataclass(frozen=True, slots=True)
class TransactionView:
    txn: str
    kind: str
    actor: str
    reason: str | None
    outcome: str
    revision: str | None
    whole: bool | None  # whether one snapshot explains all of its revision
    started_at: datetime
    closed_at: datetime | None
    os_user: str
    host: str
    git_commit: str | None
    git_dirty: bool | None
    meta: Mapping[str, str]
    counts: Mapping[str, int]
    providers: Mapping[str, str]
    deed_version: str
    undoes: tuple[str, ...]
    plan: str | None  # the transaction that saved the plan which it carried out
    changes: tuple[ChangeEntry, ...] | None = None  # None unless asked for
    events: tuple[dict[str, Any], ...] | None = None
    error: str | None = None
    planned_by: str | None = None  # these three are the saved plan's
    plan_reason: str | None = None
    plan_meta: Mapping[str, str] = field(default_factory=dict)
    co_author: str | None = None  # for whom it was proposed
    approved_by: tuple[str, ...] = ()
    break_glass: str | None = None  # the reason that it went ahead with no approvals
    is_proposal: bool = False
    results_of: str | None = None  # the transaction whose late results it took in
    made_by: str | None = None  # that one's actor
    only_observed: bool = False  # all that it has to do with what was asked about is to have found it changed


def with_origins(store: Store, row: TransactionRow) -> Iterator[TransactionRow]:
    """The transaction, then the one whose late results it took in, then the one that saved their plan."""
    yield row
    origin = row.opened.origin and store.history.find_transaction(row.opened.origin)
    if origin and origin.seq != row.seq:
        yield from with_origins(store, origin)


def transaction_view(store: Store, row: TransactionRow) -> TransactionView:
    opened, outcome = row.opened, row.outcome
    if outcome is None:
        holder = store.log.backend.holder(opened.txn)
        outcome = {"running": "running", "gone": "interrupted", "out of touch": "lost"}[holder]
    origins = [each.opened for each in with_origins(store, row)]
    plan = origins[-1] if origins[1:] and origins[-2].plan else None
    team = store.team_state
    grant, proposal = team.grant(opened.results_of or opened.txn), team.proposal((plan or opened).txn)
    return TransactionView(
        opened.txn,
        opened.kind,
        opened.actor,
        opened.reason,
        outcome,
        revision_name(row.revision),
        None if row.revision is None else row.explained_by is not None,
        opened.started_at,
        row.closed_at,
        opened.os_user,
        opened.host,
        opened.git_commit,
        opened.git_dirty,
        opened.meta,
        row.counts,
        opened.providers,
        opened.deed_version,
        tuple(f"r{revision}" for revision in opened.undoes),
        opened.plan,
        planned_by=plan and plan.actor,
        plan_reason=plan and plan.reason,
        plan_meta=plan.meta if plan else {},
        co_author=proposal and proposal.co_author,
        approved_by=grant.approvers if grant else (),
        break_glass=grant and grant.break_glass,
        is_proposal=proposal is not None and plan is None,
        results_of=opened.results_of,
        made_by=origins[1].actor if opened.results_of and origins[1:] else None,
    )


def with_changes(store: Store, view: TransactionView, *, reveal: bool) -> TransactionView:
    acts = acts_of(store, store.history.transaction(view.txn), is_running=view.outcome == "running")
    return with_error(store, with_entries(view, (each.with_values(reveal=reveal) for each in acts)))


def with_entries(view: TransactionView, entries: Iterable[ChangeEntry]) -> TransactionView:
    """As release 1.0 gave them: a finding has no type and no changes, and an output no resource."""

    def listed(entry: ChangeEntry) -> ChangeEntry:
        if entry.action in DRIFT_ACTIONS:
            return replace(entry, type="", changes=(), found=entry.changes)
        return replace(entry, resource=None) if entry.type == "output" else entry

    return replace(view, changes=tuple(map(listed, entries)))


def with_error(store: Store, view: TransactionView) -> TransactionView:
    error = None
    if view.outcome != "succeeded":
        for last in store.log.stream(ev.transaction_stream(view.txn), limit=1, newest_first=True):
            error = error_in(store, last.event) if isinstance(last.event, ev.TransactionClosed) else None
    if view.kind == "recover":
        for lost in (each.head for each in store.log.lost_heads() if each.txn == view.txn):
            error = (
                f"the log had fallen back to an older copy, and lost link {lost.link} ({ev.short_hash(lost)})"
            )
    return replace(view, error=error)


def with_events(store: Store, view: TransactionView) -> TransactionView:
    """Its readable fields, stream by stream. Payloads stay sealed."""
    own = store.events_of(view.txn)
    closing = [event for event in own if isinstance(event, ev.TransactionClosed)]
    steps = [step.event for step in store.history.steps_of(view.txn)]
    ordered = [*(event for event in own if event not in closing), *steps, *closing]
    described = (
        {
            "topic": event.TOPIC,
            "stream": event.stream,
            **event.model_dump(mode="json"),
            "sealed": event.payload is not None,
        }
        for event in ordered
    )
    return replace(view, events=tuple(described))
