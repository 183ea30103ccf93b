"""The revisions, and who made each, when and why."""

from typing import Any

from ...domain.state.history import TransactionRow
from .view_model import Moment, ViewModel

_WINDOW = 120


def timeline(model: ViewModel, around: Moment | None = None) -> dict[str, Any]:
    """Oldest first: all of them, or a window about a moment, with the revision that it is compared with."""
    recorded = model.recorded
    if recorded is None:
        return {"revisions": []}
    first, last = 1, recorded.last_revision
    if around:
        last = min(last, max(_WINDOW, (around.at or last) + _WINDOW // 2))
        first = max(1, last - _WINDOW + 1)
    rows = recorded.browse.revisions(first, last)
    if around and around.since and not first <= around.since <= last:
        rows += recorded.browse.revisions(around.since, around.since)
    return {"revisions": [_revision(model, row) for row in sorted(rows, key=lambda row: row.revision or 0)]}


def described(model: ViewModel, row: TransactionRow) -> dict[str, Any]:
    opened = row.opened
    grant = model.recorded and model.recorded.grant(opened.results_of or opened.txn)
    return {
        "txn": opened.txn,
        "seq": row.seq,
        "revision": row.revision,
        "kind": opened.kind,
        "actor": opened.actor,
        "reason": opened.reason and model.withholder.text(opened.reason),
        "at": row.closed_at or opened.started_at,
        "outcome": row.outcome or "open",
        "approved_by": grant.approvers if grant else (),
        "break_glass": grant and grant.break_glass and model.withholder.text(grant.break_glass),
    }


def _revision(model: ViewModel, row: TransactionRow) -> dict[str, Any]:
    return described(model, row) | {
        "counts": row.counts,
        "whole": row.explained_by is not None,
        "undoes": row.opened.undoes,
        "git_commit": row.opened.git_commit,
        "rollback": model.command("rollback", f"r{row.revision}"),
    }
