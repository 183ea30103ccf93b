"""Matching today's records with an earlier set, by permanent id: what to move, forget and take back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from .address import Address, address_steps, format_address
from .events import Forgotten, RecordChanged
from .ledger import Staging
from .records import Identity, Record


@dataclass(frozen=True, slots=True)
class Earlier:
    """The records to go back to, and what the log says of them since."""

    records: Mapping[Address, Record]
    # The last record of an earlier one's object, if deed let go of that object and never deleted it.
    released: Callable[[Record], Record | None]
    # Whether one of today's objects stood outside deed's care then, having been forgotten.
    was_released: Callable[[Record], bool]
    identity_now: Callable[[Record], Identity]


def stage_return(earlier: Earlier, today: Mapping[Address, Record]) -> Staging:
    """What is left for the plan after this is creating, updating and destroying."""
    then = {record.identity.id: record for record in earlier.records.values()}
    forget, moves, kept = list[Address](), dict[Address, Address](), set[str]()
    for address, record in today.items():
        target = then.get(record.identity.id)
        is_same_object = target is not None and target.facts.origin == record.facts.origin
        if not is_same_object and (record.facts.adopted or earlier.was_released(record)):
            forget.append(address)
        elif target is not None:
            kept.add(record.identity.id)
            moves[address] = target.address
        elif address in earlier.records:
            moves[address] = format_address((*address_steps(address), "(displaced)"))
    reinstate, identities = list[Record](), dict[Address, Identity]()
    for record in earlier.records.values():
        if record.identity.id not in kept:
            identity = earlier.identity_now(record)
            was_just_forgotten = any(today[at].identity.id == identity.id for at in forget)
            identities[record.address] = replace(identity, revision=identity.revision + was_just_forgotten)
            if last := earlier.released(record):
                reinstate.append(replace(last, address=record.address))
    return Staging(
        tuple(forget), {old: new for old, new in moves.items() if old != new}, tuple(reinstate), identities
    )


def stage_records_only(earlier: Earlier, today: Mapping[Address, Record]) -> Staging:
    """Makes the records what they were, whatever has happened to the objects."""
    then = {record.identity.id: record for record in earlier.records.values()}
    now = {record.identity.id: record for record in today.values()}
    moves = {
        now[id].address: then[id].address for id in now.keys() & then if now[id].address != then[id].address
    }
    reinstate = [
        record
        for id, record in then.items()
        if id not in now
        or (record.facts, record.current, record.deposed) != (now[id].facts, now[id].current, now[id].deposed)
    ]
    return Staging(
        tuple(record.address for id, record in now.items() if id not in then),
        dict(sorted(moves.items())),
        tuple(_still_protected(record, now.get(record.identity.id)) for record in reinstate),
        {record.address: earlier.identity_now(record) for id, record in then.items() if id not in now},
    )


def last_before_release(
    origin: str, first: RecordChanged, later: Iterable[RecordChanged]
) -> RecordChanged | None:
    """The last version that held the object which `origin` made, if it was then forgotten and not deleted."""
    holding: RecordChanged | None = first
    released = None
    for version in later:
        if version.facts and version.facts.origin == origin:
            holding, released = version, None
        elif holding is not None:
            holding, released = None, holding if isinstance(version, Forgotten) else None
    return released


def _still_protected(record: Record, now: Record | None) -> Record:
    return record.with_facts(prevent_destroy=True) if now and now.facts.prevent_destroy else record
