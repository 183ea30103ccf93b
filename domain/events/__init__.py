"""Everything that the log can hold.

Fields are readable by anyone who can read the log, and `payload` is sealed. Stored events are never
rewritten: to change one's shape, raise its `VERSION` and teach `upcast` the older one.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Literal, TypeAlias

from pydantic import ConfigDict, Field

from ..address import Address
from ..errors import StoreError
from ..model import Model
from ..records.record import RecordMetadata

LOG_FORMAT = 1
ESTATE_STREAM = "estate"
CHAIN_STREAM = "chain"

Operation: TypeAlias = Literal["create", "update", "delete"]
Outcome: TypeAlias = Literal[
    "succeeded",
    "failed",
    "declined",  # a person saw the plan and said no
    "refused",  # stale, locked, blocked or not known
    "interrupted",  # stopped by a signal, or its holder is proved dead
    "lost",  # its holder is out of touch, and may yet hand in results
]


@dataclass(frozen=True, slots=True)
class Sealed:
    """A payload as it is stored. It opens only with its key, and only at its own place."""

    token: str
    place: str


class Position(Model):
    """A point in one estate's log."""

    estate: str
    link: int
    hash: str


EVENT_TYPES: "dict[str, type[Event]]" = {}


class Event(Model):
    TOPIC: ClassVar[str]  # the stored name, so that the class is free to move
    VERSION: ClassVar[int] = 1

    # Plain data on its way into the log, and `Sealed` on its way out.
    payload: Any = Field(default=None, exclude=True, repr=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "TOPIC" in vars(cls):
            EVENT_TYPES[cls.TOPIC] = cls

    @classmethod
    def upcast(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """The fields of an event stored at an older version, as the next version has them."""
        raise ValueError(f"{cls.TOPIC} never had a version {version}")

    @property
    def stored_version(self) -> int:
        """The oldest that can say this event, so that older releases which share the log read it."""
        return self.VERSION

    @property
    def stream(self) -> str:
        return ESTATE_STREAM


# The estate


class EstateCreated(Event):
    TOPIC = "estate.created"
    estate: str
    format: int
    key: str


class KeyRotated(Event):
    TOPIC = "key.rotated"
    txn: str
    key: str  # seals everything from here on


class KeyErased(Event):
    TOPIC = "key.erased"
    txn: str
    key: str


class HeadLost(Event):
    """The log fell back to an older copy under a running command, whose last commit had been `head`."""

    TOPIC = "head.lost"
    txn: str
    head: Position
    # The short hashes of that command's commits, if no one else's change was lost with them.
    made_good: tuple[str, ...] = ()


class CommitSigned(Event):
    """Ends a commit, and vouches for it and for everything before it."""

    TOPIC = "chain.linked"
    number: int
    previous: str
    events: str  # the digest of the commit's other events, as stored
    at: datetime
    actor: str
    signer: str
    hash: str
    signature: str

    @property
    def stream(self) -> str:
        return CHAIN_STREAM


class BlobStored(Event):
    """A file, a schema or a snapshot's index, kept once under a keyed digest of its content."""

    TOPIC = "blob.stored"
    digest: str

    @property
    def stream(self) -> str:
        return blob_stream(self.digest)


# Transactions


class TransactionEvent(Event):
    txn: str

    @property
    def stream(self) -> str:
        return transaction_stream(self.txn)


class TransactionOpened(TransactionEvent):
    """The payload holds the command's arguments."""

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
    """The payload holds the message."""

    TOPIC = "policy.violated"
    policy: str
    address: Address | None = None


class RefreshCompleted(TransactionEvent):
    """Which records were read: all but `addresses`, or only those, whichever list is shorter."""

    TOPIC = "reads.made"
    spec_digest: str | None = None
    all_but: bool
    addresses: tuple[Address, ...] = ()
    failed: tuple[Address, ...] = ()  # set out to be read, with no answer


class DriftSeen(TransactionEvent):
    """A mark on one version of a record. The payload holds what the read found."""

    TOPIC = "drift.seen"
    resource: str
    address: Address
    revision: int
    status: Literal["drifted", "gone", "healed"]
    attributes: tuple[str, ...] = ()


class ChangesPlanned(TransactionEvent):
    """What is about to be carried out. The payload holds all that replaying it needs, answers aside."""

    TOPIC = "changes.planned"
    snapshot: str | None = None
    actions: tuple[tuple[Address, str], ...] = ()


class AnswersKept(TransactionEvent):
    TOPIC = "answers.kept"


class LateResultsKept(TransactionEvent):
    """The payload holds another transaction's late events as they came, before they were fitted."""

    TOPIC = "late_results.kept"


class OutputRecorded(TransactionEvent):
    TOPIC = "output.recorded"
    name: Address
    snapshot: str | None = None
    resealed: bool = False  # the same value, under a new key


class OutputRemoved(TransactionEvent):
    TOPIC = "output.removed"
    name: Address


class TransactionClosed(TransactionEvent):
    """Also frees the transaction's locks. The payload holds the error that ended it, if one did."""

    TOPIC = "transaction.closed"
    outcome: Outcome
    counts: dict[str, int] = {}
    revision: int | None = None  # None if no record or output changed
    explained_by: str | None = None  # the one snapshot that explains a whole revision


# Resources


class ResourceEvent(Event):
    txn: str
    resource: str
    address: Address

    @property
    def stream(self) -> str:
        return resource_stream(self.resource)


class ChangeStarted(ResourceEvent):
    """An intent: durable before the provider is asked. The payload holds what is about to be sent."""

    TOPIC = "change.started"
    operation: Operation
    type: str
    deposed: str | None = None


class ChangeFailed(ResourceEvent):
    """The payload holds the error."""

    TOPIC = "change.failed"
    operation: Operation
    deposed: str | None = None
    in_doubt: bool = False  # no answer came, so the intent stays open


class DoubtSettled(ResourceEvent):
    TOPIC = "doubt.settled"
    VERSION = 2
    deposed: str | None = None
    by: Literal["read", "adopted", "absent", "result"]  # a late result that changed no record

    @classmethod
    def upcast(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return fields

    @property
    def stored_version(self) -> int:
        return 2 if self.by == "result" else 1


class RecordChanged(ResourceEvent):
    """Carries the whole record as it is afterwards, so that no version needs an earlier one to be read."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    revision: int
    # None: no record is left.
    metadata: RecordMetadata | None = Field(
        default=None, validation_alias="facts", serialization_alias="facts"
    )
    attributes: tuple[str, ...] = ()  # the names of those that changed


class Created(RecordChanged):
    TOPIC = "resource.created"
    replaces: bool = False


class Updated(RecordChanged):
    TOPIC = "resource.updated"


class Deleted(RecordChanged):
    TOPIC = "resource.deleted"
    deposed: str | None = None
    replaced: bool = False


class DataRead(RecordChanged):
    TOPIC = "resource.read"


class Refreshed(RecordChanged):
    """Takes in what was changed outside deed."""

    TOPIC = "resource.refreshed"


class Vanished(RecordChanged):
    """Takes in a deletion made outside deed."""

    TOPIC = "resource.vanished"
    deposed: str | None = None


class Amended(RecordChanged):
    """Only deed's own notes changed: dependencies, lifecycle flags, the provider's build."""

    TOPIC = "resource.amended"


class Deposed(RecordChanged):
    """A late creation found another object in its place, and waits to be deleted."""

    TOPIC = "resource.deposed"


class Imported(RecordChanged):
    TOPIC = "resource.imported"


class Moved(RecordChanged):
    TOPIC = "resource.moved"
    previous: Address


class Forgotten(RecordChanged):
    """The record is dropped and the object left alone."""

    TOPIC = "resource.forgotten"


class Reinstated(RecordChanged):
    """An earlier version of the record is put back, and the object left alone."""

    TOPIC = "resource.reinstated"


class Resealed(RecordChanged):
    """The same record, under a new key."""

    TOPIC = "resource.resealed"


class NewerEvent(StoreError):
    def __init__(self, topic: str, version: int) -> None:
        super().__init__(
            f"the log holds an event that a newer deed wrote ({topic}, version {version})",
            hint="Upgrade deed.",
        )


def event_to_data(event: Event) -> list[Any]:
    return [event.TOPIC, event.stored_version, event.model_dump(mode="json"), event.payload]


def event_from_data(topic: str, version: int, fields: dict[str, Any], payload: Any) -> Event:
    """From fields that were stored at any version up to today's."""
    kind = EVENT_TYPES.get(topic)
    if kind is None or version > kind.VERSION:
        raise NewerEvent(topic, version)
    for older in range(version, kind.VERSION):
        fields = kind.upcast(fields, older)
    return kind.model_validate(fields if payload is None else {**fields, "payload": payload})


def short_hash(position: Position) -> str:
    return position.hash[:16]


def transaction_stream(txn: str) -> str:
    return f"txn:{txn}"


def resource_stream(resource: str) -> str:
    return f"resource:{resource}"


def blob_stream(digest: str) -> str:
    return f"blob:{digest}"


def makes_revision(event: Event) -> bool:
    """Whether the event changes a record or an output."""
    if isinstance(event, OutputRecorded):
        return not event.resealed
    return isinstance(event, RecordChanged | OutputRemoved) and not isinstance(event, Resealed)
