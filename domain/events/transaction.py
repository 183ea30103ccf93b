"""Events in a transaction's own stream."""

from datetime import datetime
from typing import Literal, TypeAlias

from ..address import Address
from .base import Event, Position, Sealable
from .late import HandIn
from .payloads import (
    Answers,
    CommandArguments,
    ErrorMessage,
    ObservedObject,
    OutputValue,
    PlanInputs,
)
from .resource import RecordChanged, Resealed

Outcome: TypeAlias = Literal[
    "succeeded",
    "failed",
    "declined",  # a person saw the plan and said no
    "refused",  # stale, locked, blocked or not known
    "interrupted",  # stopped by a signal, or its holder is proved dead
    "lost",  # its holder is out of touch, and may yet hand in results
]


class TransactionEvent(Event):
    txn: str

    @property
    def stream(self) -> str:
        return transaction_stream(self.txn)


class TransactionOpened(TransactionEvent):
    TOPIC = "transaction.opened"
    kind: str
    actor: str
    os_user: str
    host: str
    reason: str | None = None
    meta: dict[str, str] = {}
    git_commit: str | None = None
    git_dirty: bool | None = None
    deed_version: str
    providers: dict[str, str] = {}
    started_at: datetime
    started_from: Position
    undoes: tuple[int, ...] = ()  # the revisions that a rollback or revert sets out to undo
    plan: str | None = None  # the transaction that saved the plan which this one carries out
    results_of: str | None = None  # the closed transaction whose late results this one takes in
    supersedes: tuple[int, ...] = ()  # the rollbacks that this is allowed to redo
    payload: Sealable[CommandArguments] = None

    @property
    def origin(self) -> str | None:
        """The transaction whose work this one carries on."""
        return self.plan or self.results_of


class LocksTaken(TransactionEvent):
    TOPIC = "locks.taken"
    writes: tuple[Address, ...]
    reads: tuple[Address, ...]
    notes: tuple[Address, ...] = ()  # only brought up to date, so others may still read them


class LockPlaced(TransactionEvent):
    """Locks that outlive their transaction. An address may be a module's."""

    TOPIC = "locks.frozen"
    addresses: tuple[Address, ...]
    until: datetime | None = None
    reserved: bool = False  # for its actor, whose own applies pass


class LockReleased(TransactionEvent):
    TOPIC = "lock.freed"
    holder: str
    address: Address
    forced: bool = False  # it was another's, or a running transaction's


class PolicyViolated(TransactionEvent):
    TOPIC = "policy.violated"
    policy: str
    address: Address | None = None
    payload: Sealable[ErrorMessage] = None


class PolicyChanged(TransactionEvent):
    """The spec that was applied differs from the last in one of its policies."""

    TOPIC = "policy.changed"
    policy: str
    change: Literal["added", "changed", "removed"]


class RefreshCompleted(TransactionEvent):
    """Which records were read: all but `addresses`, or only those, whichever list is shorter."""

    TOPIC = "reads.made"
    spec_digest: str | None = None
    all_but: bool
    addresses: tuple[Address, ...] = ()
    failed: tuple[Address, ...] = ()  # set out to be read, with no answer


class DriftSeen(TransactionEvent):
    """A mark on one version of a record."""

    TOPIC = "drift.seen"
    resource: str
    address: Address
    revision: int
    status: Literal["drifted", "gone", "healed"]
    attributes: tuple[str, ...] = ()
    payload: Sealable[ObservedObject] = None


class ChangesPlanned(TransactionEvent):
    """What is about to be carried out."""

    TOPIC = "changes.planned"
    snapshot: str | None = None
    actions: tuple[tuple[Address, str], ...] = ()
    payload: Sealable[PlanInputs] = None


class AnswersKept(TransactionEvent):
    TOPIC = "answers.kept"
    payload: Sealable[Answers] = None


class LateResultsKept(TransactionEvent):
    """Another transaction's late events as they came, before they were fitted."""

    TOPIC = "late_results.kept"
    payload: Sealable[HandIn] = None


class OutputRecorded(TransactionEvent):
    TOPIC = "output.recorded"
    name: Address
    snapshot: str | None = None
    resealed: bool = False  # the same value, under a new key
    payload: Sealable[OutputValue] = None


class OutputRemoved(TransactionEvent):
    TOPIC = "output.removed"
    name: Address


class TransactionClosed(TransactionEvent):
    """Also frees the transaction's locks."""

    TOPIC = "transaction.closed"
    outcome: Outcome
    counts: dict[str, int] = {}
    revision: int | None = None  # None if no record or output changed
    explained_by: str | None = None  # the one snapshot that explains a whole revision
    payload: Sealable[ErrorMessage] = None


def transaction_stream(txn: str) -> str:
    return f"txn:{txn}"


def makes_revision(event: Event) -> bool:
    """Whether the event changes a record or an output."""
    if isinstance(event, OutputRecorded):
        return not event.resealed
    return isinstance(event, RecordChanged | OutputRemoved) and not isinstance(event, Resealed)
