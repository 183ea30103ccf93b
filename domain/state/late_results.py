"""Results that reach the log after their transaction has closed. No object is ever dropped."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from ..address import Address
from ..events import (
    ChangeFailed,
    ChangeStarted,
    Created,
    Deleted,
    Deposed,
    DoubtSettled,
    Event,
    Imported,
    Moved,
    RecordChanged,
    ResourceEvent,
    Updated,
)
from ..events.late import HandIn, LateEvent, Slot
from ..graph import reachable
from ..records.object_identity import ObjectOwners
from ..records.record import Identity, Record, ResourceObject
from ..values.value import same
from .working_state import StateEdits, WorkingState, differing_attributes


def is_result(event: Event) -> bool:
    """What a provider did, which no later transaction could work out again."""
    return isinstance(event, Created | Updated | Deleted | ChangeFailed)


def slot_of(event: ResourceEvent) -> Slot:
    return event.resource, getattr(event, "deposed", None)


def event_key(event: ResourceEvent) -> tuple[object, ...]:
    """No transaction has two events with one key, so handing one in twice shows."""
    topic = Created.TOPIC if isinstance(event, Deposed) else event.TOPIC
    version = None if is_result(event) or isinstance(event, Deposed) else getattr(event, "revision", None)
    return *slot_of(event), topic, getattr(event, "operation", None), version


def intent_key(result: Created | Updated | Deleted | ChangeFailed) -> tuple[object, ...]:
    """The `event_key` of the intent that it answers."""
    operations = {Created: "create", Updated: "update", Deleted: "delete"}
    operation = result.operation if isinstance(result, ChangeFailed) else operations[type(result)]
    return *slot_of(result), ChangeStarted.TOPIC, operation, None


def with_records_before(events: Iterable[Event], records: Iterable[Record]) -> list[LateEvent]:
    """`records` are those that the transaction began with."""
    known: dict[str, Record | None] = {record.identity.id: record for record in records}
    late = []
    for event in events:
        if isinstance(event, ResourceEvent):
            late.append(LateEvent(event, known.get(event.resource)))
            known[event.resource] = late[-1].after
    return late


def apart_from(
    late: Sequence[LateEvent], busy: Collection[str], records: Mapping[Address, Record]
) -> list[LateEvent]:
    """Those that can go in while others work on the `busy` addresses."""
    ties: dict[str, set[str]] = {}
    pairs = [(each.event.resource, each.event.address) for each in late]
    pairs += [(each.event.resource, each.before.address) for each in late if each.before]
    pairs += [(record.identity.id, address) for address, record in records.items()]
    for resource, address in pairs:
        ties.setdefault(resource, set()).add(address)
        ties.setdefault(address, set()).add(resource)
    waiting = reachable(busy, lambda each: ties.get(each, ()))
    return [each for each in late if each.event.resource not in waiting]


def is_undone_by(late: LateEvent, other: LateEvent) -> bool:
    """Whether the other deleted the very object that the first one made or imported."""
    made, deletion = late.after, other.event
    if not (isinstance(deletion, Deleted) and deletion.resource == late.event.resource):
        return False
    if not (made and made.current and other.before):
        return False
    return _key_in(other.before, made.metadata.origin, made.current) == (deletion.deposed or "")


def take_in(working_state: WorkingState, hand_in: HandIn) -> list[ResourceEvent]:
    """The late events as the ledger's transaction's own, fitted to what has happened since."""
    return list(_Fitting(working_state, hand_in).events())


class _Fitting:
    def __init__(self, working_state: WorkingState, hand_in: HandIn) -> None:
        self._working_state, self._hand_in = working_state, hand_in
        self._revisions, self._open = dict(hand_in.revisions), set(hand_in.open_intents)
        self._addresses = {record.identity.id: address for address, record in working_state.records.items()}
        # Someone may have imported a late object meanwhile, at any address. An earlier import is of another
        # object, even with the same name: the log has lost its deletion.
        self._imported = {
            at: each
            for at, each in working_state.records.items()
            if each.metadata.adopted and each.metadata.origin not in hand_in.superseded
        }
        self._importers = ObjectOwners(self._imported.values())

    def events(self) -> Iterator[ResourceEvent]:
        for are_moves, group in groupby(self._hand_in.events, lambda each: isinstance(each.event, Moved)):
            if are_moves:
                yield from map(self._noted, self._moves(list(group)))
                continue
            for late in group:
                if fitted := self._fitted(late):
                    yield self._noted(fitted)
                if _answers_intent(late.event) and (slot := slot_of(late.event)) in self._open:
                    settled = {"resource": slot[0], "address": late.event.address, "deposed": slot[1]}
                    yield self._noted(DoubtSettled(txn=self._working_state.txn, **settled, by="result"))

    def _noted(self, event: ResourceEvent) -> ResourceEvent:
        if isinstance(event, RecordChanged):
            self._revisions[event.resource], self._addresses[event.resource] = event.revision, event.address
        if isinstance(event, ChangeStarted):
            self._open.add(slot_of(event))
        elif _answers_intent(event) or isinstance(event, DoubtSettled):
            self._open.discard(slot_of(event))
        return event

    def _record_of(self, resource: str) -> Record | None:
        record = self._working_state.records.get(self._addresses.get(resource, ""))
        return record if record and record.identity.id == resource else None

    def _moves(self, moved: list[LateEvent]) -> list[ResourceEvent]:
        moves = {
            now.address: late.event.address
            for late in moved
            if (now := self._record_of(late.event.resource)) and late.before
            if now.address == late.before.address
        }
        while taken := [
            old for old, new in moves.items() if new in self._working_state.records and new not in moves
        ]:
            del moves[taken[0]]
        done = {late.event.address: late.after.metadata.moves_done for late in moved if late.after}
        return [
            each
            for each in self._working_state.apply_edits(StateEdits(moves=moves, moves_done=done))
            if isinstance(each, ResourceEvent)
        ]

    def _fitted(self, late: LateEvent) -> ResourceEvent | None:
        event, now, after = late.event, self._record_of(late.event.resource), late.after
        if not isinstance(event, RecordChanged):
            return event.model_copy(
                update={"txn": self._working_state.txn, "address": (now or event).address}
            )
        brings_an_object = isinstance(event, Created | Imported) and after and after.current
        if brings_an_object and self._is_imported(brings_an_object):
            return None
        if isinstance(event, Created) and event.resource in self._hand_in.adopted:
            return None  # whatever has become of it since, the records know
        if (event.resource, event.TOPIC) in self._hand_in.undone:
            return None
        if _is_unchanged(late.before, now) and (now or event.address not in self._working_state.records):
            self._claim(event, now)
            own = event.model_dump(exclude={"txn", "resource", "address", "revision", "metadata"})
            parts = (after.metadata, after.current, after.deposed) if after else (None, None, {})
            return self._working_state.write(type(event), event.address, *parts, **own)
        if after and brings_an_object and not after.metadata.adopted:
            return self._created(
                event, late.before, after, now or self._working_state.records.get(event.address)
            )
        if now and late.before and isinstance(event, Deleted):
            return self._deleted(event, late.before, now)
        if now and late.before and after and isinstance(event, Updated):
            return self._updated(event, late.before, after, now)
        return None  # only notes, which the next transaction works out again

    def _is_imported(self, obj: ResourceObject) -> bool:
        """An earlier late event may have deleted the imported object, whose successor has its name."""
        holders = (self._record_of(self._imported[at].identity.id) for at in self._importers.of(obj))
        return "same" in ObjectOwners(filter(None, holders)).of(obj).values()

    def _claim(self, event: ResourceEvent, now: Record | None) -> None:
        if now is None:
            self._working_state.assume(
                event.address, Identity(event.resource, self._revisions[event.resource])
            )

    def _created(
        self, event: RecordChanged, before: Record | None, after: Record, now: Record | None
    ) -> ResourceEvent | None:
        assert after.current is not None
        working_state, made = self._working_state, after.current
        self._claim(event, now)
        if now is None or now.metadata.mode == "data":
            return working_state.put(Created, replace(after, deposed={}), attributes=event.attributes)
        is_held = bool(ObjectOwners([now]).of(made))
        was_seen = before is not None and any(
            _key_in(now, *each) == "" for each in _objects_of(before).values()
        )
        if now.current and not was_seen and now.metadata.origin not in self._hand_in.superseded:
            rival = replace(made, origin=after.metadata.origin)
            waiting = replace(now, deposed={**now.deposed, self._free_key(now): rival})
            return None if is_held else working_state.put(Deposed, waiting)
        # Deleting another description of the new object would delete the new object.
        deposed = {
            key: obj
            for key, obj in now.deposing(self._free_key(now)).items()
            if not ObjectOwners([replace(now, current=obj, deposed={})]).of(made)
        }
        successor = replace(after, address=now.address, deposed=deposed)
        # It may take the place of other values than those that it was planned against.
        changed = tuple(
            sorted({*event.attributes, *differing_attributes(now.attributes, made.object.attributes)})
        )
        return working_state.put(Created, successor, attributes=changed, replaces=now.current is not None)

    def _deleted(self, event: Deleted, before: Record, now: Record) -> ResourceEvent | None:
        """An object that is recorded from another origin stays: the next read finds what became of it."""
        key = _key_in(now, *_objects_of(before)[event.deposed or ""])
        if key is None:
            return None
        return self._working_state.drop_object(Deleted, now.address, key or None, replaced=event.replaced)

    def _updated(self, event: Updated, before: Record, after: Record, now: Record) -> ResourceEvent | None:
        if not (after.current and now.current and _key_in(now, *_objects_of(before)[""]) == ""):
            return None
        # Which of two changes came last is not known, so no spec explains it and no plan may skip it.
        assert before.current is not None
        merged = _merged(before.current, after.current, now.current)
        unexplained = replace(now, current=replace(merged, config_fingerprint=b""))
        return self._working_state.put(
            Updated, unexplained.with_metadata(snapshot=None), attributes=event.attributes
        )

    def _free_key(self, record: Record) -> str:
        own = self._hand_in.original[:8]
        return self._working_state.txn[:8] if own in record.deposed else own


def _answers_intent(event: ResourceEvent) -> bool:
    return is_result(event) and not (isinstance(event, ChangeFailed) and event.in_doubt)


def _is_unchanged(before: Record | None, now: Record | None) -> bool:
    """By content: after a fallback, two different versions can have one number."""
    return before is now if before is None or now is None else replace(before, identity=now.identity) == now


def _merged(before: ResourceObject, after: ResourceObject, now: ResourceObject) -> ResourceObject:
    """A late update does not take back what others have since done to attributes that it left alone."""
    old, new, recorded = (each.object.attributes for each in (before, after, now))
    if after.object.schema_version != now.object.schema_version:
        return after
    left_alone = {name: recorded[name] for name in new if name in recorded and same(old.get(name), new[name])}
    secret = after.secret | {path for path in now.secret if not path or path[0] in left_alone}
    return replace(after, object=replace(after.object, attributes=new | left_alone), secret=secret)


def _objects_of(record: Record) -> dict[str, tuple[str, ResourceObject]]:
    """Each with its origin, by its deposed key, or by "" for the current one."""
    current = {"": (record.metadata.origin, record.current)} if record.current else {}
    return current | {key: (obj.origin, obj) for key, obj in record.deposed.items()}


def _key_in(record: Record, origin: str, wanted: ResourceObject) -> str | None:
    for key, (its_origin, held) in _objects_of(record).items():
        if its_origin == origin and same(*(each.object.attributes.get("id") for each in (held, wanted))):
            return key
    return None
