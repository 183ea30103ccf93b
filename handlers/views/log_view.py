"""The log at one position, held in memory, with no file and no connection left open."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache

from ...domain.address import Address
from ...domain.errors import KeyUnavailable
from ...domain.events import RecordChanged
from ...domain.records.record import Output, Record
from ...domain.state.history import OutputRow, RecordRow, ResourceEntry, TransactionRow
from ...domain.values.value import Marked
from ...store.history_queries import Filter
from ...store.store import Store
from .redaction import Withholder
from .schemas import Schemas

_KEPT_REVISIONS = 4


@dataclass(frozen=True, slots=True)
class Difference:
    """What became of one resource between two revisions."""

    action: str
    before: ResourceEntry[RecordChanged] | None
    after: ResourceEntry[RecordChanged] | None


class Recorded:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.key_error: KeyUnavailable | None = None
        self.last_revision = store.state.last_revision()
        self.marks = store.state.marks()
        self.locks = store.locks(datetime.now(UTC))
        self.intents = [store.intent(step) for step in store.state.intents()]
        self.open_transactions = [row.opened.txn for row in store.state.open_transactions()]
        self.transaction: Callable[[str], TransactionRow] = cache(store.history.transaction)
        self.differences = lru_cache(_KEPT_REVISIONS)(self._differences)
        self._versions = lru_cache(_KEPT_REVISIONS)(self._versions_at)

    def rows(self, revision: int | None) -> dict[Address, RecordRow]:
        if revision is None:
            return self._present_rows
        return {step.event.address: RecordRow(step) for step in self._versions(revision).values()}

    def record(self, version: RecordChanged) -> Record | None:
        """None where the version left no record, or its key cannot be had."""
        try:
            return self.store.record(version) if version.metadata else None
        except KeyUnavailable as error:
            self.key_error = error
            return None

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
        found = {
            step.event.address: Difference("delete", step, None)
            for resource, step in before.items()
            if resource not in after
        }
        for resource, step in after.items():
            if action := self.action_between(before.get(resource), step):
                found[step.event.address] = Difference(action, before.get(resource), step)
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

    def teach(self, withholder: Withholder, schemas: Schemas, taught: set[str]) -> None:
        """Every version of every record counts: an old password is in the old files made from it."""
        past = self.store.history
        for row in past.transactions(Filter()):
            txn = row.opened.txn
            if txn in taught:
                continue
            for step in past.steps_of(txn):
                if isinstance(step.event, RecordChanged) and (record := self.record(step.event)):
                    for obj in record.objects:
                        withholder.learn(schemas.of_record(record), obj.object.attributes, obj.secret)
                        withholder.learn_marked(obj.binding.config, obj.binding.config_secret)
            for output in self._opened(past.outputs_of(txn)):
                withholder.learn_marked(output.value, output.secret)
            if row.outcome is not None and self.key_error is None:
                taught.add(txn)
        for address in self.marks:
            found, record = self.observed(address), self.record(self._present_rows[address].step.event)
            if found and record:
                withholder.learn(schemas.of_record(record), found.value, found.secret)

    @cached_property
    def _present_rows(self) -> dict[Address, RecordRow]:
        return {row.step.event.address: row for row in self.store.state.records()}

    def _versions_at(self, revision: int) -> dict[str, ResourceEntry[RecordChanged]]:
        steps = self.store.history.versions_at(revision)
        return {step.event.resource: step for step in steps if step.event.metadata}

    def _opened(self, rows: Iterable[OutputRow]) -> list[Output]:
        outputs: list[Output] = []
        for row in rows:
            with suppress(KeyUnavailable):
                outputs += self.store.outputs([row]).values()
        return outputs
