"""One resource's past: each transaction that touched it, and who last changed each part of it."""

from contextlib import suppress
from typing import Any

from ...domain import events as ev
from ...domain.errors import KeyUnavailable
from ...domain.records.leaf_blame import Authored
from ...domain.state.history import ResourceEntry, TransactionRow, is_version
from ...domain.values.value import NO_PATHS, same
from ..queries.acts import error_in
from ..queries.authorship import Touch, Version, authors_of
from .recorded import ENDINGS, Recorded
from .redaction import Side
from .shown_values import Shown
from .timeline import described
from .view_model import ViewModel

_PAGE = 50


def history(model: ViewModel, recorded: Recorded, resource: str, before: int | None = None) -> dict[str, Any]:
    """Newest first, with the transactions that tried and changed nothing. `before` is an entry's `seq`."""
    rows, more = recorded.browse.touching(resource, before or 2**62, _PAGE)
    return {"entries": [_entry(model, recorded, row, resource) for row in rows], "more": more}


def blame(model: ViewModel, recorded: Recorded, version: Version, values: dict[str, Shown]) -> dict[str, Any]:
    """Each attribute's author by this version. Leaves that have another get theirs, within `values`."""
    past, resource = recorded.store.history, version.event.resource
    steps = recorded.browse.last_changes(resource, past.last_beginning(resource, version.seq), version.seq)
    found = {seq: past.step_numbered(seq) for seq in set(steps.values())}
    authors = {name: _author(model, recorded, found[seq].event) for name, seq in steps.items()}
    collections = [name for name in authors if values.get(name, {}).get("items")]
    with suppress(KeyUnavailable):
        parts = authors_of(recorded.store, version, collections)[1].parts if collections else {}
        for name in parts.keys() & collections:
            _blame_leaves(model, recorded, values[name], parts[name])
    return authors


def change_between(
    model: ViewModel, recorded: Recorded, before: Version | None, after: Version | None
) -> dict[str, Any]:
    records = [step and recorded.record(step.event) for step in (before, after)]
    old, new = (record.attributes or {} if record else {} for record in records)
    marked = NO_PATHS.union(*(record.current.secret for record in records if record and record.current))
    names = [name for name in old.keys() | new if not same(old.get(name), new.get(name))] if new else []
    blocks = [record and model.schemas.of_record(record) for record in records]
    moved = before and after and before.event.address != after.event.address
    return {
        "attributes": model.withholder.changes(Side(blocks[0], old), Side(blocks[1], new), names, marked),
        "moved_from": before.event.address if before and moved else None,
    }


def _entry(model: ViewModel, recorded: Recorded, row: TransactionRow, resource: str) -> dict[str, Any]:
    steps = recorded.browse.steps_of(resource, row.opened.txn)
    entry = described(model, row) | {"action": "attempt", "attributes": []}
    entry |= {"transaction_outcome": entry["outcome"], "outcome": _outcome(recorded, row, steps)}
    if versions := [step for step in steps if is_version(step)]:
        before = recorded.store.history.version_before(versions[0])
        entry |= change_between(model, recorded, before, versions[-1])
        entry["action"] = _action(recorded, versions, before)
    errors = (
        error_in(recorded.store, each.event) for each in steps if isinstance(each.event, ev.ChangeFailed)
    )
    return entry | {"error": model.withholder.text("\n".join(filter(None, errors))) or None}


def _outcome(recorded: Recorded, row: TransactionRow, steps: list[ResourceEntry[Any]]) -> str:
    """Of the change to this resource, whatever became of the rest of the transaction."""
    events = [step.event for step in steps]
    failures = [each for each in events if isinstance(each, ev.ChangeFailed)]
    if failures:
        return "in doubt" if any(each.in_doubt for each in failures) else "failed"
    if isinstance(events[-1], ev.ChangeStarted):
        is_running = any(each.txn == row.opened.txn and each.holder == "running" for each in recorded.intents)
        return "running" if is_running else "in doubt"
    return "succeeded"


def _action(recorded: Recorded, run: list[Version], before: Version | None) -> str:
    last = run[-1].event
    if type(last) in ENDINGS:
        return ENDINGS[type(last)]
    if all(isinstance(step.event, ev.Refreshed) for step in run):
        return "refresh"
    if all(isinstance(step.event, ev.SideEffect) for step in run):
        return "affect"
    return recorded.action_between(before, run[-1]) or ("delete" if isinstance(last, ev.Deleted) else "amend")


def _author(model: ViewModel, recorded: Recorded, event: ev.RecordChanged | ev.DriftSeen) -> dict[str, Any]:
    return described(model, recorded.transaction(event.txn)) | {"outside": isinstance(event, ev.Refreshed)}


def _blame_leaves(model: ViewModel, recorded: Recorded, value: Shown, authored: Authored[Touch]) -> None:
    """A part that one change wrote whole is named once, at its top."""
    is_mixed = not all(_is_all_by(part, authored.author) for part in authored.parts.values())
    for step, item in value.get("items", ()) if is_mixed else ():
        if part := authored.parts.get(step):
            if "items" not in item or _is_all_by(part, part.author):
                item["blame"] = _author(model, recorded, part.author.event)
            else:
                _blame_leaves(model, recorded, item, part)


def _is_all_by(authored: Authored[Touch], author: Touch) -> bool:
    return authored.author is author and all(_is_all_by(part, author) for part in authored.parts.values())
