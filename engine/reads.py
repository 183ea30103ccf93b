"""Whether a row's object may and must be read, through which provider, and what that finds."""

from contextlib import suppress
from dataclasses import replace

from ..domain.address import Address
from ..domain.config.nodes import Node
from ..domain.errors import ProviderError
from ..domain.plans.plan import Action, Change, Obstacle, PlanOptions, Reading
from ..domain.records.record import Binding, ResourceObject
from ..domain.text_output import command_line
from ..domain.values.schema import Block, Family
from ..domain.values.value import same
from .configuration import Configuration
from .instances import Unstartable
from .objects import NewerRecord, read_object
from .plan_scope import PlanScope
from .run import Run


class Reads:
    def __init__(self, run: Run, options: PlanOptions, plan_scope: PlanScope, required: set[Address]) -> None:
        self._run, self._options, self._plan_scope = run, options, plan_scope
        self._required = required

    def doubt(self, address: Address) -> Obstacle | None:
        """Why an open intent keeps the address from being planned, if it does."""
        for intent in self._plan_scope.intents.get(address, ()):
            began = f"{intent.actor} began to {intent.operation} it in txn {intent.txn}"
            if intent.holder == "running":
                return Obstacle(f"{began}, which is still running", "Try again when it ends.", intent.txn)
            if not intent.a_read_settles_it:
                return Obstacle(
                    f"in doubt: {began}, and no result was recorded",
                    "See whether it exists, and settle it with `deed recover`.",
                )
        return None

    def require(self, address: Address) -> None:
        """Makes `--against changed` read it."""
        self._required.add(address)

    def must_read(self, address: Address) -> bool:
        if address in self._plan_scope.intents:
            return True
        if self._options.reads_only_changed:
            return address in self._required
        return self._options.refresh and address not in self._options.fresh

    async def read(
        self, change: Change, recorded: ResourceObject, node: Node | None, *, even_if_fresh: bool = False
    ) -> None:
        """Reads it as `node` declares it, or else as recorded. A failure becomes the row's obstacle."""
        run, was = self._run, recorded.binding
        subject = f"{change.address} {change.deposed}" if change.deposed else change.address
        via = node.provider.address if node and node.provider else self._provider_for(was)
        if run.context.capture:
            binding = run.binding(via, node.type) if via and node else was
            block = run.schema(binding.instance.source, Family.RESOURCE, binding.type).block
            self.look_up(change, binding, block, recorded)
            return
        if via is None and was.withheld:
            why = "its recorded configuration held an ephemeral value, which is not kept"
            if not was.config:
                why = "the state that it was imported from does not hold that configuration"
            change.obstacle = Obstacle(
                f"its provider {was.instance.address} is not configured by this spec, and {why}",
                f"Declare the provider at {was.instance.address} until its resources are gone.",
            )
            return
        try:
            if via is None:
                version = run.context.providers.schema(was.instance.source).version
                binding, provider = replace(was, version=version), await run.recorded_provider(was, subject)
            else:
                binding = run.binding(via, node.type if node else was.type)
                provider = await run.provider(via, subject)
            schema = run.schema(binding.instance.source, Family.RESOURCE, binding.type)
            reading = await read_object(
                run,
                provider,
                subject,
                recorded,
                binding,
                schema,
                read=even_if_fresh or self.must_read(change.address),
            )
            may_be_elsewhere = reading.found is None and not same(binding.config, was.config)
            if may_be_elsewhere and was.withheld and was.config:
                change.obstacle = _maybe_elsewhere(change.address, binding.instance.address)
                return
            if may_be_elsewhere and not was.withheld:
                # Other settings may only be looking in another place, so it is gone only if it is gone there.
                via, provider = None, await run.recorded_provider(was, subject)
                binding = replace(was, version=run.context.providers.schema(was.instance.source).version)
                schema = run.schema(was.instance.source, Family.RESOURCE, was.type)
                reading = await read_object(run, provider, subject, recorded, binding, schema, read=True)
            elif (
                reading.drifted and not same(binding.config, was.config) and self._options.planner_version > 1
            ):
                reading = await self._with_own_settings(reading, recorded, subject)
        except ProviderError as error:
            self.not_known(change, error)
            return
        change.reading, change.prior, change.prior_provider = reading, reading.found, via
        change.block = change.block or schema.block

    async def _with_own_settings(self, reading: Reading, recorded: ResourceObject, subject: str) -> Reading:
        """Settings such as default tags change what a read says, and that is no change outside deed."""
        run, was = self._run, recorded.binding
        if not was.withheld:
            with suppress(ProviderError):
                binding = replace(was, version=run.context.providers.schema(was.instance.source).version)
                provider = await run.recorded_provider(was, subject)
                schema = run.schema(was.instance.source, Family.RESOURCE, was.type)
                own = await read_object(run, provider, subject, recorded, binding, schema, read=True)
                if own.found:
                    return replace(reading, drifted=own.drifted, with_own_settings=own.found)
        # An imported record has no settings of its own to differ from.
        return replace(reading, is_certain=was.withheld and not was.config)

    def look_up(
        self,
        change: Change,
        binding: Binding,
        block: Block,
        recorded: ResourceObject | None,
        config: Configuration | None = None,
    ) -> None:
        """As `read`, from the capture."""
        from .capture_reads import reading_in

        try:
            change.reading = reading_in(self._run, change, binding, block, recorded, config)
        except ProviderError as error:
            self.not_known(change, error)
        else:
            change.prior, change.block = change.reading.found, change.block or block

    def not_known(self, change: Change, error: ProviderError) -> Change:
        if isinstance(error, Unstartable | NewerRecord):
            raise self._run.error_at(error, change.address) from None
        change.action, change.obstacle = Action.UNKNOWN, Obstacle.of(self._run.scrubbed(error))
        return change

    def _provider_for(self, recorded: Binding) -> Address | None:
        """The declared provider that is the recorded one: with the same settings, or at the same place."""
        run = self._run
        usable = {
            address: instance
            for address, instance in run.provider_instances().items()
            if instance.source == recorded.instance.source and address not in run.waiting
        }
        placed = [
            address for address, instance in usable.items() if instance.address == recorded.instance.address
        ]
        # An imported record with no settings would match any provider that has none.
        for address in placed if recorded.withheld and not recorded.config else (*placed, *usable):
            if same(run.binding(address, "").config, recorded.config):
                return address
        # An older spec's settings may point elsewhere than where a newer object is.
        return placed[0] if placed and not self._options.going_back else None


def _maybe_elsewhere(address: Address, provider: Address) -> Obstacle:
    return Obstacle(
        f"{provider} does not find it with today's settings, and those that it was made with cannot be tried:"
        " they held an ephemeral value",
        f"Check those settings. If it is gone, say so with `deed state rm {command_line(address)}`.",
    )
