"""A transaction's life in the log: opened with its locks, added to, then closed and numbered."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from types import TracebackType

from ..domain.address import Address
from ..domain.errors import BrokenLog, DeedError, Locked, StalePlan
from ..domain.events import (
    ChangeStarted,
    Event,
    LocksTaken,
    Outcome,
    Position,
    RecordChanged,
    TransactionClosed,
    TransactionOpened,
    makes_revision,
    resource_stream,
)
from ..domain.history import TransactionRow, revision_name
from ..domain.locks import Claim, first_staleness
from ..domain.records import Record
from ..domain.times import age
from .blobs import Blobs
from .keyring import Key
from .signing import Signer
from .store import Store


class Transaction:
    """Use it in a `with`: its holder counts as alive from `begin` until the block ends."""

    def __init__(self, store: Store, signer: Signer, opened: TransactionOpened) -> None:
        self.id = opened.txn
        self.blobs = Blobs(store)
        self.is_open = False
        self.revision: int | None = None
        self._store = store
        self._signer = signer
        self._opened = opened
        self._life = ExitStack()
        self._last: tuple[Position, Key] | None = None  # our last commit, and the key that was current

    def __enter__(self) -> "Transaction":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._life.close()

    def record(
        self,
        events: Sequence[Event],
        outcome: Outcome,
        counts: Mapping[str, int] | None = None,
        error: DeedError | None = None,
    ) -> None:
        """The whole of a transaction that changes nothing, in one commit and with no lock."""
        with self._store.turn():
            closed = self._closed(outcome, counts, error, revision=None, explained_by=None)
            self._store.commit([self._opened, *events, closed], self._signer)

    def begin(self, claim: Claim, relied_on: Mapping[Address, Record], events: Sequence[Event] = ()) -> None:
        """Takes every lock or none, and refuses if the records have moved on since the command read them."""
        self._life.enter_context(self._store.log.backend.hold(self.id))
        with self._store.turn():
            close_abandoned(self._store, self._signer)
            self._refuse_if_locked(claim)
            self._refuse_if_stale(claim)
            self._refuse_if_misprojected(claim, relied_on)
            locks = LocksTaken(
                txn=self.id, writes=tuple(sorted(claim.writes)), reads=tuple(sorted(claim.reads))
            )
            self._commit([self._opened, locks, *self.blobs.events(), *events])
        self.is_open = True

    def append(self, events: Sequence[Event]) -> None:
        log = self._store.log
        with log.backend.turn():
            # While nobody else has written, nothing needs checking, and the projections can wait.
            if self._last is not None and log.head() == self._last[0]:
                head, key = self._last
                self._last = log.append(events, self._signer, key, head), key
                return
            self._store.catch_up()
            if any(isinstance(event, ChangeStarted) for event in events):
                self._refuse_if_closed()
            self._commit(events)

    def close(
        self,
        outcome: Outcome,
        counts: Mapping[str, int] | None = None,
        error: DeedError | None = None,
        *,
        events: Sequence[Event] = (),
        explained_by: str | None = None,
    ) -> None:
        """Closing, numbering and unlocking are one commit."""
        store = self._store
        with store.turn():
            self._refuse_if_closed()
            revision = None
            if any(map(makes_revision, events)) or store.past.changed_something(self.id):
                revision = store.present.last_revision() + 1
            # What others changed meanwhile is in this revision too, and our snapshot does not explain it.
            if revision is None or store.past.others_changed_since(self._opened.started_from.link, self.id):
                explained_by = None
            self._commit([*events, self._closed(outcome, counts, error, revision, explained_by)])
            self.is_open, self.revision = False, revision

    def _commit(self, events: Sequence[Event]) -> None:
        self._last = self._store.commit(events, self._signer), self._store.sealing_key()

    def _closed(
        self,
        outcome: Outcome,
        counts: Mapping[str, int] | None,
        error: DeedError | None,
        revision: int | None,
        explained_by: str | None,
    ) -> TransactionClosed:
        return TransactionClosed(
            txn=self.id,
            outcome=outcome,
            counts={name: count for name, count in (counts or {}).items() if count},
            revision=revision,
            explained_by=explained_by,
            payload={"error": error.what} if error else None,
        )

    def _refuse_if_closed(self) -> None:
        if outcome := self._store.past.transaction(self.id).outcome:
            raise Locked(
                f"transaction {self.id} was closed as {outcome} by another command, and holds no lock now",
                hint="Run `deed recover` to see what it left in doubt.",
            )

    def _refuse_if_locked(self, claim: Claim) -> None:
        for lock in self._store.present.locks():
            if claim.contests(lock.address, exclusive=lock.exclusive):
                raise locked_by(lock.address, self._store.past.transaction(lock.txn))

    def _refuse_if_stale(self, claim: Claim) -> None:
        log, started_from = self._store.log, self._opened.started_from
        if not log.holds(started_from):
            raise StalePlan("the log was replaced after this plan was made", hint=_PLAN_AGAIN)
        since = (entry.event for commit in log.commits(started_from) for entry in commit.entries)
        if stale := first_staleness(claim, since):
            other = self._store.past.transaction(stale.txn)
            name = revision_name(other.revision) or f"txn {stale.txn}"
            raise StalePlan(
                f"{stale.address} {stale.cause} by {other.opened.actor} in {name}, after this plan was made",
                hint=_PLAN_AGAIN,
            )

    def _refuse_if_misprojected(self, claim: Claim, relied_on: Mapping[Address, Record]) -> None:
        """The projections are not signed, so nothing real is changed on their word alone."""
        for address in (claim.writes | claim.reads) & relied_on.keys():
            record = relied_on[address]
            if self._reloaded(record.identity.id) != record:
                raise BrokenLog(
                    f"the projections and the log disagree about {address}",
                    hint="Nothing was applied. Run `deed verify`, then `deed rebuild`.",
                )

    def _reloaded(self, resource: str) -> Record | None:
        for limit in (1, None):  # the last event is nearly always the last version
            for entry in self._store.log.stream(resource_stream(resource), limit=limit, newest_first=True):
                if isinstance(entry.event, RecordChanged):
                    return self._store.record(entry.event) if entry.event.facts else None
        return None


_PLAN_AGAIN = "Nothing was applied. Run `deed plan` again."


def locked_by(address: Address, holder: TransactionRow) -> Locked:
    opened = holder.opened
    reason = f" ({opened.reason})" if opened.reason else ""
    return Locked(
        f"{address} is locked by {opened.actor} on {opened.host}: {opened.kind} {opened.txn}{reason},"
        f" for {age(datetime.now(UTC) - opened.started_at)}",
        hint="Nothing was applied. Try again when that has finished.",
    )


def close_abandoned(store: Store, signer: Signer) -> list[TransactionRow]:
    """Closes the transactions whose holders no longer show life. The caller holds the turn."""
    backend, closed = store.log.backend, []
    for transaction in store.present.open_transactions():
        txn = transaction.opened.txn
        holder = backend.holder(txn, transaction.opened.host)
        if holder == "running":
            continue
        revision = store.present.last_revision() + 1 if store.past.changed_something(txn) else None
        outcome = "interrupted" if holder == "gone" else "lost"
        store.commit([TransactionClosed(txn=txn, outcome=outcome, revision=revision)], signer)
        store.catch_up()
        if holder == "gone":
            backend.release_dead(txn)
        closed.append(transaction)
    return closed
