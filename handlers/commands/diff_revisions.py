"""`deed diff r3 r7`: what differs between two revisions, with resources matched by their permanent ids."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from ...domain.events import RecordChanged
from ...domain.records.record import Output
from ...domain.state.history import TransactionRow
from ...store.store import Store
from ..options import Command, Reveal
from ..project.session import Session
from ..queries.acts import Act, ChangeEntry, marked_output, version_act
from ..queries.policy_changes import PolicyChange, changes_between_applies
from ..queries.revisions import revision_of


class CompareRevisions(Command, Reveal):
    old: str
    new: str | None = None  # the newest


@dataclass(frozen=True, slots=True)
class RevisionDiff:
    old: str
    new: str
    resources: tuple[ChangeEntry, ...]
    outputs: tuple[ChangeEntry, ...]
    unchanged: int
    policy_changes: tuple[PolicyChange, ...] = ()

    def changed(self) -> int:
        return len(self.resources) + len(self.outputs)

    @property
    def raw(self) -> dict[str, Any]:
        counts = Counter(entry.action for entry in self.resources)
        summary = {action: counts[action] for action in ("create", "update", "replace", "delete", "move")}
        return {
            "from": self.old,
            "to": self.new,
            "summary": summary | {"unchanged": self.unchanged},
            "resources": [_raw(entry) for entry in self.resources],
            "outputs": [_raw(entry) for entry in self.outputs],
            "policy_changes": self.policy_changes,
        }


def compare_revisions(session: Session, command: CompareRevisions) -> RevisionDiff:
    store, reveal = session.open_existing(), command.reveal_sensitive
    old = revision_of(store, command.old)
    new = revision_of(store, command.new) if command.new else store.state.last_revision()
    before, after = (
        {step.event.resource: step.event for step in store.history.versions_at(each) if step.event.metadata}
        for each in (old, new)
    )
    entries = [
        _entry(store, before.get(resource), after.get(resource), reveal) for resource in before.keys() | after
    ]
    then, now = (store.outputs(store.history.outputs_at(each)) for each in (old, new))
    outputs = [
        _output_entry(name, then.get(name), now.get(name), reveal=reveal)
        for name in sorted(then.keys() | now)
        if then.get(name) != now.get(name)
    ]
    changed = sorted(filter(None, entries), key=lambda entry: (entry.address, entry.action))
    # An apply that changes only a policy makes no revision, so the newest side is the estate as it is now.
    applies = _last_apply(store, old), _last_apply(store, new) if command.new else store.history.last_apply()
    policies = changes_between_applies(store, *applies)
    return RevisionDiff(f"r{old}", f"r{new}", tuple(changed), tuple(outputs), entries.count(None), policies)


def _last_apply(store: Store, revision: int) -> TransactionRow | None:
    row = store.history.of_revision(revision)
    return row and store.history.last_apply(before=row.seq + 1)


def _entry(
    store: Store, before: RecordChanged | None, after: RecordChanged | None, reveal: bool
) -> ChangeEntry | None:
    if before is None or after is None:
        only = before or after
        assert only is not None and only.metadata is not None
        if after is None:
            return ChangeEntry(only.address, only.metadata.type, "delete", resource=only.resource)
        return version_act(store, "create", None, only).with_values(reveal=reveal)
    if before.revision == after.revision:
        return None
    assert before.metadata is not None and after.metadata is not None
    action = "update" if before.metadata.origin == after.metadata.origin else "replace"
    entry = replace(version_act(store, action, before, after).with_values(reveal=reveal), attributes=())
    if before.address != after.address:
        entry = replace(entry, moved_from=before.address)
    if action == "update" and not entry.changes and not entry.withheld:
        return replace(entry, action="move") if entry.moved_from else None
    return entry


def _output_entry(name: str, before: Output | None, after: Output | None, *, reveal: bool) -> ChangeEntry:
    entry = ChangeEntry(name, "output", "update" if before and after else "create" if after else "delete")
    return Act(entry, lambda: (marked_output(before), marked_output(after))).with_values(reveal=reveal)


def _raw(entry: ChangeEntry) -> dict[str, Any]:
    optional = {"moved_from": entry.moved_from, "changes": entry.changes, "withheld": entry.withheld}
    return {"address": entry.address, "action": entry.action} | {
        name: part for name, part in optional.items() if part
    }
