"""Every secret that the log holds. An old password is in the old files that were made from it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...domain.config.nodes import Declaration, Snapshot
from ...domain.errors import KeyUnavailable
from ...domain.events import ChangesPlanned, DriftSeen, Position, RecordChanged
from ...domain.secrets.detection import Secrets
from ...domain.secrets.named_inputs import mentions_secrets, secret_looking_inputs
from ...domain.secrets.names import looks_secret
from ...domain.state.history import OutputRow
from ...domain.values.value import WHOLE, value_at
from ...store.blobs import Blobs
from .recorded import Recorded
from .redaction import Withholder
from .schemas import Schemas

_Load = Callable[[Snapshot], Declaration | None]
_Lesson = Callable[[Recorded, Schemas, _Load], None]


class LogSecrets:
    """It hangs on the log alone, never on the working tree, and reads each part of the log once."""

    def __init__(self) -> None:
        self.withholder = Withholder()
        self.has_guessed = False  # a schema was missing, so every string of its records counted
        self._inputs = Secrets()  # those that nothing marks, so no record marks what was made from them
        self._position: Position | None = None
        self._last_version = self._last_output = 0
        self._read: set[str] = set()  # snapshots, and transactions with findings
        self._unopened: list[_Lesson] = []

    def catch_up(self, recorded: Recorded, schemas: Schemas, load: _Load) -> None:
        store, browse = recorded.store, recorded.browse
        if self._position and not store.log.holds(self._position):  # restored, so its rows are numbered anew
            self._last_version = self._last_output = 0
        lessons, read = list(self._unopened), set[str]()
        last_version, last_output = self._last_version, self._last_output
        for snapshot, txn in browse.snapshots().items():
            if snapshot not in self._read:
                lessons.append(partial(self._of_snapshot, snapshot, txn))
                read.add(snapshot)
        for step in browse.versions_after(last_version):
            lessons.append(partial(self._of_version, step.event))
            last_version = step.seq
        for row in browse.outputs_after(last_output):
            lessons.append(partial(self._of_output, row))
            last_output = row.seq
        for _, txn in browse.with_findings():
            if txn not in self._read:
                lessons.append(partial(self._of_findings, txn))
                read.add(txn)
        unopened = []
        for lesson in lessons:
            try:
                lesson(recorded, schemas, load)
            except KeyUnavailable as error:
                recorded.key_error = error
                unopened.append(lesson)
        # Only now, so that a read which fails halfway is made again.
        self._last_version, self._last_output, self._unopened = last_version, last_output, unopened
        self._read |= read
        self._position, self.has_guessed = store.position(), self.has_guessed or bool(schemas.failures)

    def _of_version(self, version: RecordChanged, recorded: Recorded, schemas: Schemas, _: _Load) -> None:
        record = recorded.opened(version)
        for obj in record.objects:
            self.withholder.learn(schemas.of_record(record), obj.object.attributes, obj.secret)
            self.withholder.learn_free_form(obj.binding.config, obj.binding.config_secret)
            for path in self._inputs.found_in(obj.object.attributes):
                self.withholder.learn_digests(str(value_at(obj.object.attributes, path)))

    def _of_output(self, row: OutputRow, recorded: Recorded, *_: object) -> None:
        for output in recorded.store.outputs([row]).values():
            self.withholder.learn_free_form(
                output.value, WHOLE if looks_secret(output.name) else output.secret
            )

    def _of_snapshot(self, digest: str, txn: str, recorded: Recorded, _: Schemas, load: _Load) -> None:
        store, texts = recorded.store, None
        with suppress(KeyUnavailable):  # the snapshot itself may have been sealed again since
            planned = next(each for each in store.events_of(txn) if isinstance(each, ChangesPlanned))
            texts = store.open(planned.payload).secret_looking
        if texts is None:
            snapshot = Blobs(store).snapshot(digest)
            declaration = load(snapshot) if mentions_secrets(snapshot) else None
            texts = [each.text for each in secret_looking_inputs(snapshot, declaration)]
        self.withholder.learn_marked(list(texts))
        self._inputs.learn(list(texts), WHOLE)

    def _of_findings(self, txn: str, recorded: Recorded, schemas: Schemas, _: _Load) -> None:
        for seen in recorded.store.events_of(txn):
            if isinstance(seen, DriftSeen) and seen.payload:
                found = recorded.store.open(seen.payload)
                block = schemas.fitting(recorded.kinds_of(seen.resource), found.observed)
                self.withholder.learn(block, found.observed, found.secret)
