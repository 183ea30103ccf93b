"""A transaction's life in the log: opened with its locks, added to, then closed and numbered."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from types import TracebackType

from ..domain.address import Address
from ..domain.errors import NOTHING_APPLIED, BrokenLog, DeedError, KeyUnavailable, Locked, Refused, StalePlan
from ..domain.events import (
    ChangesPlanned,
    Created,
    Deleted,
    DoubtSettled,
    DriftSeen,
    Event,
    LocksTaken,
    Outcome,
    Position,
    RecordChanged,
    ResourceEvent,
    SideEffect,
    TransactionClosed,
    TransactionOpened,
    Updated,
    makes_revision,
    resource_stream,
)
from ..domain.events.payloads import ErrorMessage
from ..domain.immutable import immutable
from ..domain.records.record import Identity, Record
from ..domain.state.history import TransactionRow, revision_name
from ..domain.state.late_results import event_key, intent_key
from ..domain.state.locks import OF_RUNNING, Claim, Staleness, conflicts, first_staleness, is_only_a_note
from ..domain.state.working_state import new_resource_id
from .blobs import Blobs
from .errors import HeadMoved, LogUnavailable
from .keyring import Key
from .mapper import Entry
from .signer import Signer
from .store import Store

_PLAN_AGAIN = "Run `deed plan` again."


class TransactionLost(Locked):
    """Another command closed it, so it may start nothing more. Its results are still wanted."""


@immutable
class PlannedAt:
    """Where a saved plan was made, and the transactions that have carried out parts of it since."""

    position: Position
    own: Collection[str] = ()


class Transaction:
    """Use it in a `with`: its holder counts as alive from `begin` until the block ends.

    After a `LogUnavailable`, call the same method with the same arguments: it writes them once.
    """

    def __init__(self, store: Store, signer: Signer, opened: TransactionOpened) -> None:
        self.id = opened.txn
        self.blobs = Blobs(store)
        self.key: Key = store.sealing_key()
        self.revision: int | None = None
        self._store = store
        self.signer = signer
        self.opened = opened
        self._life = ExitStack()
        self._is_open = False
        self._streams_begun: set[str] = set()
        self._last: Position | None = None  # our last commit
        # The tries at a commit that failed. One may have landed all the same, or be on its way.
        self._unconfirmed: list[tuple[Position, Sequence[Event]]] = []
        # What it takes to hand all its work in again.
        self.relied_on: Mapping[Address, Record] = {}
        self.planned: ChangesPlanned | None = None
        self.unwritten: list[Event] = []  # its caller's, who takes them out as they land
        self._written: dict[object, ResourceEvent] = {}

    def __enter__(self) -> "Transaction":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._life.close()
        if not self._is_open:
            with suppress(OSError):
                self._store.log.backend.forget_holder(self.id)

    @property
    def is_unconfirmed(self) -> bool:
        """Whether its last commit failed in a way that does not tell if it landed."""
        return bool(self._unconfirmed)

    @property
    def written(self) -> list[ResourceEvent]:
        """Its events about resources, without the intents of the changes that succeeded."""
        return list(self._written.values())

    def record(self, events: Sequence[Event], outcome: Outcome, error: DeedError | None = None) -> None:
        """The whole of a transaction that changes nothing, in one commit and with no lock."""
        with self._store.commit_lock():
            self.record_under_lock(events, outcome, error=error)

    def record_under_lock(
        self,
        events: Sequence[Event],
        outcome: Outcome,
        counts: Mapping[str, int] | None = None,
        error: DeedError | None = None,
    ) -> None:
        """For a caller that holds the commit lock, because the events rest on what it has just seen."""
        self._commit(
            [self.opened, *self._without_unsure_drift(events), self._closed(outcome, counts, error, None)]
        )

    def begin(
        self,
        claim: Claim,
        relied_on: Mapping[Address, Record],
        events: Sequence[Event] = (),
        planned_at: PlannedAt | None = None,
    ) -> None:
        """Takes every lock or none, and refuses if the records have moved on since they were planned on."""
        store = self._store
        self._life.enter_context(store.log.backend.hold(self.id))
        with store.commit_lock():
            close_abandoned(store, self.signer)
            now = datetime.now(UTC)
            for address, lock in conflicts(claim, store.locks(now), self.opened.actor):
                raise lock.error(address, now)
            self._refuse_if_stale(claim, planned_at or PlannedAt(self.opened.started_from))
            used = [relied_on[address] for address in sorted((claim.writes | claim.reads) & relied_on.keys())]
            newest = store.log.newest([resource_stream(record.identity.id) for record in used])
            self._refuse_if_misprojected(used, newest)
            self._refuse_if_in_doubt(claim, events)
            locks = LocksTaken(
                txn=self.id,
                writes=tuple(sorted(claim.writes - claim.notes)),
                reads=tuple(sorted(claim.reads)),
                notes=tuple(sorted(claim.notes)),
            )
            self._is_open, self.relied_on = True, relied_on
            self.planned = next((each for each in events if isinstance(each, ChangesPlanned)), None)
            self._commit(
                [self.opened, locks, *self.blobs.events(), *self._without_unsure_drift(events)],
                {stream: entry.originator_version for stream, entry in newest.items()},
            )

    def append(self, events: Sequence[Event]) -> None:
        log = self._store.log
        if self._last and not self._unconfirmed and (optimistic := log.backend.optimistic_commit()):
            try:
                with optimistic:
                    self._write(events, self._last)
                return
            except HeadMoved:
                self._unconfirmed.clear()
            except LogUnavailable:
                pass  # such as a connection that was dropped while a provider worked
        with log.backend.commit_lock():
            if self._has_landed():
                return
            # While nobody else has written, nothing needs checking, and the projections can wait.
            if self._last is not None and log.head() == self._last:
                self._write(events, self._last)
                return
            self._store.catch_up()
            self._refuse_if_closed()
            self._commit(events)

    def close(
        self,
        outcome: Outcome,
        counts: Mapping[str, int] | None = None,
        *,
        events: Sequence[Event] = (),
        under_lock: Callable[[], Iterable[Event]] = list,
        explained_by: str | None = None,
    ) -> None:
        """Closing, numbering and unlocking are one commit. `under_lock` may add events to it."""
        store = self._store
        with store.commit_lock():
            if not self._has_landed():
                self._refuse_if_closed()
                events = [*events, *under_lock()]
                is_revision = any(map(makes_revision, events)) or store.history.changed_something(self.id)
                self.revision = store.state.last_revision() + 1 if is_revision else None
                # What others changed meanwhile is in this revision too, and our snapshot does not explain it.
                is_alone = not store.history.others_changed_since(self.opened.started_from.link, self.id)
                closed = self._closed(
                    outcome, counts, None, explained_by if is_revision and is_alone else None
                )
                self._commit([*events, closed])
            self._is_open = False

    def _commit(self, events: Sequence[Event], versions: Mapping[str, int] | None = None) -> None:
        """After what the projections have seen, so that whatever was checked against them still holds."""
        try:
            self.key = self._store.sealing_key()
        except KeyUnavailable:
            self._store.require_allowed(
                events, self.signer
            )  # a removed member lacks the key, and that is why
            raise
        self._write(events, self._store.position(), versions)

    def _write(
        self, events: Sequence[Event], head: Position, versions: Mapping[str, int] | None = None
    ) -> None:
        versions = {**dict.fromkeys(self._new_streams(events), 0), **(versions or {})}
        rows, position = self._store.prepare(events, self.signer, self.key, head, versions)
        self._unconfirmed.append((position, events))
        try:
            self._store.append(rows, position)
        finally:
            if self._store.own_commits.head == position:
                self._note_landed(position, events)

    def _note_landed(self, position: Position, events: Sequence[Event]) -> None:
        self._last, self._unconfirmed = position, []
        for event in events:
            if isinstance(event, ResourceEvent):
                self._written[event_key(event)] = event
            if isinstance(event, Created | Updated | Deleted):
                self._written.pop(intent_key(event), None)

    def _new_streams(self, events: Sequence[Event]) -> set[str]:
        """Those of resources whose ids come from this transaction's own, until it first writes to them."""
        first = {each.stream: each for each in events if each.stream not in self._streams_begun}
        self._streams_begun.update(first)
        return {
            stream
            for stream, each in first.items()
            if isinstance(each, ResourceEvent) and each.resource == new_resource_id(self.id, each.address)
        }

    def _has_landed(self) -> bool:
        for position, events in self._unconfirmed:
            if self._store.log.holds(position):
                self._store.confirm(position)
                self._note_landed(position, events)
                return True
        return False

    def _closed(
        self,
        outcome: Outcome,
        counts: Mapping[str, int] | None,
        error: DeedError | None,
        explained_by: str | None,
    ) -> TransactionClosed:
        return TransactionClosed(
            txn=self.id,
            outcome=outcome,
            counts={name: count for name, count in (counts or {}).items() if count},
            revision=self.revision,
            explained_by=explained_by,
            payload=ErrorMessage(error.what) if error else None,
        )

    def _refuse_if_closed(self) -> None:
        if self._store.history.transaction(self.id).outcome:
            raise TransactionLost(
                f"txn {self.id} was closed by another command, and lost its locks",
                hint="Run the command again to carry on.",
            )

    def _refuse_if_stale(self, claim: Claim, planned_at: PlannedAt) -> None:
        log = self._store.log
        if planned_at.position == self.opened.started_from == self._store.position():
            return
        if not log.holds(planned_at.position):
            raise StalePlan(
                "the log was replaced after this plan was made", effect=NOTHING_APPLIED, hint=_PLAN_AGAIN
            )
        since = (entry.event for commit in log.commits(planned_at.position) for entry in commit.entries)
        if stale := first_staleness(claim, since, planned_at.own):
            raise stale_error(self._store, stale)
        # A side effect stales no plan, but this command's copy of a record that it writes must be the last.
        for commit in log.commits(self.opened.started_from):
            for event in (entry.event for entry in commit.entries):
                if isinstance(event, SideEffect) and event.address in claim.writes:
                    raise stale_error(self._store, Staleness(event.address, event.txn, "was changed"))

    def _without_unsure_drift(self, events: Sequence[Event]) -> Sequence[Event]:
        """A read may have seen the work of an apply that overlapped it, which is no change outside deed."""
        if not any(isinstance(each, DriftSeen) for each in events):
            return events
        store = self._store
        busy = {lock.address for lock in store.locks(datetime.now(UTC)) if lock.kind in OF_RUNNING}
        return [
            each
            for each in events
            if not isinstance(each, DriftSeen)
            or (each.address not in busy and store.state.identity(each.resource).revision == each.revision)
        ]

    def _refuse_if_in_doubt(self, claim: Claim, events: Sequence[Event]) -> None:
        """The last guard against doing a thing twice, however the plan came about."""
        settled = {(each.resource, each.deposed) for each in events if isinstance(each, DoubtSettled)}
        for step in self._store.state.intents():
            started = step.event
            address = self._store.state.address_of(started.resource) or started.address
            is_changed = address in claim.writes and address not in claim.notes
            if is_changed and (started.resource, started.deposed) not in settled:
                raise Refused(
                    f"{address} is in doubt: txn {started.txn} began to {started.operation} it",
                    effect=NOTHING_APPLIED,
                    hint="See `deed recover`, then plan again.",
                )

    def _refuse_if_misprojected(self, records: Iterable[Record], newest: Mapping[str, Entry]) -> None:
        """The projections are not signed, so nothing real is changed on their word alone."""
        for record in records:
            if self._reloaded(record.identity, newest) != record:
                raise BrokenLog(
                    f"the projections and the log disagree about {record.address}",
                    effect=NOTHING_APPLIED,
                    hint="Run `deed verify`, then `deed rebuild`.",
                )

    def _reloaded(self, identity: Identity, newest: Mapping[str, Entry]) -> Record | None:
        """Its last version, but for later ones that stale no plan."""
        stream = resource_stream(identity.id)
        if stream not in newest:
            return None
        for is_enough in (True, False):  # the last event is nearly always the last version
            for entry in [newest[stream]] if is_enough else self._store.log.stream(stream, newest_first=True):
                event = entry.event
                if not isinstance(event, RecordChanged):
                    continue
                if event.revision <= identity.revision or not (
                    is_only_a_note(event) or isinstance(event, SideEffect)
                ):
                    return self._store.record(event) if event.metadata else None
        return None


def stale_error(store: Store, stale: Staleness) -> StalePlan:
    other = store.history.transaction(stale.txn)
    name = revision_name(other.revision) or f"txn {stale.txn}"
    what = f"{stale.address} {stale.cause} by {other.opened.actor} in {name}, after this plan was made"
    return StalePlan(what, effect=NOTHING_APPLIED, hint=_PLAN_AGAIN)


def close_abandoned(store: Store, signer: Signer) -> list[TransactionRow]:
    """Closes the transactions whose holders no longer show life. The caller holds the commit lock."""
    backend, closed = store.log.backend, []
    for transaction in store.state.open_transactions():
        txn = transaction.opened.txn
        holder = backend.holder(txn)
        if holder != "running":
            store.commit(
                [closing_for_another(store, txn, "interrupted" if holder == "gone" else "lost")], signer
            )
            store.catch_up()
            closed.append(transaction)
        if holder == "gone":
            backend.forget_holder(txn)
    return closed


def closing_for_another(store: Store, txn: str, outcome: Outcome) -> TransactionClosed:
    revision = store.state.last_revision() + 1 if store.history.changed_something(txn) else None
    return TransactionClosed(txn=txn, outcome=outcome, revision=revision)
