"""Events that reached the log late, as the transaction that takes them in keeps them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..immutable import immutable
from ..records.record import Identity, Record, RecordObjects
from .base import event_from_data, event_to_data
from .resource import RecordChanged, ResourceEvent

Slot = tuple[str, str | None]  # a resource, and the key of one of its deposed objects or None for the current


@immutable
class LateEvent:
    event: ResourceEvent
    before: Record | None  # its record, as its own transaction knew it just before

    @property
    def after(self) -> Record | None:
        event = self.event
        if not isinstance(event, RecordChanged):
            return self.before
        identity = Identity(event.resource, event.revision)
        if event.metadata is None:
            return None
        assert isinstance(event.payload, RecordObjects)
        return Record.from_parts(event.address, identity, event.metadata, event.payload)

    def to_data(self) -> list[Any]:
        return [event_to_data(self.event), self.before and self.before.to_data()]

    @classmethod
    def from_data(cls, data: Sequence[Any]) -> "LateEvent":
        event = event_from_data(*data[0])
        assert isinstance(event, ResourceEvent)
        return cls(event, data[1] and Record.from_data(data[1]))


@immutable
class HandIn:
    """Late events, with all else that fitting them to the records needs. The log keeps it, for replay."""

    original: str  # their own transaction
    events: Sequence[LateEvent]
    revisions: Mapping[str, int]  # how far each resource's record has come
    open_intents: Collection[Slot]  # the original's
    # Transactions whose objects are older than the original's, though it never saw them: the log fell back.
    superseded: Collection[str] = ()
    adopted: Collection[str] = ()  # resources whose late object someone has found and adopted meanwhile
    # The resource and the topic of each creation or import whose object another's late result deleted.
    undone: Collection[tuple[str, str]] = ()

    def to_data(self) -> dict[str, Any]:
        return {
            "original": self.original,
            "events": [each.to_data() for each in self.events],
            "revisions": dict(self.revisions),
            "open_intents": list(self.open_intents),
            "superseded": sorted(self.superseded),
            "adopted": sorted(self.adopted),
            "undone": sorted(self.undone),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "HandIn":
        events, slots = map(LateEvent.from_data, data["events"]), map(tuple, data["open_intents"])
        return cls(
            data["original"],
            list(events),
            data["revisions"],
            list(slots),
            data["superseded"],
            data["adopted"],
            list(map(tuple, data.get("undone", ()))),
        )
