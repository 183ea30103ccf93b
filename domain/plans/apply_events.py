"""What carrying out a plan does to the records, as events. No provider is asked here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import field, replace
from typing import Any

from ..address import Address
from ..events import (
    Amended,
    Created,
    DataRead,
    Deleted,
    DoubtSettled,
    Event,
    Imported,
    OutputRecorded,
    OutputRemoved,
    RecordChanged,
    Refreshed,
    ResourceEvent,
    Triggered,
    Updated,
    Vanished,
)
from ..events.payloads import OutputValue
from ..graph import reachable
from ..immutable import immutable
from ..providers.contract import changed_attributes
from ..records.record import Identity, Output, Record, RecordMetadata, ResourceObject
from ..state.locks import Claim
from ..state.prior_state import PriorState
from ..state.working_state import WorkingState, differing_attributes
from .lifecycle import is_protected
from .moves import MODES
from .plan import UNPLANNED, Action, Change, Plan


@immutable
class Provenance:
    """The snapshot that a node comes from, and the addresses in it that have moved since."""

    snapshot: str | None
    renamed: dict[Address, Address] = field(default_factory=dict)


class ApplyEvents:
    def __init__(
        self,
        txn: str,
        plan: Plan,
        prior_state: PriorState,
        departed: Mapping[Address, Identity],
        provenance: Callable[[Address], Provenance],
        left_alone: Collection[Address] = (),
    ) -> None:
        """`left_alone` names records that others hold: with no work to do, they get no notes."""
        self._left_alone = {
            each.address for each in plan.changes if not each.is_work and each.address in left_alone
        }
        self.working_state = WorkingState(txn, prior_state.records, departed)
        self._txn = txn
        self._plan = plan
        self._prior_state = prior_state
        self._provenance = provenance
        self._up_to_date: dict[Address, tuple[Record, Change]] = {}  # each row is asked about twice
        # What is written before anything real happens: moves, imports, and what the reads found.
        self.opening = [*self.working_state.apply_edits(plan.edits), *self._taking_in()]

    def claim(self) -> Claim | None:
        """None if carrying out the plan would write nothing."""
        notes = {event.address for event in self.opening if isinstance(event, ResourceEvent)}
        notes |= {
            change.address
            for change in self._plan.changes
            if change.action is Action.NOOP and self._is_out_of_date(change)
        }
        notes |= {at for change in self._plan.changes for at in change.triggers}
        claim = claim_of_rows(self._plan, notes)
        return claim if claim.writes else None

    def unchanged(self, change: Change, obj: ResourceObject) -> list[Event]:
        """For a row that needs nothing real done, though its record may be behind."""
        if not self._is_out_of_date(change if obj is change.planned else replace(change, planned=obj)):
            return []
        record = self.working_state.records.get(change.address)
        changed = differing_attributes(record.attributes if record else None, obj.object.attributes)
        kind = DataRead if change.mode == "data" and (changed or record is None) else Amended
        deposed = record.deposed if record else {}
        metadata = self._metadata(change, obj)
        return [self.working_state.write(kind, change.address, metadata, obj, deposed, attributes=changed)]

    def triggered(self, change: Change) -> list[RecordChanged]:
        """Written with the change's intent, so that no failure or crash after it can lose what is owed."""
        return [
            self._owing(record, {*record.metadata.triggered_by, change.address})
            for record in filter(None, map(self.working_state.records.get, change.triggers))
            if record.current and change.address not in record.metadata.triggered_by
        ]

    def not_triggered(self, change: Change, triggered: Iterable[RecordChanged]) -> list[RecordChanged]:
        """For a change that is known to have left its object as it was."""
        records = filter(None, (self.working_state.records.get(each.address) for each in triggered))
        return [self._owing(each, {*each.metadata.triggered_by} - {change.address}) for each in records]

    def moves_done(self, address: Address) -> tuple[Address, ...]:
        return self._plan.edits.moves_done.get(address, ())

    def created(self, change: Change, obj: ResourceObject, *, tainted: bool) -> Event:
        deposed = self._deposing(change.address)
        replaces = change.action is Action.REPLACE
        before = change.prior.object.attributes if replaces and change.prior else None
        metadata = self._metadata(change, obj).model_copy(
            update={"tainted": tainted, "origin": self._txn, "adopted": False}
        )
        if replaces and change.prior_provider is None:  # today's provider did not reach the old object
            metadata = metadata.model_copy(update={"terraform_provider": None})
        changed = differing_attributes(before, obj.object.attributes)
        return self.working_state.write(
            Created, change.address, metadata, obj, deposed, attributes=changed, replaces=replaces
        )

    def updated(self, change: Change, obj: ResourceObject, *, complete: bool) -> Event:
        record = self.working_state.records[change.address]
        assert change.block is not None
        metadata = self._metadata(change, obj)
        if not complete:
            # It is somewhere between two configurations, so no spec explains it.
            obj, metadata = (
                replace(obj, config_fingerprint=b""),
                metadata.model_copy(update={"snapshot": None}),
            )
        changed = changed_attributes(change.block, record.attributes, obj.object.attributes)
        return self.working_state.write(
            Updated, change.address, metadata, obj, record.deposed, attributes=changed
        )

    def deleted(self, change: Change, deposed: str | None) -> Event:
        return self.working_state.drop_object(
            Deleted, change.address, deposed, replaced=change.action is Action.REPLACE
        )

    def survived(self, change: Change, deposed: str | None, obj: ResourceObject) -> list[Event]:
        """What a failed deletion left of the object."""
        record = self.working_state.records[change.address]
        if deposed:
            was = record.deposed[deposed]
            left = replace(obj, origin=was.origin, adopted=was.adopted)
            after = replace(record, deposed={**record.deposed, deposed: left})
        else:
            after = replace(record, current=obj)
        changed = differing_attributes(record.attributes, after.attributes)
        return [self.working_state.put(Amended, after, attributes=changed)] if after != record else []

    def output(self, name: Address, output: Output | None) -> list[Event]:
        if output is None:
            return [OutputRemoved(txn=self._txn, name=name)]
        if output == self._prior_state.outputs.get(name):
            return []
        snapshot = self._provenance(name).snapshot
        return [OutputRecorded(txn=self._txn, name=name, snapshot=snapshot, payload=OutputValue.of(output))]

    @property
    def deposed_key(self) -> str:
        return self._txn[:8]

    def _taking_in(self) -> Iterator[Event]:
        working_state, plan = self.working_state, self._plan
        yield from map(working_state.forget, plan.stale_data)
        was_read = {
            (each.address, each.deposed) for each in plan.changes if each.reading and each.reading.was_read
        }
        imported = {(each.address, None) for each in plan.changes if each.imported}
        moot = {
            (each.resource, each.deposed)
            for each in self._prior_state.intents
            # No plan reads what it forgets.
            if self._prior_state.is_moot(each)
            or (each.a_read_settles_it and each.address in plan.edits.forget)
        }
        for intent in self._prior_state.intents_after(plan.edits.moves):
            place = intent.address, intent.deposed
            if place in was_read or place in imported or (intent.resource, intent.deposed) in moot:
                yield DoubtSettled(
                    txn=self._txn,
                    resource=intent.resource,
                    address=intent.address,
                    deposed=intent.deposed,
                    by="adopted" if place in imported else "read",
                )
        for change in plan.changes:
            if change.action in UNPLANNED or change.address in self._left_alone:
                continue
            # What is deleted unmanaged is taken in first, so that the log has what it was.
            if (change.imported or change.unmanaged) and change.prior:
                yield self.imported(change, change.prior)
            elif change.reading and change.reading.found is None:
                yield working_state.drop_object(Vanished, change.address, change.deposed)
                yield from self.triggered(change)
            elif change.reading and change.reading.observed and change.reading.drifted and not change.deposed:
                found = change.reading.observed
                # Should the row not be done, or not even be planned, no later plan may skip it.
                if change.action is not Action.NOOP or plan.options.purpose == "drift":
                    found = replace(found, config_fingerprint=b"")
                record = replace(working_state.records[change.address], current=found).with_metadata(
                    **_provider_metadata(found)
                )
                yield working_state.put(Refreshed, record, attributes=change.reading.drifted)

    def imported(self, change: Change, obj: ResourceObject) -> Event:
        """One that settles a creation in doubt is deed's own making, and deposes what it was to replace."""
        is_ours = any(intent.address == change.address for intent in self._prior_state.intents)
        metadata = self._metadata(change, obj).model_copy(
            update={"origin": self._txn, "adopted": not is_ours, "snapshot": None}
        )
        changed = differing_attributes(None, obj.object.attributes)
        return self.working_state.write(
            Imported, change.address, metadata, obj, self._deposing(change.address), attributes=changed
        )

    def _owing(self, record: Record, triggers: set[Address]) -> RecordChanged:
        return self.working_state.put(Triggered, record.with_metadata(triggered_by=tuple(sorted(triggers))))

    def _deposing(self, address: Address) -> dict[str, ResourceObject]:
        """The record's deposed objects, once a successor has joined them with the current one."""
        record = self.working_state.records.get(address)
        if record is None:
            return {}
        return record.deposing(self.deposed_key)

    def _is_out_of_date(self, change: Change) -> bool:
        if change.planned is None or change.address in self._left_alone:
            return False
        record = self.working_state.records.get(change.address)
        judged = self._up_to_date.get(change.address)
        if judged and judged[0] is record and judged[1] is change:
            return False
        if record is None or record.current != change.planned:
            return True
        # A record that already has a snapshot keeps it: the spec has changed nothing about it.
        wanted = self._metadata(change, change.planned)
        if record.metadata.snapshot is not None:
            wanted = wanted.model_copy(
                update={"snapshot": record.metadata.snapshot, "renamed": record.metadata.renamed}
            )
        if wanted != record.metadata:
            return True
        self._up_to_date[change.address] = record, change
        return False

    def _metadata(self, change: Change, obj: ResourceObject) -> RecordMetadata:
        record = self.working_state.records.get(change.address) or self._plan.records.get(change.address)
        before = record.metadata if record and record.metadata.mode == change.mode else None
        provenance = self._provenance(change.address)
        # Going back declares nothing anew, and leaves an object tainted only where it was so then.
        standing = before if change.address in self._plan.earlier else None
        return RecordMetadata(
            tainted=bool(standing and standing.tainted),
            unclaimed=bool(standing and standing.unclaimed),
            **_provider_metadata(obj),
            mode=change.mode,
            dependencies=change.dependencies,
            create_before_destroy=change.keeps_until_last,
            prevent_destroy=is_protected(self._plan.nodes.get(change.address), before),
            origin=before.origin if before else self._txn,
            adopted=before.adopted if before else False,
            snapshot=provenance.snapshot,
            renamed=provenance.renamed,
            deposed=before.deposed if before else (),
            terraform_address=before.terraform_address if before else None,
            terraform_provider=before.terraform_provider if before else None,
            moves_done=self.moves_done(change.address),
        )


def claim_of_rows(plan: Plan, notes: Collection[Address] = ()) -> Claim:
    """`notes` names records that are only brought up to date."""
    edits = plan.edits
    work = [change for change in plan.changes if change.is_work and change.action not in UNPLANNED]
    removes = {*edits.forget, *edits.moves}
    removes |= {change.address for change in work if change.action in (Action.DELETE, Action.REPLACE)}
    changed = {
        *removes,
        *edits.moves.values(),
        *edits.tainted,
        *(each.address for each in (*edits.reinstate, *work)),
    }
    changed |= {output.name for output in plan.outputs if output.is_work}
    writes = changed.union(notes)
    inputs = reachable(writes, lambda at: plan.nodes[at].dependencies if at in plan.nodes else ())
    reads = {at for at in inputs - writes if plan.nodes[at].kind in MODES}
    return Claim(frozenset(writes), frozenset(reads), frozenset(removes), frozenset(writes - changed))


def _provider_metadata(obj: ResourceObject) -> dict[str, Any]:
    binding = obj.binding
    return {
        "type": binding.type,
        "provider": binding.instance.source,
        "provider_key": binding.instance.key,
        "provider_version": binding.version,
    }
