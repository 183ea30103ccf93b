"""What carrying out a plan does to the records, as events. No provider is asked here."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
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
    Refreshed,
    ResourceEvent,
    Updated,
    Vanished,
)
from ..graph import reachable
from ..providers.contract import changed_attributes
from ..records.record import Facts, Held, Identity, Output
from ..state.locks import Claim
from ..state.prior_state import Current
from ..state.working_state import Ledger, differing_attributes
from .lifecycle import is_protected
from .moves import MODES
from .plan import UNPLANNED, Action, Change, Plan


@dataclass(frozen=True, slots=True)
class Provenance:
    """The snapshot that a node comes from, and the addresses in it that have moved since."""

    snapshot: str | None
    renamed: dict[Address, Address] = field(default_factory=dict)


class Recording:
    def __init__(
        self,
        txn: str,
        plan: Plan,
        current: Current,
        departed: Mapping[Address, Identity],
        provenance: Callable[[Address], Provenance],
        left_alone: Collection[Address] = (),
    ) -> None:
        """`left_alone` names records that others hold: with no work to do, they get no notes."""
        self._left_alone = {
            each.address for each in plan.changes if not each.is_work and each.address in left_alone
        }
        self.ledger = Ledger(txn, current.records, departed)
        self._txn = txn
        self._plan = plan
        self._current = current
        self._provenance = provenance
        # What is written before anything real happens: moves, imports, and what the reads found.
        self.opening = [*self.ledger.stage(plan.staging), *self._taking_in()]

    def claim(self) -> Claim | None:
        """None if carrying out the plan would write nothing."""
        notes = {event.address for event in self.opening if isinstance(event, ResourceEvent)}
        notes |= {
            change.address
            for change in self._plan.changes
            if change.action is Action.NOOP and self._is_out_of_date(change)
        }
        claim = claim_of_rows(self._plan, notes)
        return claim if claim.writes else None

    def unchanged(self, change: Change, held: Held) -> list[Event]:
        """For a row that needs nothing real done, though its record may be behind."""
        if not self._is_out_of_date(replace(change, planned=held)):
            return []
        record = self.ledger.records.get(change.address)
        changed = differing_attributes(record.attributes if record else None, held.object.attributes)
        kind = DataRead if change.mode == "data" and (changed or record is None) else Amended
        deposed = record.deposed if record else {}
        facts = self._facts(change, held)
        return [self.ledger.write(kind, change.address, facts, held, deposed, attributes=changed)]

    def created(self, change: Change, held: Held, *, tainted: bool) -> Event:
        deposed = self._deposing(change.address)
        replaces = change.action is Action.REPLACE
        before = change.prior.object.attributes if replaces and change.prior else None
        facts = self._facts(change, held).model_copy(
            update={"tainted": tainted, "origin": self._txn, "adopted": False}
        )
        if replaces and change.prior_provider is None:  # today's provider did not reach the old object
            facts = facts.model_copy(update={"terraform_provider": None})
        changed = differing_attributes(before, held.object.attributes)
        return self.ledger.write(
            Created, change.address, facts, held, deposed, attributes=changed, replaces=replaces
        )

    def updated(self, change: Change, held: Held, *, complete: bool) -> Event:
        record = self.ledger.records[change.address]
        assert change.block is not None
        facts = self._facts(change, held)
        if not complete:
            # It is somewhere between two configurations, so no spec explains it.
            held, facts = replace(held, config_fingerprint=b""), facts.model_copy(update={"snapshot": None})
        changed = changed_attributes(change.block, record.attributes, held.object.attributes)
        return self.ledger.write(Updated, change.address, facts, held, record.deposed, attributes=changed)

    def deleted(self, change: Change, deposed: str | None) -> Event:
        return self.ledger.drop_object(
            Deleted, change.address, deposed, replaced=change.action is Action.REPLACE
        )

    def survived(self, change: Change, deposed: str | None, held: Held) -> list[Event]:
        """What a failed deletion left of the object."""
        record = self.ledger.records[change.address]
        if deposed:
            was = record.deposed[deposed]
            left = replace(held, origin=was.origin, adopted=was.adopted)
            after = replace(record, deposed={**record.deposed, deposed: left})
        else:
            after = replace(record, current=held)
        changed = differing_attributes(record.attributes, after.attributes)
        return [self.ledger.put(Amended, after, attributes=changed)] if after != record else []

    def output(self, name: Address, output: Output | None) -> list[Event]:
        if output is None:
            return [OutputRemoved(txn=self._txn, name=name)]
        if output == self._current.outputs.get(name):
            return []
        snapshot = self._provenance(name).snapshot
        return [OutputRecorded(txn=self._txn, name=name, snapshot=snapshot, payload=output.sealed_part())]

    @property
    def deposed_key(self) -> str:
        return self._txn[:8]

    def _taking_in(self) -> Iterator[Event]:
        ledger, plan = self.ledger, self._plan
        yield from map(ledger.forget, plan.stale_data)
        was_read = {
            (each.address, each.deposed) for each in plan.changes if each.reading and each.reading.was_read
        }
        imported = {(each.address, None) for each in plan.changes if each.imported}
        moot = {
            (each.resource, each.deposed) for each in self._current.intents if self._current.is_moot(each)
        }
        for intent in self._current.intents_after(plan.staging.moves):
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
                yield ledger.drop_object(Vanished, change.address, change.deposed)
            elif change.reading and change.reading.found and change.reading.drifted and not change.deposed:
                found = change.reading.found
                if change.action is not Action.NOOP:  # should the row not be done, no plan may skip it
                    found = replace(found, config_fingerprint=b"")
                record = replace(ledger.records[change.address], current=found).with_facts(
                    **_bound_facts(found)
                )
                yield ledger.put(Refreshed, record, attributes=change.reading.drifted)

    def imported(self, change: Change, held: Held) -> Event:
        """One that settles a creation in doubt is deed's own making, and deposes what it was to replace."""
        is_ours = any(intent.address == change.address for intent in self._current.intents)
        facts = self._facts(change, held).model_copy(
            update={"origin": self._txn, "adopted": not is_ours, "snapshot": None}
        )
        changed = differing_attributes(None, held.object.attributes)
        return self.ledger.write(
            Imported, change.address, facts, held, self._deposing(change.address), attributes=changed
        )

    def _deposing(self, address: Address) -> dict[str, Held]:
        """The record's deposed objects, once a successor has joined them with the current one."""
        record = self.ledger.records.get(address)
        if record is None:
            return {}
        return record.deposing(self.deposed_key)

    def _is_out_of_date(self, change: Change) -> bool:
        if change.planned is None or change.address in self._left_alone:
            return False
        record = self.ledger.records.get(change.address)
        if record is None or record.current != change.planned:
            return True
        # A record that already has a snapshot keeps it: the spec has changed nothing about it.
        wanted = self._facts(change, change.planned)
        if record.facts.snapshot is not None:
            wanted = wanted.model_copy(
                update={"snapshot": record.facts.snapshot, "renamed": record.facts.renamed}
            )
        return wanted != record.facts

    def _facts(self, change: Change, held: Held) -> Facts:
        record = self.ledger.records.get(change.address) or self._plan.records.get(change.address)
        before = record.facts if record and record.facts.mode == change.mode else None
        provenance = self._provenance(change.address)
        return Facts(
            **_bound_facts(held),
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
        )


def claim_of_rows(plan: Plan, notes: Collection[Address] = ()) -> Claim:
    """`notes` names records that are only brought up to date."""
    staging = plan.staging
    work = [change for change in plan.changes if change.is_work and change.action not in UNPLANNED]
    removes = {*staging.forget, *staging.moves}
    removes |= {change.address for change in work if change.action in (Action.DELETE, Action.REPLACE)}
    changed = {*removes, *staging.moves.values(), *(each.address for each in (*staging.reinstate, *work))}
    changed |= {output.name for output in plan.outputs if output.is_work}
    writes = changed.union(notes)
    inputs = reachable(writes, lambda at: plan.nodes[at].dependencies if at in plan.nodes else ())
    reads = {at for at in inputs - writes if plan.nodes[at].kind in MODES}
    return Claim(frozenset(writes), frozenset(reads), frozenset(removes), frozenset(writes - changed))


def _bound_facts(held: Held) -> dict[str, Any]:
    binding = held.binding
    return {
        "type": binding.type,
        "provider": binding.instance.source,
        "provider_key": binding.instance.key,
        "provider_version": binding.version,
    }
