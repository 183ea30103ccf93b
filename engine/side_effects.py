"""Reading what an apply's changes hang on, before and after them: a new rule changes its security group."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field, replace

from ..domain.address import Address
from ..domain.errors import ProviderError
from ..domain.plans.drift import drifted_attributes
from ..domain.plans.plan import Action, Change, Plan
from ..domain.records.record import Record, ResourceObject
from ..domain.records.side_effects import ObservedEffect
from ..domain.state.working_state import WorkingState
from ..domain.values.schema import Block, Family
from .objects import read_object
from .run import Run
from .walk import Walk


@dataclass
class _Watch:
    origin: str | None = None  # of the object that is watched
    before: ResourceObject | None = None  # None: it could not be read
    recorded: ResourceObject | None = None  # as the record had it then
    causes: dict[Address, None] = field(default_factory=dict)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class SideEffects:
    def __init__(self, run: Run, plan: Plan, working_state: WorkingState) -> None:
        self.observed: list[ObservedEffect] = []
        self._run, self._plan, self._state = run, plan, working_state
        self._rows = {change.address: change for change in plan.changes if not change.deposed}
        self._watches: dict[Address, _Watch] = defaultdict(_Watch)

    async def read_before(self, change: Change) -> None:
        recorded = self._plan.records.get(change.address)
        sources = {obj.binding.instance.source for obj in (change.prior, change.planned) if obj}
        for address in dict.fromkeys(
            (*change.dependencies, *(recorded.metadata.dependencies if recorded else ()))
        ):
            record = self._state.records.get(address)
            if (
                record
                and record.current
                and record.metadata.mode == "managed"
                and record.metadata.provider in sources
            ):
                watch = self._watches[address]
                async with watch.lock:
                    if watch.origin != record.metadata.origin:
                        watch.before, watch.causes = await self._baseline(record), {}
                        watch.origin, watch.recorded = record.metadata.origin, record.current
                watch.causes[change.address] = None

    async def read_after(self) -> None:
        interruption = self._run.context.interruption
        addresses = dict.fromkeys(self._watches, ())
        parallelism = self._run.context.parallelism
        await Walk(addresses, parallelism=parallelism, stopped=lambda: interruption.count > 1).run(
            self._compare
        )
        self.observed.sort(key=lambda each: each.resource)

    async def _baseline(self, record: Record) -> ResourceObject | None:
        row, metadata = self._rows.get(record.address), record.metadata
        if metadata.origin == self._state.txn and row and row.action in (Action.CREATE, Action.REPLACE):
            return record.current
        if row and row.action in (Action.DELETE, Action.REPLACE):
            # It is about to go. Should that fail, the plan's read will do.
            return row.prior if row.reading and row.reading.was_read else None
        # The plan's read may be days old, and what was changed by hand since is not this apply's doing.
        return await self._read(record)

    async def _compare(self, address: Address) -> None:
        watch, record = self._watches[address], self._state.records.get(address)
        if not (watch.before and record and record.current and record.metadata.origin == watch.origin):
            return
        after = await self._read(record)
        before = (record.current if self._was_updated_since(watch, record) else watch.before).object
        is_comparable = after and after.object.schema_version == record.current.object.schema_version
        if after and is_comparable and after.object != before:
            changed = drifted_attributes(self._block(after), before.attributes, after.object.attributes)
            if changed:
                effect = (before.attributes, after, changed, tuple(sorted(watch.causes)))
                self.observed.append(ObservedEffect(record.identity.id, record.metadata.origin, *effect))

    def _was_updated_since(self, watch: _Watch, record: Record) -> bool:
        """The update's result is then the later read, and has the side effects that came before it."""
        row = self._rows.get(record.address)
        if not (row and row.action is Action.UPDATE and row.prior and record.current and watch.recorded):
            return False
        return record.current.object not in (row.prior.object, watch.recorded.object)

    async def _read(self, record: Record) -> ResourceObject | None:
        run, recorded, subject = self._run, record.current, f"{record.address} for side effects"
        assert recorded is not None
        was = recorded.binding
        via = was.instance.address if was.instance.address in run.provider_instances() else None
        binding = run.binding(via, was.type) if via else was
        try:
            if (
                via
                and binding.instance.source == was.instance.source
                and (was.withheld or binding.config == was.config)
            ):
                provider = await run.provider(via, subject)
            elif was.withheld:
                return None
            else:
                version = run.context.providers.schema(was.instance.source).version
                binding, provider = replace(was, version=version), await run.recorded_provider(was, subject)
            schema = run.schema(was.instance.source, Family.RESOURCE, was.type)
            return (await read_object(run, provider, subject, recorded, binding, schema, read=True)).found
        except ProviderError as error:
            run.warn(
                f"{record.address} could not be read, so what this apply does to it as a side effect"
                f" will show as drift: {error.what}"
            )
            return None

    def _block(self, obj: ResourceObject) -> Block:
        return self._run.schema(obj.binding.instance.source, Family.RESOURCE, obj.binding.type).block
