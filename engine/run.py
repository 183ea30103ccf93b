"""One pass over a graph, a plan's or an apply's: its results so far, and its way to the providers."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace

from ..domain.address import Address
from ..domain.config.nodes import Node, NodeKind, ProviderInstance, Results
from ..domain.errors import DeedError, InvalidSpec, ProviderError, did_you_mean
from ..domain.progress import Progress
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Binding, ResourceObject
from ..domain.values.conform import BadValue, conform
from ..domain.values.packing import fingerprint
from ..domain.values.schema import Block, Family, TypeSchema
from ..domain.values.schema_flags import sensitive_paths, stable_paths, without_write_only
from ..domain.values.value import NO_PATHS, Attributes, Marked, Paths, is_known, null_at, same, value_at
from ..providers.interface import Answer, Provider
from .configuration import Configuration, configuration_of
from .context import Context
from .instances import Instances
from .walk import Key, Walk


class Run:
    def __init__(self, phase: str, nodes: Mapping[Address, Node], context: Context, results: Results) -> None:
        self.nodes = nodes
        self.context = context
        self.results = dict(results)
        self.waiting: set[Address] = set()  # nodes whose results come only with the apply
        self.warnings: dict[str, None] = {}
        self.on_exit = AsyncExitStack()
        self._phase = phase
        self.is_applying = phase == "apply"
        self._instances = Instances(context.providers, self.add_warnings)
        self._provider_configs: dict[Address, Configuration] = {}
        self._configured: dict[Address, asyncio.Task[Provider]] = {}
        self._validated: dict[Hashable, Answer] = {}

    async def __aenter__(self) -> "Run":
        self.context.interruption.stop_providers = self._instances.interrupt
        self.on_exit.push_async_callback(self._instances.close)
        return self

    async def __aexit__(self, *error: object) -> None:
        self.context.interruption.stop_providers = None
        await self.on_exit.aclose()

    async def walk(
        self, waits_for: Mapping[Key, Iterable[Key]], work: Callable[[Key], Awaitable[None]]
    ) -> None:
        """For steps that change nothing real, so that an interrupt simply ends the command."""
        interruption = self.context.interruption
        walk = Walk(waits_for, parallelism=self.context.parallelism, stopped=lambda: interruption.count > 0)
        await walk.run(work)
        interruption.raise_if_asked()

    # Configuration

    def schema(self, source: str, family: Family, type_name: str) -> TypeSchema:
        schema = self.context.providers.schema(source)
        try:
            return schema.of_type(family, type_name)
        except KeyError:
            raise ProviderError(
                f"{source} v{schema.version} has no type {type_name}",
                hint=did_you_mean(type_name, schema.names(family)) or "Pin a version that has it.",
            ) from None

    def block(self, node: Node) -> Block:
        assert node.provider is not None
        if node.kind is NodeKind.PROVIDER:
            return self.context.providers.schema(node.provider.source).configuration()
        return self.schema(node.provider.source, Family(node.kind.value), node.type).block

    def configuration(self, node: Node) -> Configuration:
        config = configuration_of(node, node.configure(self.results), self.block(node))
        self.context.secrets.learn(config.values, config.secret)
        return config

    def is_ready(self, written: Marked) -> bool:
        """Whether it is wholly known. Ephemeral parts are judged by their sources, as a replay lacks them."""
        return self.waiting.isdisjoint(written.ephemeral.values()) and is_known(
            null_at(written.value, written.ephemeral)
        )

    # Providers

    def take_provider(self, node: Node) -> bool:
        """Evaluates a provider's node, and says whether its configuration is known. Starts nothing."""
        config = self._provider_configs[node.address] = self.configuration(node)
        self.results[node.address] = replace(config.written, secret=config.secret)
        return self.is_ready(config.written)

    def provider_instances(self) -> dict[Address, ProviderInstance]:
        """Those whose nodes have been evaluated."""
        return {at: instance for at in self._provider_configs if (instance := self.nodes[at].provider)}

    def binding(self, provider: Address, type_name: str) -> Binding:
        instance, written = self.nodes[provider].provider, self.results[provider]
        assert instance is not None
        return Binding(
            type_name,
            instance,
            self.context.providers.schema(instance.source).version,
            null_at(written.value, written.ephemeral),
            bool(written.ephemeral),
            written.secret,
            self.context.program_paths.get(instance.source),
        )

    async def provider(self, address: Address, subject: str, *, keeps_validation: bool = False) -> Provider:
        """The instance that a provider's node configures, as the step for `subject` sees it."""
        if address not in self._configured:
            instance = self.nodes[address].provider
            assert instance is not None
            config = self._provider_configs[address].values
            self._configured[address] = self._instances.get(instance.source, instance.key, config)
        return self._logged(await self._configured[address], subject, keeps_validation=keeps_validation)

    async def recorded_provider(self, binding: Binding, subject: str) -> Provider:
        source, key = binding.instance.source, binding.instance.key
        self.context.secrets.learn(binding.config, binding.config_secret)
        try:
            config = conform(self.context.providers.schema(source).configuration(), binding.config)
        except BadValue as error:
            raise ProviderError(
                f"the recorded configuration of provider {key} does not fit its version today: {error.what}",
                hint=f"Declare the provider again at {binding.instance.address}.",
            ) from None
        return self._logged(await self._instances.get(source, key, config), subject)

    async def unconfigured_provider(self, source: str, subject: str) -> Provider:
        return self._logged(await self._instances.get(source, source, None), subject)

    async def validate(self, provider: Provider, node: Node, config: Configuration) -> None:
        """A provider is told only the type and the values, so it is asked once about each."""
        asked = node.provider and node.provider.address, node.kind, node.type, fingerprint(config.values)
        try:
            if asked not in self._validated:
                self._validated[asked] = await provider.validate(
                    Family(node.kind.value), node.type, config.values
                )
            self.add_warnings(node.address, self._validated[asked])
        except ProviderError as error:
            if error.kind != ProviderError.kind:
                raise
            clean = self.scrubbed(error)
            hint = clean.hint or f"`deed schema {node.type}` shows what it takes."
            raise InvalidSpec(f"{node.address}: {clean.what}", where=[node.position], hint=hint) from None

    def _logged(self, provider: Provider, subject: str, *, keeps_validation: bool = False) -> Provider:
        call_log = self.context.call_log
        if for_step := getattr(provider, "for_step", None):
            provider = for_step(subject, self.context.secrets.scrub)
        if call_log is None:
            return provider
        relay = call_log.over(provider, f"{self._phase} {subject}", self.context.secrets.scrub)
        relay.keeps_validation = keeps_validation
        return relay

    # Answers

    def resource_object(
        self,
        binding: Binding,
        block: Block,
        found: RemoteObject,
        *,
        configured_secret: Paths = NO_PATHS,
        earlier: ResourceObject | None = None,
        config_fingerprint: bytes = b"",
    ) -> ResourceObject:
        """An object from a provider, with every part that is secret marked."""
        attributes = without_write_only(block, found.attributes)
        secret = sensitive_paths(block, attributes) | configured_secret
        if earlier is not None:
            # A value does not stop being secret because the spec stops saying so.
            before = earlier.object.attributes
            secret |= {
                path for path in earlier.secret if same(value_at(before, path), value_at(attributes, path))
            }
        secret = frozenset(path for path in secret if value_at(attributes, path) is not None)
        self.context.secrets.learn(attributes, secret)
        secret |= stable_paths(block, self.context.secrets.found_in(attributes))
        if attributes is not found.attributes:
            found = replace(found, attributes=attributes)
        return ResourceObject(binding, found, secret, config_fingerprint)

    def set_result(self, node: Node, result: Marked) -> None:
        self.results[node.address] = result
        if node.check_result is not None:
            node.check_result(self.results)

    def add_warnings(self, subject: str, answer: Answer) -> None:
        for warning in answer.warnings:
            self.warn(f"{subject}: {warning}")

    def warn(self, warning: str) -> None:
        self.warnings[self.context.secrets.scrub(warning)] = None

    def report_progress(self, progress: Progress) -> None:
        self.context.progress(progress)

    @contextmanager
    def errors_at(self, address: Address) -> Iterator[None]:
        """Makes a provider's error fit to show: placed, and with no secret in it."""
        try:
            yield
        except ProviderError as error:
            raise self.error_at(error, address) from None

    def error_at(self, error: DeedError, address: Address) -> DeedError:
        node, clean = self.nodes.get(address), self.scrubbed(error)
        return type(error)(
            f"{address}: {clean.what}",
            where=error.where or [node.position if node else None],
            excerpt=clean.excerpt,
            hint=clean.hint,
        )

    def scrubbed(self, error: DeedError) -> DeedError:
        scrub = self.context.secrets.scrub
        excerpt, hint = (text and scrub(text) for text in (error.excerpt, error.hint))
        return DeedError(scrub(error.what), where=error.where, excerpt=excerpt, hint=hint)


def broken_contract(binding: Binding, stage: str, problems: list[str]) -> ProviderError:
    return ProviderError(
        f"provider {binding.instance.source} v{binding.version} broke its contract when it {stage}: "
        + "; ".join(problems[:5]),
        hint="The fault is the provider's, not the spec's. Report it there, or try another version.",
    )


def as_attributes(written: Marked) -> Attributes:
    assert isinstance(written.value, dict)
    return written.value
