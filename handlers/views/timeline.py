"""Who changed what, when and why: for the estate, and for one resource."""

from itertools import groupby
from typing import Any

from ...domain.events import Deleted, Forgotten, RecordChanged, Refreshed, Resealed, Vanished
from ...domain.state.history import ResourceEntry, TransactionRow
from ...domain.text_output import command_line
from ...domain.values.value import NO_PATHS, same
from ...store.history_queries import Filter
from .log_view import Recorded
from .view_model import ViewModel

_MOST_TRANSACTIONS = 50
_TOLD_APART = {Forgotten: "forget", Vanished: "vanish"}


def timeline(picture: ViewModel) -> dict[str, Any]:
    """Oldest first."""
    rows = picture.recorded.store.history.transactions(Filter(with_revision=True)) if picture.recorded else []
    environment = ["--env", picture.environment] if picture.environment else []
    return {
        "revisions": [
            described(picture, row)
            | {
                "counts": row.counts,
                "whole": row.explained_by is not None,
                "undoes": row.opened.undoes,
                "git_commit": row.opened.git_commit,
                "rollback": command_line("deed", "rollback", f"r{row.revision}", *environment),
            }
            for row in sorted(rows, key=lambda row: row.revision or 0)
        ]
    }


def described(picture: ViewModel, row: TransactionRow) -> dict[str, Any]:
    opened = row.opened
    return {
        "txn": opened.txn,
        "revision": row.revision,
        "kind": opened.kind,
        "actor": opened.actor,
        "reason": opened.reason and picture.withholder.text(opened.reason),
        "at": row.closed_at or opened.started_at,
        "outcome": row.outcome or "open",
    }


def versions_up_to(
    recorded: Recorded, last: ResourceEntry[RecordChanged] | None
) -> list[ResourceEntry[RecordChanged]]:
    """Newest first."""
    versions = []
    while last is not None:
        if not isinstance(last.event, Resealed):
            versions.append(last)
        last = recorded.store.history.version_before(last)
    return versions


def blame(
    picture: ViewModel, recorded: Recorded, version: ResourceEntry[RecordChanged]
) -> dict[str, dict[str, Any]]:
    """For each attribute, the transaction that had last changed it by this version."""
    oldest_first = reversed(versions_up_to(recorded, version))
    steps = {name: step for step in oldest_first if step.event.metadata for name in step.event.attributes}
    return {
        name: described(picture, recorded.transaction(step.event.txn))
        | {"outside": isinstance(step.event, Refreshed)}
        for name, step in steps.items()
    }


def history(picture: ViewModel, recorded: Recorded, resource: str) -> dict[str, Any]:
    """Newest first, with the transactions that tried and changed nothing."""
    past = recorded.store.history
    versions = versions_up_to(recorded, past.last_version(resource))
    runs = [list(run) for _, run in groupby(versions, key=lambda step: step.event.txn)]
    spans = {
        run[0].event.txn: (run, earlier[0]) for run, earlier in zip(runs, [*runs[1:], [None]], strict=False)
    }
    rows = [row for row in past.transactions(Filter(resources=[resource])) if row.opened.kind != "key"]
    entries = []
    for row in rows[:_MOST_TRANSACTIONS]:
        entry = described(picture, row) | {"action": "attempt", "attributes": []}
        if span := spans.get(row.opened.txn):
            run, before = span
            entry |= change_between(picture, recorded, before, run[0]) | {"action": _action(recorded, *span)}
        entries.append(entry)
    return {"entries": entries, "more": len(rows) - len(entries)}


def change_between(
    picture: ViewModel,
    recorded: Recorded,
    before: ResourceEntry[RecordChanged] | None,
    after: ResourceEntry[RecordChanged] | None,
) -> dict[str, Any]:
    records = [step and recorded.record(step.event) for step in (before, after)]
    old, new = (record.attributes or {} if record else {} for record in records)
    marked = NO_PATHS.union(*(record.current.secret for record in records if record and record.current))
    names = [name for name in old.keys() | new if not same(old.get(name), new.get(name))] if new else []
    # The sides may be of different types, and each is judged by its own schema.
    sides = [
        picture.withholder.changes(record and picture.schemas.of_record(record), old, new, names, marked)
        for record in records
    ]
    moved = before and after and before.event.address != after.event.address
    return {
        "attributes": [now | {"before": then["before"]} for then, now in zip(*sides, strict=True)],
        "moved_from": before.event.address if before and moved else None,
    }


def _action(
    recorded: Recorded, run: list[ResourceEntry[RecordChanged]], before: ResourceEntry[RecordChanged] | None
) -> str:
    last = run[0].event
    if type(last) in _TOLD_APART:
        return _TOLD_APART[type(last)]
    if all(isinstance(step.event, Refreshed) for step in run):
        return "refresh"
    return recorded.action_between(before, run[0]) or ("delete" if isinstance(last, Deleted) else "amend")
