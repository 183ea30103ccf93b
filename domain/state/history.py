"""The past, as the projections give it. Nothing here is opened, so none of it needs a key."""

from dataclasses import field
from datetime import datetime
from typing import Generic, TypeGuard, TypeVar

from ..address import Address
from ..events import DriftSeen, RecordChanged, ResourceEvent, Sealed, TransactionOpened
from ..events.payloads import OutputValue
from ..immutable import immutable
from .locks import LockKind

E = TypeVar("E", bound=ResourceEvent, covariant=True)


@immutable
class TransactionRow:
    seq: int
    opened: TransactionOpened
    opened_at: datetime  # when its first commit was made
    snapshot: str | None = None
    outcome: str | None = None  # None while it is open
    closed_at: datetime | None = None
    closed_link: int | None = None
    counts: dict[str, int] = field(default_factory=dict)
    revision: int | None = None
    explained_by: str | None = None


@immutable
class ResourceEntry(Generic[E]):
    """One event of one resource."""

    seq: int
    event: E
    at: datetime
    revision: int | None  # the estate's


@immutable
class RecordRow:
    """A record's version, still sealed."""

    step: ResourceEntry[RecordChanged]
    read_at: datetime | None = None
    applied_at: datetime | None = None


@immutable
class OutputRow:
    seq: int
    name: Address
    snapshot: str | None
    sealed: Sealed[OutputValue] | None  # None: it was removed
    at: datetime


@immutable
class DriftMarkRow:
    seen: DriftSeen
    since: datetime


@immutable
class LockRow:
    txn: str
    address: Address
    kind: LockKind
    until: datetime | None


def is_version(step: ResourceEntry[ResourceEvent]) -> TypeGuard[ResourceEntry[RecordChanged]]:
    return isinstance(step.event, RecordChanged)


def revision_name(revision: int | None) -> str | None:
    return None if revision is None else f"r{revision}"


def output_resource(name: Address) -> str:
    """An output has no permanent id, so this stands for one."""
    return f"output:{name}"
