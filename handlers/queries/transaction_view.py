"""A transaction as an auditor reads it. Values are added where the key allows; the rest needs none."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ...domain import events as ev
from ...domain.address import Address
from ...domain.diff import AttributeChange, attribute_changes
from ...domain.errors import KeyUnavailable
from ...domain.records.object_diff import changes_between
from ...domain.records.record import Output, ResourceObject
from ...domain.state.history import OutputRow, ResourceEntry, TransactionRow, is_version, revision_name
from ...store.store import Store

_ACTIONS: dict[type[ev.RecordChanged], str] = {
    ev.Created: "create",
    ev.Updated: "update",
    ev.Deleted: "delete",
    ev.DataRead: "read",
    ev.Refreshed: "refresh",
    ev.Vanished: "vanish",
    ev.Amended: "amend",
    ev.Deposed: "depose",
    ev.Imported: "import",
    ev.Moved: "move",
    ev.Forgotten: "forget",
    ev.Reinstated: "reinstate",
}


@dataclass(frozen=True, slots=True)
class ChangeEntry:
    address: Address
    type: str
    action: str  # one of the above, or replace, or for a read's finding drifted, gone or healed
    outcome: str = "done"  # or failed, in doubt, running or skipped
    attributes: tuple[str, ...] = ()
    changes: tuple[AttributeChange, ...] = ()
    moved_from: Address | None = None
    deposed: str | None = None
    error: str | None = None
    withheld: str | None = None  # why its values cannot be shown
    resource: str | None = None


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


def transaction_view(store: Store, row: TransactionRow) -> TransactionView:
    opened, outcome = row.opened, row.outcome
    if outcome is None:
        holder = store.log.backend.holder(opened.txn)
        outcome = {"running": "running", "gone": "interrupted", "out of touch": "lost"}[holder]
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
    )


def with_changes(store: Store, view: TransactionView, *, reveal: bool) -> TransactionView:
    own = store.events_of(view.txn)
    entries = list(_resource_entries(store, view, reveal))
    touched = {entry.address for entry in entries}
    error = None
    for event in own:
        if isinstance(event, ev.DriftSeen) and event.address not in touched:
            entries.append(
                ChangeEntry(
                    event.address, "", event.status, attributes=event.attributes, resource=event.resource
                )
            )
        elif isinstance(event, ev.ChangesPlanned) and view.outcome not in ("succeeded", "running"):
            started = {
                entry.address for entry in entries if entry.action not in ("refresh", "vanish", "move")
            }
            entries += [
                ChangeEntry(at, "", action, "skipped") for at, action in event.actions if at not in started
            ]
        elif isinstance(event, ev.PolicyViolated):
            entries.append(
                ChangeEntry(
                    event.address or "the plan",
                    "",
                    f"policy {event.policy}",
                    "violated",
                    error=_error_in(store, event),
                )
            )
        elif isinstance(event, ev.LockPlaced):
            entries += [
                ChangeEntry(at, "", "reserve" if event.reserved else "lock") for at in event.addresses
            ]
        elif isinstance(event, ev.LockReleased) and view.kind == "unlock":
            entries.append(ChangeEntry(event.address, "", "break" if event.forced else "unlock"))
        elif isinstance(event, ev.TransactionClosed):
            error = _error_in(store, event)
    if view.kind == "recover":
        for lost in (each.head for each in store.log.lost_heads() if each.txn == view.txn):
            error = (
                f"the log had fallen back to an older copy, and lost link {lost.link} ({ev.short_hash(lost)})"
            )
    entries += [_output_entry(store, row, reveal) for row in store.history.outputs_of(view.txn)]
    return replace(view, changes=tuple(entries), error=error)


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


def version_entry(
    store: Store, action: str, before: ev.RecordChanged | None, after: ev.RecordChanged, *, reveal: bool
) -> ChangeEntry:
    metadata = after.metadata or (before and before.metadata)
    entry = ChangeEntry(
        after.address,
        metadata.type if metadata else "",
        action,
        attributes=after.attributes,
        resource=after.resource,
    )
    try:
        return replace(
            entry, changes=changes_between(_held(store, before), _held(store, after), reveal=reveal)
        )
    except KeyUnavailable as error:
        return replace(entry, withheld=error.what)


def output_entry(name: Address, before: Output | None, after: Output | None, *, reveal: bool) -> ChangeEntry:
    sides = [each and {"value": each.value} for each in (before, after)]
    secret = frozenset(("value", *path) for each in (before, after) if each for path in each.secret)
    changes = attribute_changes(sides[0], sides[1], secret=secret, reveal=reveal)
    return ChangeEntry(
        name, "output", "update" if before and after else "create" if after else "delete", changes=changes
    )


def _resource_entries(store: Store, view: TransactionView, reveal: bool) -> Iterator[ChangeEntry]:
    steps = store.history.steps_of(view.txn)
    replaced = {
        step.event.resource for step in steps if isinstance(step.event, ev.Created) and step.event.replaces
    }
    unanswered: dict[tuple[str, str | None], ev.ChangeStarted] = {}
    types: dict[str, str] = {}
    for step in steps:
        event = step.event
        place = event.resource, getattr(event, "deposed", None)
        if isinstance(event, ev.ChangeStarted):
            unanswered[place], types[event.resource] = event, event.type
        elif isinstance(event, ev.Created | ev.Updated | ev.Deleted | ev.ChangeFailed):
            unanswered.pop(place, None)
        if isinstance(event, ev.Deleted) and event.replaced and event.resource in replaced:
            continue  # told as one replacement
        if is_version(step):
            yield _version_step(store, step, reveal)
        elif isinstance(event, ev.ChangeFailed):
            outcome, type_name = "in doubt" if event.in_doubt else "failed", types.get(event.resource, "")
            error = _error_in(store, event)
            yield ChangeEntry(
                event.address,
                type_name,
                event.operation,
                outcome,
                deposed=event.deposed,
                error=error,
                resource=event.resource,
            )
        elif isinstance(event, ev.DoubtSettled):
            yield ChangeEntry(event.address, "", "settle", resource=event.resource)
    for started in unanswered.values():
        outcome = "running" if view.outcome == "running" else "in doubt"
        yield ChangeEntry(
            started.address, started.type, started.operation, outcome, resource=started.resource
        )


def _version_step(store: Store, step: ResourceEntry[ev.RecordChanged], reveal: bool) -> ChangeEntry:
    event, before, action = step.event, store.history.version_before(step), _ACTIONS[type(step.event)]
    if isinstance(event, ev.Created) and event.replaces:
        action = "replace"
        if before and isinstance(before.event, ev.Deleted) and not before.event.deposed:
            before = store.history.version_before(before)
    entry = version_entry(store, action, before and before.event, event, reveal=reveal)
    moved_from = event.previous if isinstance(event, ev.Moved) else None
    return replace(entry, moved_from=moved_from, deposed=getattr(event, "deposed", None))


def _output_entry(store: Store, row: OutputRow, reveal: bool) -> ChangeEntry:
    earlier = store.history.output_before(row)
    try:
        before, after = (store.outputs([each] if each else []).get(row.name) for each in (earlier, row))
    except KeyUnavailable as error:
        action = "delete" if row.sealed is None else "update" if earlier and earlier.sealed else "create"
        return ChangeEntry(row.name, "output", action, withheld=error.what)
    return output_entry(row.name, before, after, reveal=reveal)


def _held(store: Store, version: ev.RecordChanged | None) -> ResourceObject | None:
    return store.record(version).current if version and version.metadata else None


def _error_in(store: Store, event: ev.Event) -> str | None:
    with suppress(KeyUnavailable):
        return store.open(event.payload).error if event.payload else None
    return None
