"""Who may work on which resources at once, and when a plan no longer holds."""

from collections.abc import Iterable
from dataclasses import dataclass

from .address import Address
from .events import ChangeStarted, Event, Moved, OutputRecorded, OutputRemoved, RecordChanged, Resealed


@dataclass(frozen=True, slots=True)
class Claim:
    """Exclusive on what a transaction writes, shared on what it reads. Taken all at once or not at all."""

    writes: frozenset[Address]
    reads: frozenset[Address] = frozenset()
    # Those of `writes` that go away or move, and so must gain no dependent that the plan did not see.
    removes: frozenset[Address] = frozenset()

    def contests(self, address: Address, *, exclusive: bool) -> bool:
        """Whether another's lock on the address stands in this claim's way."""
        return address in self.writes or (exclusive and address in self.reads)


@dataclass(frozen=True, slots=True)
class Staleness:
    address: Address
    txn: str
    cause: str


def first_staleness(claim: Claim, since_plan: Iterable[Event]) -> Staleness | None:
    """The first event that undoes something the plan relied on."""
    relied_on = claim.writes | claim.reads
    for event in since_plan:
        if isinstance(event, OutputRecorded | OutputRemoved) and event.name in claim.writes:
            return Staleness(event.name, event.txn, "was changed")
        if isinstance(event, Resealed) or not isinstance(event, RecordChanged | ChangeStarted):
            continue
        if event.address in relied_on:
            return Staleness(event.address, event.txn, "was changed")
        if isinstance(event, Moved) and event.previous in relied_on:
            return Staleness(event.previous, event.txn, f"was moved to {event.address}")
        if isinstance(event, RecordChanged) and event.facts:
            for dependency in event.facts.dependencies:
                if dependency in claim.removes:
                    return Staleness(dependency, event.txn, f"gained the dependent {event.address}")
    return None
