"""Matching today's records with an earlier set: what to move, forget and take back."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..address import Address
from ..errors import NOTHING_CHANGED, Refused
from ..events import Forgotten, RecordChanged
from ..plans.moves import displaced
from ..plans.plan import PLANNER_VERSION
from ..records.record import Identity, Record, ResourceObject
from ..state.working_state import StateEdits, new_resource_id
from .counterparts import by_resource, counterparts, holds_object_of


@dataclass(frozen=True, slots=True)
class EarlierRecords:
    """The records to go back to, and what the log says of them since."""

    records: Mapping[Address, Record]
    # The last record of an earlier one's object, if deed let go of that object and never deleted it.
    released: Callable[[Record], Record | None]
    # Whether one of today's objects stood outside deed's care then, having been forgotten.
    was_released: Callable[[Record], bool]
    identity_now: Callable[[Record], Identity]
    # The last record that held an earlier one's object, whatever became of it.
    last_seen: Callable[[Record], Record] = lambda record: record


class RecordMatching:
    """How today's records become the earlier ones. Creating, updating and destroying are left to the plan."""

    def __init__(
        self, earlier: EarlierRecords, today: Mapping[Address, Record], planner_version: int = PLANNER_VERSION
    ) -> None:
        self._earlier, self._today, self._is_of_release_one = earlier, today, planner_version == 1
        then = earlier.records
        resources = by_resource(then, today)
        self.held = {at for at, now in resources.items() if holds_object_of(today[now], then[at])}
        if self._is_of_release_one:
            self.pairs = {
                at: now
                for at, now in resources.items()
                if at in self.held or not self._is_foreign(today[now])
            }
            self.namesakes = set[Address]()
        else:
            self.pairs, self.namesakes = counterparts(
                then, today, lambda record: earlier.released(record) is not None, self._is_foreign
            )

    def edits(self, reused: Collection[Address] = ()) -> StateEdits:
        earlier, today, then = self._earlier, self._today, self._earlier.records
        moves = {now: at for at, now in self.pairs.items()}
        forget = [at for at, record in today.items() if at not in moves and self._is_foreign(record)]
        in_the_way = (at for at in today if at in then and at not in moves and at not in forget)
        moves |= {at: displaced(at, () if self._is_of_release_one else today) for at in list(in_the_way)}
        moves = {at: moves[at] for at in today if moves.get(at, at) != at}
        reinstate = [
            record
            for at, now in self.pairs.items()
            if (record := self._taken_back(then[at], today[now], is_reused=at in reused))
        ]
        staying = {each.identity.id: each for at, each in today.items() if at not in forget}
        identities = {}
        for address, record in then.items():
            if address in self.pairs:
                continue
            identities[address] = self._identity_for(record, staying)
            if last := earlier.released(record) or (address in reused and earlier.last_seen(record)):
                _refuse_a_twin(last, staying.values())
                reinstate.append(
                    replace(last, address=address) if self._is_of_release_one else _as_at(last, record)
                )
        return StateEdits(
            tuple(forget),
            moves,
            tuple(reinstate),
            identities,
            _moves_done_then(earlier),
            dict.fromkeys(_tainted_since(earlier, today), False),
        )

    def _is_foreign(self, record: Record) -> bool:
        """Its object was outside deed's care then, and is not deed's to destroy."""
        return record.metadata.adopted or self._earlier.was_released(record)

    def _identity_for(self, record: Record, staying: Collection[str]) -> Identity:
        identity = self._earlier.identity_now(record)
        if identity.id in staying:  # its record has the object of another earlier one
            return Identity(new_resource_id(f"{identity.id} {identity.revision}", record.address))
        is_forgotten_now = identity.id in self._resources_today
        return replace(identity, revision=identity.revision + is_forgotten_now)

    @cached_property
    def _resources_today(self) -> set[str]:
        return {record.identity.id for record in self._today.values()}

    def _taken_back(self, target: Record, now: Record, *, is_reused: bool) -> Record | None:
        if now.identity.id == target.identity.id and (survivor := _with_survivor(target, now)):
            return survivor
        if is_reused:
            key = new_resource_id(now.metadata.origin, now.address)[:8]
            last = _as_at(self._earlier.last_seen(target), target)
            return _still_protected(replace(last, deposed=now.deposing(key)), now)
        kinds = {(each.metadata.type, each.metadata.provider) for each in (target, now)}
        if len(kinds) > 1 and target.address in self.held and now.current and not self._is_of_release_one:
            # A provider that can move an object to a newer type can seldom move it back.
            return _still_protected(replace(target, deposed=now.deposed), now) if target.current else None
        return None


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


def _as_at(last: Record, target: Record) -> Record:
    """The object as deed last saw it, in the record of the earlier time."""
    is_usable = last.current and last.metadata.type == target.metadata.type
    return replace(target, current=last.current if is_usable else target.current, deposed={})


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


def _with_survivor(target: Record, now: Record) -> Record | None:
    """If the object of that time was replaced but never deleted, it changes places with its successor."""
    for key, obj in now.deposed.items():
        if target.current and obj.origin == target.metadata.origin:
            survivor = replace(obj, origin="", adopted=False)
            return _still_protected(replace(target, current=survivor, deposed=_deposed_but(now, key)), now)
    return None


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
