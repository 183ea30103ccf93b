"""Who last changed each part of a record."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from ...domain import events as ev
from ...domain.errors import KeyUnavailable
from ...domain.records.leaf_blame import Authored, after_change
from ...domain.state.history import DriftMarkRow, ResourceEntry
from ...domain.values.value import Attributes, Marked
from ...store.store import Store
from .acts import marked_version

Version = ResourceEntry[ev.RecordChanged]


@dataclass(frozen=True, slots=True, eq=False)
class Touch:
    """One change to a record, or one finding about it."""

    event: ev.RecordChanged | ev.DriftSeen
    at: datetime

    @property
    def is_outside(self) -> bool:
        return isinstance(self.event, ev.Refreshed | ev.DriftSeen)


def authors_of(
    store: Store, version: Version, names: Collection[str], mark: DriftMarkRow | None = None
) -> tuple[Marked, Authored[Touch]]:
    """These attributes as the version has them, or as the mark found them since, with each part's author."""
    shown, authored, before = Marked({}), None, Attributes()
    for touch, values in _history(store, version, names, mark):
        assert isinstance(values.value, dict)
        # What else differs is a null that has become empty, or the like.
        told = {
            name: values.value.get(name)
            for name in names
            if authored is None or name in touch.event.attributes
        }
        authored = after_change(authored, before, before | told, touch)
        shown, before = Marked(before | told, values.secret), before | told
    assert authored is not None
    return shown, authored


def _history(
    store: Store, version: Version, names: Collection[str], mark: DriftMarkRow | None
) -> Iterator[tuple[Touch, Marked]]:
    resource, history = version.event.resource, store.history
    first = history.last_beginning(resource, version.seq)
    unreadable, has_any = None, False
    for step in history.versions_changing(resource, names, first - 1, version.seq):
        try:
            values = marked_version(store, step.event)
        except KeyUnavailable:
            unreadable = step
            continue
        if values:
            has_any, unreadable = True, None
            yield Touch(step.event, step.at), values
    if unreadable or not has_any:
        # Its key was erased, so all that is known is that this change was the attribute's last.
        last = unreadable or history.step_numbered(first or version.seq)
        yield Touch(last.event, last.at), marked_version(store, version.event) or Marked({})
    if mark and mark.seen.payload:
        found = store.open(mark.seen.payload)
        yield Touch(mark.seen, mark.since), Marked(found.observed, found.secret)
