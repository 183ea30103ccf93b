"""Matching today's records with an earlier set, by permanent id: what to move, forget and take back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from ..address import Address
from ..errors import NOTHING_CHANGED, Refused
from ..events import Forgotten, RecordChanged
from ..plans.moves import displaced
from ..records.record import Identity, Record, ResourceObject
from ..state.working_state import StateEdits


@dataclass(frozen=True, slots=True)
class EarlierRecords:
    """The records to go back to, and what the log says of them since."""

    records: Mapping[Address, Record]
    # The last record of an earlier one's object, if deed let go of that object and never deleted it.
    released: Callable[[Record], Record | None]
    # Whether one of today's objects stood outside deed's care then, having been forgotten.
    was_released: Callable[[Record], bool]
    identity_now: Callable[[Record], Identity]


def edits_to_return(earlier: EarlierRecords, today: Mapping[Address, Record]) -> StateEdits:
    """What is left for the plan after this is creating, updating and destroying."""
    then = {record.identity.id: record for record in earlier.records.values()}
    forget, moves, kept = list[Address](), dict[Address, Address](), set[str]()
    reinstate, identities = list[Record](), dict[Address, Identity]()
    for address, record in today.items():
        target = then.get(record.identity.id)
        is_same_object = target is not None and target.metadata.origin == record.metadata.origin
        if not is_same_object and (record.metadata.adopted or earlier.was_released(record)):
            forget.append(address)
        elif target is not None:
            kept.add(record.identity.id)
            moves[address] = target.address
            reinstate += _with_survivor(target, record)
        elif address in earlier.records:
            moves[address] = displaced(address)
    for record in earlier.records.values():
        if record.identity.id not in kept:
            identity = earlier.identity_now(record)
            was_just_forgotten = any(today[at].identity.id == identity.id for at in forget)
            identities[record.address] = replace(identity, revision=identity.revision + was_just_forgotten)
            if last := earlier.released(record):
                _refuse_a_twin(last, (each for at, each in today.items() if at not in forget))
                reinstate.append(replace(last, address=record.address))
    return StateEdits(
        tuple(forget),
        {old: new for old, new in moves.items() if old != new},
        tuple(reinstate),
        identities,
        _moves_done_then(earlier),
        dict.fromkeys(_tainted_since(earlier, today), False),
    )


def edits_to_restore_records(earlier: EarlierRecords, today: Mapping[Address, Record]) -> StateEdits:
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
        or (record.metadata, record.current, record.deposed)
        != (now[id].metadata, now[id].current, now[id].deposed)
    ]
    return StateEdits(
        tuple(record.address for id, record in now.items() if id not in then),
        dict(sorted(moves.items())),
        tuple(_still_protected(record, now.get(record.identity.id)) for record in reinstate),
        {record.address: earlier.identity_now(record) for id, record in then.items() if id not in now},
        _moves_done_then(earlier),
    )


def last_before_release(
    origin: str, first: RecordChanged, later: Iterable[RecordChanged]
) -> RecordChanged | None:
    """The last version that held the object which `origin` made, if it was then forgotten and not deleted."""
    holding: RecordChanged | None = first
    released = None
    for version in later:
        if version.metadata and version.metadata.origin == origin:
            holding, released = version, None
        elif holding is not None:
            holding, released = None, holding if isinstance(version, Forgotten) else None
    return released


def _moves_done_then(earlier: EarlierRecords) -> dict[Address, tuple[Address, ...]]:
    return {at: each.metadata.moves_done for at, each in earlier.records.items() if each.metadata.moves_done}


def _tainted_since(earlier: EarlierRecords, today: Mapping[Address, Record]) -> list[Address]:
    """Objects that were sound then, and that only `state taint` can have marked."""
    tainted = {(each.identity.id, each.metadata.origin) for each in today.values() if each.metadata.tainted}
    return [
        address
        for address, record in earlier.records.items()
        if (record.identity.id, record.metadata.origin) in tainted and not record.metadata.tainted
    ]


def _with_survivor(target: Record, now: Record) -> list[Record]:
    """If the object of that time was replaced but never deleted, it changes places with its successor."""
    for key, obj in now.deposed.items():
        if target.current and obj.origin == target.metadata.origin:
            survivor = replace(obj, origin="", adopted=False)
            return [_still_protected(replace(target, current=survivor, deposed=_deposed_but(now, key)), now)]
    return []


def _deposed_but(record: Record, key: str) -> dict[str, ResourceObject]:
    return (
        record.deposing(key)
        if record.current
        else {at: each for at, each in record.deposed.items() if at != key}
    )


def _refuse_a_twin(returning: Record, staying: Iterable[Record]) -> None:
    """With two records of one object, deleting either would take the other's."""
    object_id = (returning.attributes or {}).get("id")
    for other in staying:
        is_alike = other.metadata.adopted and other.metadata.type == returning.metadata.type
        if is_alike and object_id is not None and (other.attributes or {}).get("id") == object_id:
            raise Refused(
                f"{returning.address} cannot be taken back: its object has been imported as {other.address}",
                effect=NOTHING_CHANGED,
                hint=f"`deed state mv` gives {other.address} its old address.",
            )


def _still_protected(record: Record, now: Record | None) -> Record:
    return record.with_metadata(prevent_destroy=True) if now and now.metadata.prevent_destroy else record
