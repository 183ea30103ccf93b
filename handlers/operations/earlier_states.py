"""The declared side of a rollback or a revert, built from the log alone."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache

from ... import spec
from ...domain.address import Address
from ...domain.config.nodes import Declaration, Node, Policy, Requirement, Snapshot
from ...domain.errors import NOTHING_CHANGED, InvalidSpec, KeyUnavailable, Refused
from ...domain.graph import reachable, reversed_edges
from ...domain.plans.apply_events import Provenance
from ...domain.plans.plan import PLANNER_VERSION, PlanOptions
from ...domain.records.record import Output, Record
from ...domain.rollback.composite import Composite, as_of_then, decided_by
from ...domain.rollback.record_matching import edits_to_restore_records
from ...domain.state.prior_state import PriorState
from ...domain.values.schema import ProviderSchema
from ...domain.values.value import Marked
from ...engine.recorded_configuration import gives, satisfies
from ...store.blobs import Blobs
from ...store.store import Store
from .desired_state import DesiredRecords, DesiredState
from .earlier_objects import EarlierObjects, Versions
from .reverted_changes import RevertedChanges
from .source import NOTHING_DECLARED, RevertedTransaction, Revision, Source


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
                provenance=lambda address: Provenance(whole),
                variables=lambda address: self._snapshot(whole).env,
            )
            desired = earlier.added_to(desired, {})
        else:
            desired = self._composite(source, earlier, outputs, options, revision)
        undoes = tuple(range(revision + 1, past.revision_at_link(self._link) + 1))
        return replace(desired, explained_by=whole, undoes=undoes)

    def revert(self, source: RevertedTransaction, options: PlanOptions) -> DesiredState:
        history, prior_state = self._store.history, self._prior_state
        changes = RevertedChanges(self._store, prior_state, source, options)
        changes.refuse_conflicts()
        revision = history.transaction(source.txn).revision
        assert revision is not None
        earlier = self._earlier(changes.kept | changes.restored, changes.versions)
        dependents = reversed_edges({at: each.metadata.dependencies for at, each in earlier.records.items()})
        following = reachable(changes.touched, lambda address: dependents.get(address, ()))
        desired = self._composite(
            source, earlier, self._outputs_before(source.txn), options, revision, following
        )
        touched = {*changes.touched, *(row.name for row in history.outputs_of(source.txn))}
        confined = _confined(options, changes.touched, touched, desired.declaration, prior_state)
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
        self, source: Source, earlier: EarlierObjects, outputs: Mapping[Address, Output], options: PlanOptions
    ) -> DesiredState:
        return DesiredRecords(
            source=source,
            declaration=NOTHING_DECLARED,
            options=options,
            edits=edits_to_restore_records(earlier.history, self._prior_state.records),
            provenance=lambda name: Provenance(outputs[name].snapshot),
            outputs=outputs,
        )

    def _composite(
        self,
        source: Source,
        earlier: EarlierObjects,
        outputs: Mapping[Address, Output],
        options: PlanOptions,
        revision: int,
        following: Collection[Address] = (),
    ) -> DesiredState:
        """What is `following` a change keeps its expressions, whatever values they gave."""
        past = self._store.history
        others = [past.last_snapshot(revision), past.last_snapshot(past.revision_at_link(self._link))]
        results = {at: record.current.marked for at, record in earlier.records.items() if record.current}
        declaration_of = cache(lambda digest: self._settled(digest, results))
        self._allow(
            Requirement(obj.binding.instance.source, path=obj.binding.path)
            for each in earlier.records.values()
            if (obj := each.current) and obj.binding.path
        )

        def is_outdated(held: Record | Output, node: Node) -> bool:
            reads = [address for address in node.dependencies if address in results]
            if (
                self._planner_version == 1
                or not reads
                or any(at in following for at in (node.address, *reads))
            ):
                return False
            if isinstance(held, Output):
                return gives(held, node, results) is False
            is_managed = held.metadata.mode == "managed"
            return bool(
                is_managed
                and held.current
                and satisfies(held.current, node, results, self._schema_of) is False
            )

        composite = Composite(
            earlier.records,
            outputs,
            self._prior_state.records,
            declaration_of,
            self._schema_of,
            [each for each in others if each],
            is_outdated,
            self._planner_version,
        )

        def provenance(address: Address) -> Provenance:
            return composite.provenance.get(address, Provenance(None))

        def variables(address: Address) -> Mapping[str, str]:
            digest = provenance(address).snapshot
            return self._snapshot(digest).env if digest else {}

        desired = DesiredState(
            source=source,
            declaration=composite.declaration(),
            options=options,
            provenance=provenance,
            variables=variables,
        )
        return earlier.added_to(desired, composite.owned_by_others())

    def _settled(self, digest: str, results: Mapping[Address, Marked]) -> Declaration | None:
        """With its conditions decided by the records; or None if its key is gone."""
        try:
            return decided_by(self._loaded(digest), results)
        except KeyUnavailable:
            return None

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

    def _earlier(self, records: Mapping[Address, Record], versions: Versions) -> EarlierObjects:
        return EarlierObjects(self._store, self._prior_state, records, versions, self._planner_version)

    def _outputs_before(self, txn: str) -> dict[Address, Output]:
        """One that a later transaction changed again stays as that left it."""
        store, outputs = self._store, dict(self._prior_state.outputs)
        newest = {row.name: row.seq for row in store.history.outputs_at_link(self._link)}
        for row in store.history.outputs_of(txn):
            if newest.get(row.name, row.seq if row.sealed is None else None) == row.seq:
                outputs.pop(row.name, None)
                outputs |= store.outputs(filter(None, [store.history.output_before(row)]))
        return outputs


def _confined(
    options: PlanOptions,
    undone: set[Address],
    touched: set[Address],
    declaration: Declaration,
    prior_state: PriorState,
) -> PlanOptions:
    """To what was touched, and what reads that. All else is taken as recorded, so its drift is left alone."""
    readers = reversed_edges({address: node.dependencies for address, node in declaration.nodes.items()})
    affected = reachable(touched, lambda address: readers.get(address, ()))
    present = {*declaration.nodes, *prior_state.records, *prior_state.outputs}
    drawn_in = sorted(undone & present - {*options.only}) if options.planner_version > 1 else ()
    only = (*options.only, *drawn_in) if options.only else tuple(sorted(affected & present))
    return replace(options, only=only, fresh=frozenset(prior_state.records.keys() - affected))
