"""One transaction's working copy of the records. Every change to it comes back as an event."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import Any

from ..address import Address
from ..events import (
    Amended,
    ChangeFailed,
    ChangeStarted,
    Event,
    Forgotten,
    Moved,
    Operation,
    RecordChanged,
    Reinstated,
)
from ..events.payloads import ChangeRequest, ErrorMessage
from ..graph import reachable
from ..immutable import immutable
from ..records.record import Binding, Identity, Record, RecordMetadata, ResourceObject
from ..values.value import Attributes, Paths, same


@immutable
class StateEdits:
    """Changes to the records alone, which a plan assumes and an apply writes first."""

    forget: tuple[Address, ...] = ()
    moves: Mapping[Address, Address] = field(default_factory=dict)  # all at once, so two may swap
    reinstate: tuple[Record, ...] = ()
    # The identity that an address must take if something is made there.
    identities: Mapping[Address, Identity] = field(default_factory=dict)
    # The `moves_done` of whatever record is moved to an address, or written there.
    moves_done: Mapping[Address, tuple[Address, ...]] = field(default_factory=dict)
    tainted: Mapping[Address, bool] = field(default_factory=dict)  # by the address after the moves

    def limited_to(self, addresses: set[Address]) -> "StateEdits":
        """What concerns these addresses, with whatever must leave a place that they need."""
        sources = {new: old for old, new in self.moves.items()}
        linked = reachable(addresses, lambda at: filter(None, (sources.get(at), self.moves.get(at))))
        return StateEdits(
            tuple(address for address in self.forget if address in linked),
            {old: new for old, new in self.moves.items() if old in linked},
            tuple(record for record in self.reinstate if record.address in linked),
            {address: identity for address, identity in self.identities.items() if address in linked},
            self.moves_done,
            {address: flag for address, flag in self.tainted.items() if address in linked},
        )


class WorkingState:
    def __init__(
        self, txn: str, records: Mapping[Address, Record], departed: Mapping[Address, Identity] | None = None
    ) -> None:
        """`departed` names the resources that last held addresses which have no record now."""
        self.txn = txn
        self.records = dict(records)
        self._identities = {**(departed or {}), **{at: record.identity for at, record in records.items()}}

    def identity(self, address: Address) -> Identity:
        if address not in self._identities:
            self._identities[address] = Identity(new_resource_id(self.txn, address))
        return self._identities[address]

    def assume(self, address: Address, identity: Identity) -> None:
        """Says which resource a record that is made at the address belongs to."""
        self._identities[address] = identity

    def write(
        self,
        kind: type[RecordChanged],
        address: Address,
        metadata: RecordMetadata | None,
        current: ResourceObject | None,
        deposed: dict[str, ResourceObject],
        /,
        **fields: Any,
    ) -> RecordChanged:
        """Sets the record, or drops it if it would hold no object."""
        before = self.identity(address)
        identity = self._identities[address] = Identity(before.id, before.revision + 1)
        payload = None
        if metadata is None or not (current or deposed):
            metadata = None
            self.records.pop(address, None)
        else:
            if metadata.deposed != tuple(deposed):
                metadata = metadata.model_copy(update={"deposed": tuple(deposed)})
            record = self.records[address] = Record(address, identity, metadata, current, deposed)
            payload = record.sealed_part()
        return kind(
            txn=self.txn,
            resource=identity.id,
            address=address,
            revision=identity.revision,
            metadata=metadata,
            payload=payload,
            **fields,
        )

    def put(self, kind: type[RecordChanged], record: Record, **fields: Any) -> RecordChanged:
        return self.write(kind, record.address, record.metadata, record.current, record.deposed, **fields)

    def drop_object(
        self, kind: type[RecordChanged], address: Address, deposed: str | None, **fields: Any
    ) -> RecordChanged:
        """Takes one object out of the record: a deposed one, or else the current one."""
        record = self.records[address]
        left = {key: obj for key, obj in record.deposed.items() if key != deposed}
        current = record.current if deposed else None
        return self.write(kind, address, record.metadata, current, left, deposed=deposed, **fields)

    def forget(self, address: Address) -> RecordChanged:
        return self.write(Forgotten, address, None, None, {})

    def start(
        self,
        address: Address,
        operation: Operation,
        binding: Binding,
        config: Attributes | None,
        secret: Paths,
        deposed: str | None = None,
        moves_done: tuple[Address, ...] = (),
    ) -> ChangeStarted:
        return ChangeStarted(
            txn=self.txn,
            resource=self.identity(address).id,
            address=address,
            operation=operation,
            type=binding.type,
            deposed=deposed,
            payload=ChangeRequest(binding, config, secret, moves_done),
        )

    def fail(
        self, address: Address, operation: Operation, error: str, deposed: str | None, *, in_doubt: bool
    ) -> ChangeFailed:
        return ChangeFailed(
            txn=self.txn,
            resource=self.identity(address).id,
            address=address,
            operation=operation,
            deposed=deposed,
            in_doubt=in_doubt,
            payload=ErrorMessage(error),
        )

    def withdraw(self, intent: ChangeStarted) -> ChangeFailed:
        """For a change whose provider was never asked, though its intent may be in the log."""
        failed = self.fail(intent.address, intent.operation, "", intent.deposed, in_doubt=False)
        return failed.model_copy(update={"payload": ErrorMessage("it was never sent", unsent=True)})

    def apply_edits(self, edits: StateEdits) -> list[Event]:
        events: list[Event] = [self.forget(address) for address in edits.forget]
        events += self._move(edits.moves, edits.moves_done)
        self._identities.update(edits.identities)
        for record in edits.reinstate:
            now = self.records.get(record.address)
            changed = differing_attributes(now.attributes if now else None, record.attributes)
            events.append(self.put(Reinstated, record, attributes=changed))
        for address, tainted in edits.tainted.items():
            record = self.records[address]
            owed = record.metadata.triggered_by if tainted else ()
            events.append(self.put(Amended, record.with_metadata(tainted=tainted, triggered_by=owed)))
        return events

    def _move(
        self, moves: Mapping[Address, Address], done: Mapping[Address, tuple[Address, ...]]
    ) -> Iterable[Event]:
        if not moves:
            return []
        leaving = {old: self.records.pop(old) for old in moves}
        for old in moves:
            del self._identities[old]
        staying = [record for record in self.records.values() if moves.keys() & record.metadata.dependencies]
        events = []
        for old, record in leaving.items():
            self._identities[moves[old]] = record.identity
            moved = replace(following(record, moves), address=moves[old])
            moved = moved.with_metadata(moves_done=done.get(moved.address, ()))
            events.append(self.put(Moved, moved, previous=old))
        return events + [self.put(Amended, following(record, moves)) for record in staying]


def new_resource_id(txn: str, address: Address) -> str:
    """Derived, not drawn, so that a replay arrives at the same id."""
    return hashlib.sha256(f"{txn} {address}".encode()).hexdigest()[:24]


def differing_attributes(before: Attributes | None, after: Attributes | None) -> tuple[str, ...]:
    """Top-level names, compared without a schema. Deeper keys are values, and stay sealed."""
    before, after = before or {}, after or {}
    return tuple(
        name for name in sorted(before.keys() | after) if not same(before.get(name), after.get(name))
    )


def following(record: Record, moves: Mapping[Address, Address]) -> Record:
    """The record with every address in it brought up to date."""
    renamed = record.metadata.renamed
    written_as = {now: then for then, now in renamed.items()}
    updates = {
        written_as.get(address, address): moves[address]
        for address in (record.address, *record.metadata.dependencies)
        if address in moves
    }
    return record.with_metadata(
        dependencies=tuple(sorted(moves.get(address, address) for address in record.metadata.dependencies)),
        triggered_by=tuple(sorted(moves.get(address, address) for address in record.metadata.triggered_by)),
        renamed={then: now for then, now in (renamed | updates).items() if then != now},
    )
