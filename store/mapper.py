"""Events to rows and back: readable fields as JSON, and the payload sealed to the row's own place."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from eventsourcing.domain import DomainEventProtocol
from eventsourcing.persistence import JSONTranscoder, Mapper, StoredEvent

from ..domain.errors import StoreError
from ..domain.events import EVENT_TYPES, Event, Sealed


@dataclass(frozen=True, slots=True)
class Entry:
    """An event at its place in its stream."""

    originator_id: str
    originator_version: int
    event: Event


class UnreadableEvent(Exception):
    """A row that no release of deed wrote."""


class EventMapper(Mapper[str]):
    def __init__(self) -> None:
        super().__init__(JSONTranscoder())
        self.estate = ""
        self.seal: Callable[[object, str], str] | None = None  # set for the length of a commit

    def to_stored_event(self, domain_event: DomainEventProtocol[str]) -> StoredEvent:
        assert isinstance(domain_event, Entry)
        event, stream, version = (
            domain_event.event,
            domain_event.originator_id,
            domain_event.originator_version,
        )
        fields = event.model_dump(mode="json", exclude_defaults=True)
        fields["v"] = event.VERSION
        if event.payload is not None:
            assert self.seal is not None and not isinstance(event.payload, Sealed)
            fields["sealed"] = self.seal(event.payload, self._place(stream, version, event.TOPIC))
        # Strict UTF-8, so that text which could not be read back fails here and never reaches the log.
        state = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()
        return StoredEvent(stream, version, event.TOPIC, state)

    def to_domain_event(self, stored_event: StoredEvent) -> Entry:
        stream, version, topic = (
            str(stored_event.originator_id),
            stored_event.originator_version,
            stored_event.topic,
        )
        try:
            fields = json.loads(stored_event.state)
            token = fields.pop("sealed", None)
            payload = None if token is None else Sealed(token, self._place(stream, version, topic))
            return Entry(stream, version, todays_event(topic, fields.pop("v"), fields, payload))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnreadableEvent from error

    def _place(self, stream: str, version: int, topic: str) -> str:
        return f"{self.estate}/{stream}/{version}/{topic}"


def todays_event(topic: str, version: int, fields: dict[str, Any], payload: Any) -> Event:
    """From fields that were stored at any version up to today's."""
    kind = EVENT_TYPES.get(topic)
    if kind is None or version > kind.VERSION:
        raise NewerEvent(topic, version)
    for older in range(version, kind.VERSION):
        fields = kind.upcast(fields, older)
    return kind.model_validate(fields if payload is None else {**fields, "payload": payload})


class NewerEvent(StoreError):
    def __init__(self, topic: str, version: int) -> None:
        super().__init__(
            f"the log holds an event that a newer deed wrote ({topic}, version {version})",
            hint="Upgrade deed.",
        )
