"""The records as they are to be once one transaction is undone, and what stands in the way of that."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...domain import events as ev
from ...domain.address import Address
from ...domain.errors import NOTHING_CHANGED, KeyUnavailable, Refused
from ...domain.graph import reachable
from ...domain.plans.plan import PlanOptions
from ...domain.plans.selection import matching
from ...domain.records.object_identity import ObjectOwners, are_surely_one, place_names
from ...domain.records.record import Record
from ...domain.state.history import ResourceEntry, TransactionRow, is_version, revision_name
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import following
from ...domain.values.value import same
from ...store.store import Store
from .source import RevertedTransaction

Version = ResourceEntry[ev.RecordChanged]

_ONLY_NOTES = (ev.Amended, ev.Refreshed, ev.SideEffect, ev.DataRead)


class RevertedChanges:
    """It reads the log only as far as `prior_state` does, so that a replay arrives at the same."""

    def __init__(
        self, store: Store, prior_state: PriorState, source: RevertedTransaction, options: PlanOptions
    ) -> None:
        self._store, self._history, self._prior_state = store, store.history, prior_state
        self._txn, self._link = source.txn, prior_state.position.link
        self._is_of_release_one = options.planner_version == 1
        self._today = {record.identity.id: record for record in prior_state.records.values()}
        steps = self._own_versions()
        self._last = {step.event.resource: step for step in steps}
        before = self._versions_before(steps)
        if not self._is_of_release_one:
            self._leave_out_outdated_notes(steps)
            self._narrow(before, source.only, options.exclude)
        self.versions = {resource: step for resource in self._last if (step := before[resource])}
        self._returning, self.kept = self._records()
        self.restored = {record.address: record for record in self._returning}
        self.touched = {*self.restored, *(self._address_now(resource) for resource in self._last)}
        if self._is_of_release_one:
            self.touched |= {step.event.address for step in steps}

    def refuse_conflicts(self) -> None:
        if conflicts := [*self._changed_again(), *self._in_the_way()]:
            raise Refused(
                f"txn {self._txn} cannot be reverted without undoing later work",
                excerpt="\n".join(conflicts),
                effect=NOTHING_CHANGED,
                hint="Revert the later ones first, newest first. Or leave these out with --exclude,"
                " or `deed rollback` past them all.",
            )

    # What is undone

    def _own_versions(self) -> list[Version]:
        """A side effect goes with its cause."""
        late = () if self._is_of_release_one else self._history.recoveries_of(self._txn)
        steps = (step for txn in (self._txn, *late) for step in self._history.steps_of(txn))
        newest = self._history.revision_at_link(self._link)
        return [
            step
            for step in steps
            if is_version(step) and (step.revision or 0) <= newest
            if not isinstance(step.event, ev.SideEffect)
        ]

    def _versions_before(self, steps: list[Version]) -> dict[str, Version | None]:
        first = {step.event.resource: step for step in reversed(steps)}
        # Going back to what a read had found wrong would be no service, and a data source is read afresh.
        return {
            resource: last
            if isinstance(last.event, ev.Vanished | ev.DataRead)
            else self._history.version_before(first[resource])
            for resource, last in self._last.items()
        }

    def _leave_out_outdated_notes(self, steps: list[Version]) -> None:
        changed = {step.event.resource for step in steps if not isinstance(step.event, _ONLY_NOTES)}
        for resource in self._last.keys() - changed:
            if self._later_changes(resource):
                del self._last[resource]

    def _narrow(
        self, before: dict[str, Version | None], only: tuple[str, ...], exclude: tuple[str, ...]
    ) -> None:
        if not (only or exclude):
            return
        spelt: dict[str, dict[Address, str]] = {}  # each resource's addresses, with its types
        for resource, last in self._last.items():
            events = [step.event for step in (last, before[resource]) if step]
            spelt[resource] = {each.address: each.metadata.type for each in events if each.metadata}
            spelt[resource].setdefault(self._address_now(resource), "")
        chosen = {resource for resource, types in spelt.items() if not only or matching(only, types)}
        excluded = {resource for resource, types in spelt.items() if matching(exclude, types)}
        needs = self._needs(before)
        chosen = reachable(chosen - excluded, needs.__getitem__)
        self._last = {
            resource: step
            for resource, step in self._last.items()
            if resource in chosen and excluded.isdisjoint(reachable([resource], needs.__getitem__))
        }

    def _needs(self, before: dict[str, Version | None]) -> dict[str, list[str]]:
        """What comes back needs what it stood on, and what goes takes along what stands on it."""
        then = {at: step.event for at in self._last if (step := before[at]) and step.event.metadata}
        deleted = {event.address: at for at, event in then.items() if at not in self._today}
        needs: dict[str, list[str]] = {resource: [] for resource in self._last}
        for resource, event in then.items():
            inputs = event.metadata.dependencies if event.metadata else ()
            needs[resource] += (deleted[address] for address in inputs if address in deleted)
        made = {self._today[at].address: at for at in self._last.keys() & self._today.keys() - then.keys()}
        for resource in self._last.keys() & self._today.keys():
            for address in made.keys() & self._today[resource].metadata.dependencies:
                needs[made[address]].append(resource)
        return needs

    def _records(self) -> tuple[list[Record], dict[Address, Record]]:
        restored = list(self._store.records(self.versions.values()).values())
        if not self._is_of_release_one:
            since = self._moves_since({record.identity.id: record for record in restored})
            restored = [
                replace(following(each, since), address=since.get(each.address, each.address))
                for each in restored
            ]
        moves_back = {
            self._address_now(each.identity.id): each.address
            for each in restored
            if self._address_now(each.identity.id) != each.address
            if each.identity.id in self._today or self._is_of_release_one
        }
        kept = {
            at: following(each, moves_back)
            for at, each in self._prior_state.records.items()
            if each.identity.id not in self._last
        }
        return restored, kept

    def _moves_since(self, restored: dict[str, Record]) -> dict[Address, Address]:
        """Those that stay made: from each address before the transaction, to today's."""
        started_from = self._history.transaction(self._txn).opened.started_from.link
        then = {
            step.event.resource: step.event.address
            for step in self._history.versions_at_link(started_from)
            if step.event.metadata
        } | {resource: record.address for resource, record in restored.items()}
        return {
            address: self._today[resource].address
            for resource, address in then.items()
            if resource in self._today and self._today[resource].address != address
            if resource not in restored or self._last[resource].event.address == address
        }

    def _address_now(self, resource: str) -> Address:
        record = self._today.get(resource)
        return record.address if record else self._last[resource].event.address

    # What is in the way

    def _changed_again(self) -> Iterator[str]:
        for resource, last in self._last.items():
            if not (later := self._later_changes(resource)):
                continue
            before, now = self.versions.get(resource), self._today.get(resource)
            standing = self._standing_change(later[-1], last)
            is_undone = (standing and standing.seq) == (before and before.seq)
            is_ours = standing is not None and standing.event.txn == last.event.txn
            is_alike = any(self._is_declared_alike(now, each) for each in (last, before))
            was_moved = before is not None and before.event.address != last.event.address
            is_moved_on = (
                was_moved and now and now.address not in (last.event.address, before and before.event.address)
            )
            if is_moved_on or not (is_undone or is_ours or is_alike):
                culprit = standing if standing and standing.seq > last.seq and not is_moved_on else later[-1]
                other = self._history.transaction(culprit.event.txn)
                name = revision_name(other.revision) or f"txn {other.opened.txn}"
                yield f"{self._address_now(resource)} was changed again by {other.opened.actor} in {name}"

    def _later_changes(self, resource: str) -> list[Version]:
        later = self._history.versions_after(self._last[resource], self._link)
        return [step for step in later if not isinstance(step.event, _ONLY_NOTES)]

    def _standing_change(self, step: Version | None, ours: Version) -> Version | None:
        """The change that the resource is left with, once each that was undone has been cancelled out."""
        before = self.versions.get(ours.event.resource)
        while step and step.seq not in (ours.seq, before and before.seq):
            undoing = self._command_of(step)
            is_own_work = undoing.opened.kind == "revert" and self._revision in undoing.opened.undoes
            if isinstance(step.event, (*_ONLY_NOTES, ev.Moved)) or (is_own_work and step.seq > ours.seq):
                step = self._history.version_before(step)
            elif undoing.opened.kind in ("rollback", "revert") and _has_arrived(
                step, goal := self._goal_of(undoing, step)
            ):
                step = goal
            else:
                break
        return step

    @property
    def _revision(self) -> int | None:
        return self._history.transaction(self._txn).revision

    def _command_of(self, step: Version) -> TransactionRow:
        row = self._history.transaction(step.event.txn)
        return self._history.find_transaction(row.opened.results_of or "") or row

    def _goal_of(self, undoing: TransactionRow, step: Version) -> Version | None:
        """The version that a rollback or a revert set out to bring back."""
        undone, resource = set(undoing.opened.undoes), step.event.resource
        versions = [each for each in self._history.versions_of(resource) if each.seq <= step.seq]
        first = next(each for each in versions if each.revision in undone or each.event.txn == step.event.txn)
        return self._history.version_before(first)

    def _is_declared_alike(self, now: Record | None, version: Version | None) -> bool:
        if version is None or version.event.metadata is None:
            return now is None
        with suppress(KeyUnavailable):
            one, other = now and now.current, self._store.record(version.event).current
            if not (one and other):
                return not (one or other)
            return one.binding.type == other.binding.type and (
                one.config_fingerprint == other.config_fingerprint != b""
                or same(one.object.attributes, other.object.attributes)
            )
        return False

    def _in_the_way(self) -> Iterator[str]:
        going = {each.address for at, each in self._today.items() if at in self._last}
        going -= {self._address_now(each.identity.id) for each in self.restored.values()}
        for address, count in Counter([*self.kept, *(each.address for each in self._returning)]).items():
            if count > 1:
                yield f"{address} is another resource's address now"
        for address, record in self.kept.items():
            for each in going.intersection(self._today[record.identity.id].metadata.dependencies):
                yield f"{address} depends on {each}, which would go"
        if not self._is_of_release_one:
            yield from self._without_a_place()

    def _without_a_place(self) -> Iterator[str]:
        owners, present = ObjectOwners(self.kept.values()), self.kept.keys() | self.restored.keys()
        places = {
            name: at for at, each in self.kept.items() if each.current for name in place_names(each.current)
        }
        for address, record in self.restored.items():
            now, obj = self._today.get(record.identity.id), record.current
            if obj is None or self._is_declared_alike(now, self.versions[record.identity.id]):
                continue
            for each in set(record.metadata.dependencies) - present:
                if self._was_managed(each):
                    yield f"{address} would depend on {each}, which is gone now"
            if now is None or now.metadata.origin != record.metadata.origin:
                holders = {at for at, how in owners.of(obj).items() if how == "same"}
                rivals = (self.kept[places[name]] for name in place_names(obj) if name in places)
                holders |= {
                    each.address for each in rivals if each.current and are_surely_one(obj, each.current)
                }
                for holder in sorted(holders):
                    how = "has been imported as" if self.kept[holder].metadata.adopted else "has the name of"
                    yield f"{address} cannot come back: its object {how} {holder}"

    def _was_managed(self, address: Address) -> bool:
        version = self._history.version_of(address, (self._revision or 1) - 1)
        return bool(version and version.event.metadata and version.event.metadata.mode == "managed")


def _has_arrived(step: Version, goal: Version | None) -> bool:
    """One that failed midway may have left the object deleted, tainted, or between two configurations."""
    now, wanted = step.event.metadata, goal and goal.event.metadata
    if now is None or wanted is None:
        return now is wanted
    return not now.tainted and (now.snapshot is not None or wanted.snapshot is None)
