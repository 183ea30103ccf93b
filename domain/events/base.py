"""What every event has, and its stored form."""

from typing import Annotated, Any, ClassVar, Generic, Protocol, TypeVar, get_args

from pydantic import Field, GetPydanticSchema
from pydantic_core import core_schema

from ..errors import StoreError
from ..immutable import immutable
from ..model import Model

LOG_FORMAT = 1
ESTATE_STREAM = "estate"
CHAIN_STREAM = "chain"


class Payload(Protocol):
    def to_data(self) -> Any: ...

    @classmethod
    def from_data(cls, data: Any) -> Any: ...


P = TypeVar("P", covariant=True)


@immutable
class Sealed(Generic[P]):
    """A payload as it is stored. It opens only with its key, and only at its own place."""

    token: str
    place: str
    kind: "type[Payload] | None" = None  # None for what is no event's


# Plain on its way into the log, and `Sealed` on its way out. Validating it would only cost time.
Sealable = Annotated[
    P | Sealed[P] | None,
    GetPydanticSchema(lambda source, handler: core_schema.any_schema()),
    Field(exclude=True, repr=False),
]


class Position(Model):
    """A point in one estate's log."""

    estate: str
    link: int
    hash: str


EVENT_TYPES: "dict[str, type[Event]]" = {}


class Event(Model):
    TOPIC: ClassVar[str]  # the stored name, so that the class is free to move
    VERSION: ClassVar[int] = 1

    PAYLOAD: ClassVar["type[Payload] | None"] = None  # taken from the annotation of `payload`

    payload: Any = Field(default=None, exclude=True, repr=False)

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        cls.PAYLOAD = next(iter(get_args(cls.model_fields["payload"].annotation)), None)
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


class NewerEvent(StoreError):
    def __init__(self, topic: str, version: int) -> None:
        super().__init__(
            f"the log holds an event that a newer deed wrote ({topic}, version {version})",
            hint="Upgrade deed.",
        )


def event_to_data(event: Event) -> list[Any]:
    return [
        event.TOPIC,
        event.stored_version,
        event.model_dump(mode="json"),
        event.payload and event.payload.to_data(),
    ]


def event_from_data(topic: str, version: int, fields: dict[str, Any], payload: Any) -> Event:
    """From fields stored at any version up to today's, and a payload that is sealed or plain data."""
    kind = EVENT_TYPES.get(topic)
    if kind is None or version > kind.VERSION:
        raise NewerEvent(topic, version)
    for older in range(version, kind.VERSION):
        fields = kind.upcast(fields, older)
    if payload is None:
        return kind.model_validate(fields)
    if kind.PAYLOAD is None:
        raise ValueError(f"{topic} has no payload")
    is_sealed = isinstance(payload, Sealed)
    opened = (
        Sealed(payload.token, payload.place, kind.PAYLOAD) if is_sealed else kind.PAYLOAD.from_data(payload)
    )
    return kind.model_validate({**fields, "payload": opened})


def short_hash(position: Position) -> str:
    return position.hash[:16]
