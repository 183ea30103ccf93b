"""Events in a resource's stream, which only the holder of its lock writes."""

from typing import Any, Literal, TypeAlias

from pydantic import ConfigDict, Field

from ..address import Address
from ..records.record import RecordMetadata, RecordObjects
from .base import Event, Sealable
from .payloads import (
    ChangeRequest,
    ErrorMessage,
)

Operation: TypeAlias = Literal["create", "update", "delete"]


class ResourceEvent(Event):
    txn: str
    resource: str
    address: Address

    @property
    def stream(self) -> str:
        return resource_stream(self.resource)


class ChangeStarted(ResourceEvent):
    """An intent: durable before the provider is asked."""

    TOPIC = "change.started"
    operation: Operation
    type: str
    deposed: str | None = None
    payload: Sealable[ChangeRequest] = None


class ChangeFailed(ResourceEvent):
    TOPIC = "change.failed"
    operation: Operation
    deposed: str | None = None
    in_doubt: bool = False  # no answer came, so the intent stays open
    payload: Sealable[ErrorMessage] = None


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

    VERSION = 2
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    revision: int
    # None: no record is left.
    metadata: RecordMetadata | None = Field(
        default=None, validation_alias="facts", serialization_alias="facts"
    )
    attributes: tuple[str, ...] = ()  # the names of those that changed
    payload: Sealable[RecordObjects] = None

    @classmethod
    def upcast(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return fields

    @property
    def stored_version(self) -> int:
        return 2 if self.metadata and (self.metadata.triggered_by or self.metadata.moves_done) else 1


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


class SideEffect(RecordChanged):
    """Takes in what the transaction's changes to other resources did to this one."""

    TOPIC = "resource.affected"
    causes: tuple[Address, ...] = ()


class Vanished(RecordChanged):
    """Takes in a deletion made outside deed."""

    TOPIC = "resource.vanished"
    deposed: str | None = None


class Amended(RecordChanged):
    """Only deed's own notes changed: dependencies, lifecycle flags, the provider's build."""

    TOPIC = "resource.amended"


class Triggered(Amended):
    """What its `replace_triggered_by` names is about to change; or else it turned out not to."""

    TOPIC = "resource.triggered"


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


def resource_stream(resource: str) -> str:
    return f"resource:{resource}"
