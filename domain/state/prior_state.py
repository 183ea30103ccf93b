"""The recorded side of a plan: what the log says at one position."""

from collections.abc import Mapping
from dataclasses import asdict, field, replace
from datetime import datetime
from typing import Any, Literal

from ..address import Address
from ..events import Operation, Position
from ..immutable import immutable
from ..records.record import Output, Record
from ..values.value import Attributes
from .locks import Lock


@immutable
class DriftMark:
    """What the last read found, where that differs from the record."""

    status: Literal["drifted", "gone"]
    observed: Attributes | None
    since: datetime


@immutable
class Intent:
    """A change that was started and has no result."""

    resource: str
    address: Address
    type: str
    operation: Operation
    deposed: str | None
    txn: str
    actor: str
    at: datetime
    holder: Literal["running", "gone", "out of touch"]

    def to_data(self) -> dict[str, Any]:
        return asdict(self) | {"at": self.at.isoformat()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> "Intent":
        return replace(cls(**data), at=datetime.fromisoformat(data["at"]))

    @property
    def a_read_settles_it(self) -> bool:
        # A creation left no id to read, and a holder that may be alive may still be changing the object.
        return self.operation != "create" and self.holder == "gone"


@immutable
class PriorState:
    position: Position
    records: dict[Address, Record] = field(default_factory=dict)
    outputs: dict[Address, Output] = field(default_factory=dict)
    marks: dict[Address, DriftMark] = field(default_factory=dict)
    intents: tuple[Intent, ...] = ()
    locks: tuple[Lock, ...] = ()
    read_at: dict[Address, datetime] = field(default_factory=dict)
    unread_since_failure: frozenset[Address] = frozenset()  # a call that failed may still have taken effect

    @property
    def suspects(self) -> frozenset[Address]:
        """The records that may be out of date, however lately they were read."""
        return self.unread_since_failure.union(self.marks)

    def is_moot(self, intent: Intent) -> bool:
        """Whether it was to change an object that no record holds any more, so none is left to read."""
        record = self.records.get(intent.address)
        held = record and (record.deposed.get(intent.deposed) if intent.deposed else record.current)
        return intent.a_read_settles_it and held is None

    def intents_after(self, moves: Mapping[Address, Address]) -> list[Intent]:
        """An intent follows its record."""
        return [replace(each, address=moves.get(each.address, each.address)) for each in self.intents]
