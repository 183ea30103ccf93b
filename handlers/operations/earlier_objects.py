"""What the log says has become of each object that a rollback or a revert goes back to."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ...domain import events as ev
from ...domain.address import Address
from ...domain.errors import KeyUnavailable
from ...domain.plans.earlier_object import EarlierObject
from ...domain.plans.selection import select
from ...domain.records.record import Identity, Record
from ...domain.rollback.record_matching import EarlierRecords, RecordMatching, last_before_release
from ...domain.state.history import ResourceEntry
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits
from ...domain.values.value import Attributes
from ...store.store import Store
from .desired_state import DesiredState

Versions = dict[str, ResourceEntry[ev.RecordChanged]]  # by permanent id


class EarlierObjects:
    def __init__(
        self,
        store: Store,
        prior_state: PriorState,
        records: Mapping[Address, Record],
        versions: Versions,
        planner_version: int,
    ) -> None:
        """`versions` has those of the records that are not simply today's."""
        self.records = records
        self.history = EarlierRecords(
            records, self._released, self._was_released, self._identity_now, self._last_seen
        )
        self._store, self._today, self._link = store, prior_state.records, prior_state.position.link
        self._versions, self._planner_version = versions, planner_version
        self._later = cache(self._versions_since)

    def added_to(self, desired: DesiredState, by_value: Mapping[Address, frozenset[str]]) -> DesiredState:
        """`by_value` has, for each that no spec explains, the attributes that other resources manage."""
        matching = RecordMatching(self.history, self._today, self._planner_version)
        if self._planner_version == 1:
            return replace(desired, edits=matching.edits())
        types = {
            at: each.metadata.type for at, each in self.records.items() if each.metadata.mode == "managed"
        }
        wanted = select(desired.options.reuse, types, among="was recorded then", flag="--reuse")

        def reusing(addresses: Collection[Address]) -> tuple[StateEdits, dict[Address, EarlierObject]]:
            edits = matching.edits(addresses)
            held = matching.held | {record.address for record in edits.reinstate}
            return edits, {
                address: EarlierObject(
                    record.current,
                    is_held=address in held,
                    is_tainted=record.metadata.tainted,
                    is_declared_by_value=address in by_value,
                    owned_by_others=by_value.get(address, frozenset()),
                    was_owed_replacing=bool(record.metadata.triggered_by),
                    configs=self._configs(record, matching.pairs.get(address)),
                    has_overlapped=any(
                        each.metadata and each.metadata.deposed for each in self._since(record, held)
                    ),
                    has_namesake=address in matching.namesakes,
                    was_released=address not in held and self._released(record) is not None,
                    is_wanted=address in wanted and address not in held,
                )
                for address, record in self.records.items()
                if record.current
            }

        edits, earlier = reusing(())
        return replace(desired, edits=edits, earlier=earlier, reusing=reusing)

    def _versions_since(self, resource: str) -> list[ev.RecordChanged]:
        version = self._versions.get(resource)
        return (
            [each.event for each in self._store.history.versions_after(version, self._link)]
            if version
            else []
        )

    def _since(self, record: Record, held: Collection[Address]) -> list[ev.RecordChanged]:
        return [] if record.address in held else self._later(record.identity.id)

    def _configs(self, record: Record, counterpart: Address | None) -> list[Attributes]:
        version, now = self._versions.get(record.identity.id), self._today.get(counterpart or "")
        if version is None:
            return []
        resources = sorted({record.identity.id, (now or record).identity.id})
        steps = [step for each in resources for step in self._store.history.requests_of(each, self._link)]
        made = (step.seq for step in steps if step.event.operation == "create" and step.seq < version.seq)
        since, configs = max(made, default=0), list[Attributes]()
        if all(step.seq <= since for step in steps):
            return []  # its own configuration is the only one that it ever had
        for step in (each for each in steps if each.seq >= since):
            with suppress(KeyUnavailable):
                config = self._store.open(step.event.payload).config
                configs += [config] if config and step.event.type == record.metadata.type else []
        return configs

    def _released(self, record: Record) -> Record | None:
        resource = record.identity.id
        if resource not in self._versions:
            return None
        version = last_before_release(
            record.metadata.origin, self._versions[resource].event, self._later(resource)
        )
        return self._opened(version, record) if version else None

    def _last_seen(self, record: Record) -> Record:
        origin = record.metadata.origin
        holding = [
            each
            for each in self._later(record.identity.id)
            if each.metadata and each.metadata.origin == origin
        ]
        versions = (self._opened(each, record) for each in reversed(holding))
        return next((each for each in versions if each.current), record)

    def _opened(self, version: ev.RecordChanged, earlier: Record) -> Record:
        try:
            return self._store.record(version)
        except KeyUnavailable:
            return earlier

    def _was_released(self, record: Record) -> bool:
        version = self._versions.get(record.identity.id)
        if version is None or not isinstance(version.event, ev.Forgotten):
            return False
        held = self._store.history.version_before(version)
        return bool(held and held.event.metadata and held.event.metadata.origin == record.metadata.origin)

    def _identity_now(self, record: Record) -> Identity:
        resource = record.identity.id
        return Identity(resource, (self._later(resource) or [self._versions[resource].event])[-1].revision)
