"""Planning one resource, one data source, or one recorded object that nothing declares."""

from collections import ChainMap
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

from ..domain.address import Address
from ..domain.config.nodes import Node
from ..domain.errors import DeedError, ProviderError
from ..domain.plans.plan import Action, Change, Obstacle, PlanOptions, Reading, Reason
from ..domain.plans.triggers import Triggers
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Binding, Record, ResourceObject
from ..domain.text_output import command_line
from ..domain.values.schema import Family
from ..domain.values.schema_flags import stable_paths, write_only_paths
from ..domain.values.value import NO_PATHS, UNKNOWN, Value, is_known, same, value_at
from ..providers.interface import CannotSay, ChangingDependency
from .configuration import Configuration
from .objects import decide, import_object, read_data, same_build
from .plan_scope import PlanScope
from .reads import Reads
from .restoring import Restoring
from .run import Run


class PlanSteps:
    def __init__(self, run: Run, options: PlanOptions, reads: Reads, plan_scope: PlanScope) -> None:
        self.changes: dict[Address, Change] = {}  # of declared nodes
        self._run = run
        self._options = options
        self._reads = reads
        self._plan_scope = plan_scope

    @cached_property
    def _former_ids(self) -> set[Value]:
        gone = (
            each.object.object.attributes for each in self._plan_scope.earlier.values() if not each.is_held
        )
        return {each["id"] for each in gone if isinstance(each.get("id"), str)}

    def triggers(self) -> Triggers:
        return Triggers(self.changes, self._plan_scope.records, self._options.planner_version)

    async def resource(self, node: Node, record: Record | None, *, moved: bool) -> Change:
        assert node.provider is not None
        run, address = self._run, node.address
        config = run.configuration(node)
        self._warn_of_stored_write_only(node, config)
        change = Change(address, "managed", node.type, Action.UNKNOWN, block=config.block)
        change.obstacle = self._reads.doubt(address)
        if change.obstacle:
            return change
        binding = run.binding(node.provider.address, node.type)
        recorded = record.current if record else None
        other_kind = recorded is not None and not moved and not _same_kind(recorded.binding, binding)
        fingerprint = config.fingerprint(node.lifecycle.ignore_changes)
        as_recorded = (
            recorded is not None
            and recorded.config_fingerprint == fingerprint
            and same_build(recorded.binding, binding)
            and config.storable is config.values
        )
        reason = self._reason_to_replace(node, record)
        earlier = self._plan_scope.earlier.get(address)
        is_by_value = earlier is not None and earlier.is_declared_by_value

        schema = run.schema(binding.instance.source, Family.RESOURCE, node.type)
        if recorded and schema.heeds_dependencies:
            change.told = self._changing_dependencies(node)
        is_undisturbed = as_recorded and not reason and not change.told
        if self._options.reads_only_changed and not (
            recorded and is_undisturbed and same(recorded.binding.config, binding.config)
        ):
            self._reads.require(address)
        if recorded and is_undisturbed and not self._reads.must_read(address):
            binding = self._unconfirmed(recorded.binding, binding)
            change.prior = replace(recorded, binding=binding)
            change.reading = Reading(change.prior, was_read=False)
            return self._decided(change, Action.NOOP, binding, config, recorded.object, fingerprint)
        if recorded:
            await self._reads.read(
                change, _marked_as_declared(recorded, config), None if other_kind else node
            )
            if change.prior and not (change.prior_provider or other_kind or run.context.capture):
                other_kind = True
                if not (reason or self._options.going_back):
                    change.obstacle = _elsewhere(address, node.provider.address)
        elif run.context.capture:
            self._reads.look_up(change, binding, config.block, None, config)
            change.reading = change.reading if change.prior else None  # with no record, nothing is gone
        if change.obstacle:
            return change
        if run.context.capture and is_undisturbed and change.prior and not _has_drifted(change):
            return self._decided(change, Action.NOOP, binding, config, change.prior.object, fingerprint)
        restoring = earlier and Restoring(run, node, config, earlier, self._former_ids)
        found = change.prior if is_by_value and not (reason or other_kind) else None
        if restoring and found and restoring.is_as_it_was(found.object):
            return self._decided(change, Action.NOOP, binding, config, found.object, found.config_fingerprint)

        with run.errors_at(address):
            try:
                provider = await run.provider(node.provider.address, address)
            except ProviderError as error:
                return self._reads.not_known(change, error)
            if not as_recorded and not is_by_value:
                await run.validate(provider, node, config)
            if record is None and node.import_id is not None:
                if not run.context.capture:
                    change.prior = await import_object(
                        run, provider, binding, config.block, node.import_id, config.secret
                    )
                change.imported, change.prior_provider = change.prior is not None, node.provider.address
            starts_afresh = other_kind or reason == "failed"
            prior = change.prior.object if change.prior and not starts_afresh else None
            decide_on = partial(
                decide, run, provider, node, binding, prior=prior, must_replace=bool(reason), told=change.told
            )
            try:
                if restoring and is_by_value:
                    change.restoring = await restoring.from_values(prior)
                    config = run.configuration(change.restoring)
                    await run.validate(provider, node, config)
                decision = await decide_on(config)
                if restoring and not is_by_value:
                    change.restoring = await restoring.with_lingering_values(prior, decision)
                    if change.restoring:
                        decision = await decide_on(config := run.configuration(change.restoring))
            except CannotSay as error:
                return self._reads.not_known(change, error)

        action = Action.REPLACE if change.prior and starts_afresh else decision.action
        change.forcing = decision.forcing
        if recorded and action is Action.NOOP and not self._reads.must_read(address):
            binding = self._unconfirmed(recorded.binding, binding)
        if action is Action.REPLACE:
            change.reason = reason or self._who_forces(node, change)
        if schema.adopt_only and action in (Action.CREATE, Action.REPLACE):
            route = f"Then adopt it with `deed import {command_line(address)} ID`."
            change.obstacle = Obstacle(f"{node.type} is only ever adopted: {schema.adopt_only}", route)
        return self._decided(change, action, binding, config, decision.planned, fingerprint)

    async def data(self, node: Node, record: Record | None, *, must_wait: bool) -> Change:
        assert node.provider is not None
        run = self._run
        config = run.configuration(node)
        change = Change(node.address, "data", node.type, Action.READ, block=config.block)
        if must_wait or not is_known(config.values):
            computed = {
                name: UNKNOWN
                for name, attribute in config.block.attributes.items()
                if attribute.computed and config.values[name] is None
            }
            binding = run.binding(node.provider.address, node.type)
            expected = RemoteObject(config.values | computed)
            change.planned = run.resource_object(
                binding, config.block, expected, configured_secret=config.secret
            )
            return change
        if run.context.capture:
            binding = run.binding(node.provider.address, node.type)
            self._reads.look_up(change, binding, config.block, record and record.current, config)
            if change.prior is None:
                change.action = Action.UNKNOWN
                change.obstacle = change.obstacle or Obstacle("the capture has it as absent")
                return replace(change, reading=None)
            return replace(change, action=Action.NOOP, planned=change.prior, prior=None, reading=None)
        try:
            change.action, change.planned = Action.NOOP, await read_data(run, node, config)
        except ProviderError as error:
            self._reads.not_known(change, error)
        return change

    async def import_alone(self, node: Node, import_id: str) -> Change:
        """Takes the object in as it is. Whether it matches the declaration is the next plan's to say."""
        assert node.provider is not None
        run, via = self._run, node.provider.address
        change = Change(node.address, "managed", node.type, Action.UNKNOWN, block=run.block(node))
        if via in run.waiting:
            change.obstacle = Obstacle(
                f"the configuration of {via} is known only after apply",
                "Apply what it reads first, with --only.",
            )
            return change
        secret = NO_PATHS
        with suppress(DeedError):  # the declaration need not be finished yet
            secret = stable_paths(run.block(node), node.configure(run.results).secret)
        with run.errors_at(node.address):
            provider, binding = await run.provider(via, node.address), run.binding(via, node.type)
            change.prior = await import_object(run, provider, binding, run.block(node), import_id, secret)
        change.action, change.imported = Action.NOOP, True
        return change

    async def undeclared(self, record: Record, deposed: str | None) -> Change:
        """An object that is to go, or with a drift read, only to be looked at."""
        recorded = record.deposed[deposed] if deposed else record.current
        assert recorded is not None
        change = Change(record.address, "managed", recorded.binding.type, Action.UNKNOWN, deposed)
        change.obstacle = self._reads.doubt(record.address)
        self._reads.require(record.address)
        if not change.obstacle:
            await self._reads.read(change, recorded, None)
        if not change.obstacle:
            is_to_go = change.prior is not None and self._options.purpose != "drift"
            change.action = Action.DELETE if is_to_go else Action.NOOP
            was = recorded.binding
            if is_to_go and self._run.schema(was.instance.source, Family.RESOURCE, was.type).adopt_only:
                change.obstacle = Obstacle(
                    f"{was.type} is only ever adopted, so deed never deletes one",
                    f"Forget it with `deed state rm {command_line(record.address)}`.",
                )
        return change

    def _changing_dependencies(self, node: Node) -> tuple[ChangingDependency, ...]:
        return tuple(
            (address, other.type, other.action.value)
            for address in sorted(node.dependencies)
            if (other := self.changes.get(address)) and other.action in (Action.UPDATE, Action.REPLACE)
        )

    def _decided(
        self,
        change: Change,
        action: Action,
        binding: Binding,
        config: Configuration,
        planned: RemoteObject,
        fingerprint: bytes,
    ) -> Change:
        change.action = action
        change.planned = self._run.resource_object(
            binding,
            config.block,
            change.prior.object if change.prior and action is Action.NOOP else planned,
            configured_secret=config.secret,
            earlier=change.prior,
            config_fingerprint=fingerprint,
        )
        return change

    def _unconfirmed(self, was: Binding, today: Binding) -> Binding:
        """Other settings may point elsewhere, so a record takes them on only once a read finds it there."""
        if was.withheld or same(was.config, today.config):
            return today
        self._run.warn(
            f"the settings of {today.instance.address} differ from those that its records have,"
            " and no read has shown that it still finds them"
        )
        return replace(today, config=was.config, config_secret=was.config_secret, withheld=False)

    def _reason_to_replace(self, node: Node, record: Record | None) -> Reason | None:
        earlier = self._plan_scope.earlier.get(node.address)
        is_as_then = earlier is not None and earlier.is_held and earlier.is_tainted
        if record is not None and record.metadata.tainted and not is_as_then:
            return "failed"
        if node.address in self._options.replace:
            return "requested"
        if earlier and earlier.is_held and not earlier.was_owed_replacing and self._triggers_are_kept(node):
            return None  # they go back to what this very object was set up for
        return "dependency" if self.triggers().call_for_replacing(node) else None

    def _triggers_are_kept(self, node: Node) -> bool:
        rows = (self.changes.get(each.address) for each in node.lifecycle.replace_triggered_by)
        return not any(each and each.action in (Action.CREATE, Action.REPLACE) for each in rows)

    def _who_forces(self, node: Node, change: Change) -> Reason:
        """`dependency` if, had its replaced dependencies stayed as they are, nothing would force it."""
        replaced = {
            address: other.prior.marked
            for address in node.dependencies
            if (other := self.changes.get(address)) and other.action is Action.REPLACE and other.prior
        }
        if replaced and change.told and not change.forcing:
            return "dependency"
        if not replaced or not change.forcing or change.prior is None:
            return "provider"
        try:
            otherwise = node.configure(ChainMap(replaced, self._run.results)).value
        except DeedError:  # such as a precondition that only the new objects meet
            return "provider"
        before = change.prior.object.attributes
        stays = all(same(value_at(otherwise, path), value_at(before, path)) for path in change.forcing)
        return "dependency" if stays else "provider"

    def _warn_of_stored_write_only(self, node: Node, config: Configuration) -> None:
        if config.storable is config.values:
            return
        self._run.context.secrets.learn(config.values, paths := write_only_paths(config.block, config.values))
        derived = {path[:1] for path in (*config.written.ephemeral, *config.written.secret)}
        for name in sorted({path[0] for path in paths if path[:1] not in derived}, key=str):
            self._run.warn(
                f"{node.address}.{name} is write-only, but a value written in the spec or a tag is kept,"
                " sealed, in the log's snapshot. Read it from pravo.#SecretEnv or an ephemeral resource."
            )


def _marked_as_declared(recorded: ResourceObject, config: Configuration) -> ResourceObject:
    """What a read finds where the spec has a secret is one too, though the record does not say so yet."""
    more = {path for path in config.secret - recorded.secret if value_at(config.storable, path) is not None}
    return replace(recorded, secret=recorded.secret | more) if more else recorded


def _has_drifted(change: Change) -> bool:
    return change.reading is not None and bool(change.reading.drifted)


def _elsewhere(address: Address, provider: Address) -> Obstacle:
    return Obstacle(
        f"{provider} does not find it with today's settings, and it still exists where it was made",
        f"Check those settings. To make it again in the new place, pass --replace {command_line(address)}.",
    )


def _same_kind(recorded: Binding, declared: Binding) -> bool:
    return (recorded.type, recorded.instance.source) == (declared.type, declared.instance.source)
