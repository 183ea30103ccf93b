"""The declared side of a rollback or a revert, built from the log alone."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache

from ... import spec
from ...domain import events as ev
from ...domain.address import Address
from ...domain.config.nodes import Declaration, Policy, Requirement, Snapshot
from ...domain.errors import NOTHING_CHANGED, InvalidSpec, KeyUnavailable, Refused
from ...domain.graph import reachable, reversed_edges
from ...domain.plans.apply_events import Provenance
from ...domain.plans.plan import PLANNER_VERSION, PlanOptions
from ...domain.records.record import Identity, Output, Record
from ...domain.rollback.composite import Composite, as_of_then
from ...domain.rollback.record_matching import (
    EarlierRecords,
    edits_to_restore_records,
    edits_to_return,
    last_before_release,
)
from ...domain.state.history import ResourceEntry, is_version, revision_name
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import following
from ...domain.values.schema import ProviderSchema
from ...domain.values.value import Marked
from ...store.blobs import Blobs
from ...store.store import Store
from .desired_state import DesiredRecords, DesiredState
from .source import NOTHING_DECLARED, RevertedTransaction, Revision, Source

Versions = dict[str, ResourceEntry[ev.RecordChanged]]  # by permanent id

_ONLY_NOTES = (ev.Amended, ev.Refreshed, ev.SideEffect, ev.DataRead)


class EarlierStates:
    """It reads the log only as far as `prior_state` does, so that a replay arrives at the same."""

    def __init__(
        self,
        store: Store,
        prior_state: PriorState,
        schema_of: Callable[[str], ProviderSchema],
        allow: Callable[[Iterable[Requirement]], None],
        planner_version: int = PLANNER_VERSION,
    ) -> None:
        self._planner_version = planner_version
        self._store, self._prior_state = store, prior_state
        self._schema_of, self._allow = schema_of, allow
        self._snapshot = cache(Blobs(store).snapshot)
        self._loaded = cache(self._load)
        self._link = prior_state.position.link

    def rollback(self, source: Revision, options: PlanOptions) -> DesiredState:
        revision = source.number
        past = self._store.history
        versions = {step.event.resource: step for step in past.versions_at(revision)}
        earlier = self._earlier(self._store.records(versions.values()), versions)
        outputs = self._store.outputs(past.outputs_at(revision))
        row = past.of_revision(revision)
        whole = row.explained_by if row else None
        if source.records_only:
            desired = self._records_only(source, earlier, outputs, options)
        elif whole:
            desired = DesiredState(
                source=source,
                declaration=as_of_then(self._loaded(whole)),
                options=options,
                edits=edits_to_return(earlier, self._prior_state.records),
                provenance=lambda address: Provenance(whole),
                variables=lambda address: self._snapshot(whole).env,
            )
        else:
            desired = self._composite(source, earlier, outputs, options, revision)
        undoes = tuple(range(revision + 1, past.revision_at_link(self._link) + 1))
        return replace(desired, explained_by=whole, undoes=undoes)

    def revert(self, source: RevertedTransaction, options: PlanOptions) -> DesiredState:
        txn = source.txn
        store, prior_state = self._store, self._prior_state
        steps = [step for step in store.history.steps_of(txn) if is_version(step)]
        steps = [
            step for step in steps if not isinstance(step.event, ev.SideEffect)
        ]  # it goes with its cause
        last: Versions = {step.event.resource: step for step in steps}
        before = {resource: store.history.version_before_transaction(resource, txn) for resource in last}
        # Going back to what a read had found wrong would be no service, and a data source is read afresh.
        for step in steps:
            if isinstance(step.event, ev.Vanished | ev.DataRead) and step is last[step.event.resource]:
                before[step.event.resource] = last[step.event.resource]
        versions = {resource: step for resource, step in before.items() if step}
        restored = store.records(versions.values())
        moves_back = {
            last[record.identity.id].event.address: address
            for address, record in restored.items()
            if last[record.identity.id].event.address != address
        }
        kept = {
            at: following(each, moves_back)
            for at, each in prior_state.records.items()
            if each.identity.id not in last
        }
        self._refuse_conflicts(txn, last, restored, kept)
        revision = store.history.transaction(txn).revision
        assert revision is not None
        earlier = self._earlier(kept | restored, versions)
        desired = self._composite(source, earlier, self._outputs_before(txn), options, revision)
        touched = {
            *restored,
            *(step.event.address for step in steps),
            *(row.name for row in store.history.outputs_of(txn)),
        }
        confined = _confined(options, touched, desired.declaration, prior_state)
        return replace(desired, options=confined, undoes=(revision,))

    def policies_in_force(self, note: Callable[[str], None]) -> tuple[Policy, ...]:
        """Those of the last spec that was applied. An older spec's say nothing of what is allowed today."""
        snapshot = self._store.history.last_applied_snapshot()
        try:
            has_any = Blobs(self._store).mentions_policies(snapshot)
        except KeyUnavailable as error:
            note(f"Warning: no policy is checked, as the last applied spec cannot be read: {error.what}.")
            return ()
        policies = self._loaded(snapshot).policies if snapshot and has_any else ()
        return tuple(replace(each, is_stored=True) for each in policies)

    def _records_only(
        self, source: Source, earlier: EarlierRecords, outputs: Mapping[Address, Output], options: PlanOptions
    ) -> DesiredState:
        return DesiredRecords(
            source=source,
            declaration=NOTHING_DECLARED,
            options=options,
            edits=edits_to_restore_records(earlier, self._prior_state.records),
            provenance=lambda name: Provenance(outputs[name].snapshot),
            outputs=outputs,
        )

    def _composite(
        self,
        source: Source,
        earlier: EarlierRecords,
        outputs: Mapping[Address, Output],
        options: PlanOptions,
        revision: int,
    ) -> DesiredState:
        past = self._store.history
        others = [past.last_snapshot(revision), past.last_snapshot(past.revision_at_link(self._link))]
        results = {at: record.current.marked for at, record in earlier.records.items() if record.current}
        declaration_of = cache(lambda digest: self._settled(digest, results))
        self._allow(
            Requirement(obj.binding.instance.source, path=obj.binding.path)
            for each in earlier.records.values()
            if (obj := each.current) and obj.binding.path
        )
        composite = Composite(
            earlier.records,
            outputs,
            self._prior_state.records,
            declaration_of,
            self._schema_of,
            [each for each in others if each],
        )

        def provenance(address: Address) -> Provenance:
            return composite.provenance.get(address, Provenance(None))

        def variables(address: Address) -> Mapping[str, str]:
            digest = provenance(address).snapshot
            return self._snapshot(digest).env if digest else {}

        edits = edits_to_return(earlier, self._prior_state.records)
        return DesiredState(
            source=source,
            declaration=composite.declaration(),
            options=options,
            edits=edits,
            provenance=provenance,
            variables=variables,
        )

    def _settled(self, digest: str, results: Mapping[Address, Marked]) -> Declaration | None:
        """With its conditions decided by the records; or None if its key is gone."""
        try:
            declaration = self._loaded(digest)
        except KeyUnavailable:
            return None
        return declaration.decided_by(results)

    def _load(self, digest: str) -> Declaration:
        snapshot: Snapshot = self._snapshot(digest)
        self._allow(spec.requirements(snapshot))
        try:
            return spec.load(snapshot, self._schema_of, self._planner_version).declaration
        except InvalidSpec as error:
            raise Refused(
                f"the spec of that time does not load with today's providers: {error.what}",
                excerpt=error.excerpt,
                effect=NOTHING_CHANGED,
                hint="`deed checkout` writes it out, to be mended and applied.",
            ) from None

    def _earlier(self, records: Mapping[Address, Record], versions: Versions) -> EarlierRecords:
        store, past = self._store, self._store.history

        @cache
        def later(resource: str) -> list[ev.RecordChanged]:
            return [step.event for step in past.versions_after(versions[resource], self._link)]

        def released(record: Record) -> Record | None:
            resource = record.identity.id
            version = last_before_release(record.metadata.origin, versions[resource].event, later(resource))
            return version and store.record(version)

        def was_released(record: Record) -> bool:
            version = versions.get(record.identity.id)
            if version is None or not isinstance(version.event, ev.Forgotten):
                return False
            held = past.version_before(version)
            return bool(held and held.event.metadata and held.event.metadata.origin == record.metadata.origin)

        def identity_now(record: Record) -> Identity:
            resource = record.identity.id
            return Identity(resource, (later(resource) or [versions[resource].event])[-1].revision)

        return EarlierRecords(records, released, was_released, identity_now)

    def _outputs_before(self, txn: str) -> dict[Address, Output]:
        """One that a later transaction changed again stays as that left it."""
        store, outputs = self._store, dict(self._prior_state.outputs)
        newest = {row.name: row.seq for row in store.history.outputs_at_link(self._link)}
        for row in store.history.outputs_of(txn):
            if newest.get(row.name, row.seq if row.sealed is None else None) == row.seq:
                outputs.pop(row.name, None)
                outputs |= store.outputs(filter(None, [store.history.output_before(row)]))
        return outputs

    def _refuse_conflicts(
        self, txn: str, last: Versions, restored: Mapping[Address, Record], kept: Mapping[Address, Record]
    ) -> None:
        past, conflicts = self._store.history, list[str]()
        for step in last.values():
            later = [
                each
                for each in past.versions_after(step, self._link)
                if not isinstance(each.event, _ONLY_NOTES)
            ]
            if later:
                other = past.transaction(later[0].event.txn)
                name = revision_name(other.revision) or f"txn {other.opened.txn}"
                conflicts.append(f"{step.event.address} was changed again by {other.opened.actor} in {name}")
        going = {
            at for at, each in self._prior_state.records.items() if each.identity.id in last
        } - restored.keys()
        for address, record in kept.items():
            if address in restored:
                conflicts.append(f"{address} is another resource's address now")
            conflicts += [
                f"{address} depends on {each}, which would go"
                for each in record.metadata.dependencies
                if each in going
            ]
        if conflicts:
            raise Refused(
                f"txn {txn} cannot be reverted without undoing later work",
                excerpt="\n".join(conflicts),
                effect=NOTHING_CHANGED,
                hint="Revert the later ones first, or `deed rollback` past them all.",
            )


def _confined(
    options: PlanOptions, touched: set[Address], declaration: Declaration, prior_state: PriorState
) -> PlanOptions:
    """To what was touched, and what reads that. All else is taken as recorded, so its drift is left alone."""
    readers = reversed_edges({address: node.dependencies for address, node in declaration.nodes.items()})
    affected = reachable(touched, lambda address: readers.get(address, ()))
    present = {*declaration.nodes, *prior_state.records, *prior_state.outputs}
    only = options.only or tuple(sorted(affected & present))
    return replace(options, only=only, fresh=frozenset(prior_state.records.keys() - affected))
