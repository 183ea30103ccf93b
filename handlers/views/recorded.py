"""The log at one position, held in memory, with no file and no connection left open."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache

from ...domain.address import Address
from ...domain.errors import KeyUnavailable
from ...domain.events import Forgotten, RecordChanged, Vanished
from ...domain.records.record import Output, Record
from ...domain.state.history import OutputRow, RecordRow, ResourceEntry, TransactionRow
from ...domain.values.value import Marked
from ...store.browse_queries import BrowseQueries
from ...store.store import Store

_KEPT_REVISIONS = 4
ENDINGS: dict[object, str] = {
    Forgotten: "forget",
    Vanished: "vanish",
}  # of a record, with no deletion by deed


@dataclass(frozen=True, slots=True)
class Difference:
    """What became of one resource between two revisions."""

    action: str
    before: ResourceEntry[RecordChanged] | None
    after: ResourceEntry[RecordChanged] | None


class Recorded:
    def __init__(self, store: Store) -> None:
        self.store, self.browse = store, BrowseQueries(store.projections)
        self._present_records: dict[tuple[str, int], Record] = {}
        self.kinds_of = lru_cache(1024)(self.browse.kinds_of)
        self.key_error: KeyUnavailable | None = None
        self.last_revision = store.state.last_revision()
        self.marks = store.state.marks()
        self.locks = store.locks(datetime.now(UTC))
        self.intents = [store.intent(step) for step in store.state.intents()]
        self.open_transactions = [row.opened.txn for row in store.state.open_transactions()]
        self.transaction: Callable[[str], TransactionRow] = cache(store.history.transaction)
        self.grant = cache(store.team_state.grant)
        self.differences = lru_cache(_KEPT_REVISIONS)(self._differences)
        self._versions = lru_cache(_KEPT_REVISIONS)(self._versions_at)

    def rows(self, revision: int | None) -> dict[Address, RecordRow]:
        if revision is None:
            return self._present_rows
        steps = self._versions(revision).values()
        return {step.event.address: RecordRow(step) for step in steps if step.event.metadata}

    def record(self, version: RecordChanged) -> Record | None:
        """None where the version left no record, or its key cannot be had."""
        try:
            return self.opened(version) if version.metadata else None
        except KeyUnavailable as error:
            self.key_error = error
            return None

    def opened(self, version: RecordChanged) -> Record:
        """Those of today are kept, since the first view model asks for each twice."""
        key = version.resource, version.revision
        if record := self._present_records.get(key):
            return record
        record, row = self.store.record(version), self._present_rows.get(version.address)
        if row and (row.step.event.resource, row.step.event.revision) == key:
            self._present_records[key] = record
        return record

    def observed(self, address: Address) -> Marked | None:
        mark = self.marks.get(address)
        with suppress(KeyUnavailable):
            if mark and mark.seen.payload:
                found = self.store.open(mark.seen.payload)
                return Marked(found.observed, found.secret)
        return None

    def outputs(self, revision: int | None) -> list[Output]:
        present, past = self.store.state, self.store.history
        return self._opened(present.outputs() if revision is None else past.outputs_at(revision))

    def _differences(self, old: int, new: int) -> dict[Address, Difference]:
        """Resources are matched by their permanent ids, so one that moved is not lost and found."""
        before, after = self._versions(old), self._versions(new)
        found = {}
        for resource, step in before.items():
            if step.event.metadata and not (resource in after and after[resource].event.metadata):
                last = type(after[resource].event) if resource in after else None
                found[step.event.address] = Difference(ENDINGS.get(last, "delete"), step, None)
        for resource, step in after.items():
            then = earlier if (earlier := before.get(resource)) and earlier.event.metadata else None
            # One revision always did something, if only to deed's own notes.
            is_amended = then is not None and new - old == 1 and then.seq != step.seq
            action = step.event.metadata and (self.action_between(then, step) or (is_amended and "amend"))
            if action:
                found[step.event.address] = Difference(action, then, step)
        return found

    def action_between(
        self, before: ResourceEntry[RecordChanged] | None, after: ResourceEntry[RecordChanged]
    ) -> str | None:
        old, new = before and before.event, after.event
        if new.metadata is None:
            return "delete"
        if old is None or old.metadata is None:
            return "import" if new.metadata.adopted else "read" if new.metadata.mode == "data" else "create"
        if old.revision == new.revision:
            return None
        if old.metadata.origin != new.metadata.origin and new.metadata.mode != "data":
            return "replace"
        then, now = self.record(old), self.record(new)
        if then is None or now is None or then.attributes != now.attributes:
            return "update"
        return "move" if old.address != new.address else None

    @cached_property
    def _present_rows(self) -> dict[Address, RecordRow]:
        return {row.step.event.address: row for row in self.store.state.records()}

    def _versions_at(self, revision: int) -> dict[str, ResourceEntry[RecordChanged]]:
        return {step.event.resource: step for step in self.store.history.versions_at(revision)}

    def _opened(self, rows: Iterable[OutputRow]) -> list[Output]:
        outputs: list[Output] = []
        for row in rows:
            with suppress(KeyUnavailable):
                outputs += self.store.outputs([row]).values()
        return outputs
