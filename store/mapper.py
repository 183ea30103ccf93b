"""Events to rows and back: readable fields as JSON, and the payload sealed to the row's own place."""

import json
from collections.abc import Callable

from eventsourcing.domain import DomainEventProtocol
from eventsourcing.persistence import JSONTranscoder, Mapper, StoredEvent

from ..domain.events import Event, Sealed, event_from_data
from ..domain.immutable import immutable


@immutable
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
        fields["v"] = event.stored_version
        if event.payload is not None:
            assert self.seal is not None and event.PAYLOAD and isinstance(event.payload, event.PAYLOAD)
            fields["sealed"] = self.seal(event.payload.to_data(), self._place(stream, version, event.TOPIC))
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
            return Entry(stream, version, event_from_data(topic, fields.pop("v"), fields, payload))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UnreadableEvent from error

    def _place(self, stream: str, version: int, topic: str) -> str:
        return f"{self.estate}/{stream}/{version}/{topic}"
