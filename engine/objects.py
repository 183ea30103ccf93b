"""The conversations about one object: reading it, importing it, and deciding what to do with it."""

from dataclasses import replace

from ..domain.config.nodes import Node
from ..domain.errors import ProviderError
from ..domain.immutable import immutable
from ..domain.plans.drift import drifted_attributes
from ..domain.plans.ignore_changes import ignore_changes, restore_ignored
from ..domain.plans.plan import Action, Reading
from ..domain.providers.contract import equal, forcing_paths, plan_violations
from ..domain.providers.proposed_state import propose
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Binding, ResourceObject
from ..domain.values.schema import Block, TypeSchema
from ..domain.values.schema_flags import without_write_only
from ..domain.values.value import NO_PATHS, Attributes, Paths, Value, ValuePath, is_known
from ..providers.interface import Answer, ChangingDependency, Provider
from .configuration import Configuration, at_node
from .run import Run, broken_contract


@immutable
class Decision:
    action: Action
    planned: RemoteObject
    config: Attributes  # as it was sent, with ignored changes left out
    forcing: tuple[ValuePath, ...] = ()


def same_build(recorded: Binding, today: Binding) -> bool:
    """A provider at a `$path` is rebuilt without its version changing, so it never counts."""
    return (
        recorded.version == today.version != "dev"
        and recorded.instance.source == today.instance.source
        and recorded.type == today.type
    )


async def read_object(
    run: Run,
    provider: Provider,
    subject: str,
    recorded: ResourceObject,
    binding: Binding,
    schema: TypeSchema,
    *,
    read: bool,
) -> Reading:
    """Brings a recorded object up to today's schema, then asks how it is now."""
    stored, was = recorded.object, recorded.binding
    if (was.type, was.instance.source) != (binding.type, binding.instance.source):
        stored = _object_of(await provider.move(binding.type, was.instance.source, was.type, stored), binding)
    elif not same_build(was, binding):
        if stored.schema_version > schema.version:
            raise NewerRecord(
                f"it was recorded by {was.instance.source} v{was.version}, with schema version"
                f" {stored.schema_version}, and v{binding.version} knows only version {schema.version}",
                hint=f"No provider can downgrade a record. Use v{was.version} or later.",
            )
        stored = _object_of(await provider.upgrade(binding.type, stored), binding)
    found = stored
    if read:
        answer = await provider.read(binding.type, stored)
        run.add_warnings(subject, answer)
        if answer.object is None:
            return Reading(None)
        found = answer.object
    if found == recorded.object:
        return Reading(replace(recorded, binding=binding), read)
    # What stands where a secret stood is as likely to be one.
    obj = run.resource_object(
        binding,
        schema.block,
        found,
        configured_secret=recorded.secret,
        config_fingerprint=recorded.config_fingerprint,
    )
    return Reading(obj, read, drifted_attributes(schema.block, stored.attributes, obj.object.attributes))


class NewerRecord(ProviderError):
    """No other row's plan can make up for it, so it stops the whole plan."""


async def import_object(
    run: Run, provider: Provider, binding: Binding, block: Block, import_id: Value, secret: Paths = NO_PATHS
) -> ResourceObject:
    assert isinstance(import_id, str | dict)
    stub = (await provider.import_object(binding.type, import_id)).object
    found = stub and (await provider.read(binding.type, stub)).object
    if found is None:
        raise ProviderError(
            f"the provider finds no {binding.type} with that id",
            hint="Check the id, and the account and region that the provider is configured for.",
        )
    return run.resource_object(binding, block, found, configured_secret=secret)


async def decide(
    run: Run,
    provider: Provider,
    node: Node,
    binding: Binding,
    config: Configuration,
    prior: RemoteObject | None,
    *,
    must_replace: bool = False,
    private: bytes = b"",
    told: tuple[ChangingDependency, ...] = (),
) -> Decision:
    """What the provider would do to make `prior` match the configuration."""
    block, ignored = config.block, node.lifecycle.ignore_changes
    before = prior.attributes if prior else None
    with at_node(node):
        sent = ignore_changes(block, before, config.values, ignored) if ignored else config.values
    answer = await _plan(provider, binding, block, prior, sent, prior.private if prior else private, told)
    run.add_warnings(node.address, answer)
    planned = _object_of(answer, binding)
    if before is None:
        return Decision(Action.CREATE, planned, sent)
    if answer.legacy and ignored:
        planned = replace(planned, attributes=restore_ignored(block, before, planned.attributes, ignored))
    forcing = forcing_paths(block, before, planned.attributes, answer.requires_replace)
    if forcing or must_replace or answer.value == "replace":
        # Planned again from nothing, so that readers see which values the new object will not keep.
        again = await _plan(provider, binding, block, None, config.values, planned.private)
        return Decision(Action.REPLACE, _object_of(again, binding), config.values, forcing)
    stays = answer.value != "update" and equal(block, before, planned.attributes)
    return Decision(Action.NOOP if stays else Action.UPDATE, planned, sent)


async def read_data(run: Run, node: Node, config: Configuration) -> ResourceObject:
    assert node.provider is not None
    binding = run.binding(node.provider.address, node.type)
    provider = await run.provider(node.provider.address, node.address)
    await run.validate(provider, node, config)
    answer = await provider.read_data(node.type, config.values)
    found = _object_of(answer, binding)
    if not is_known(found.attributes):
        raise broken_contract(binding, "read it", ["a value is still unknown"])
    obj = run.resource_object(binding, config.block, found, configured_secret=config.secret)
    run.add_warnings(node.address, answer)
    return obj


async def _plan(
    provider: Provider,
    binding: Binding,
    block: Block,
    prior: RemoteObject | None,
    config: Attributes,
    private: bytes,
    told: tuple[ChangingDependency, ...] = (),
) -> Answer:
    before = prior.attributes if prior else None
    answer = await provider.plan(binding.type, prior, propose(block, before, config), config, private, told)
    planned = _object_of(answer, binding)
    if not answer.legacy and (problems := plan_violations(block, before, config, planned.attributes)):
        raise broken_contract(binding, "planned", problems)
    storable = without_write_only(block, planned.attributes)
    return (
        answer
        if storable is planned.attributes
        else replace(answer, object=replace(planned, attributes=storable))
    )


def _object_of(answer: Answer, binding: Binding) -> RemoteObject:
    if answer.object is None:
        raise broken_contract(binding, "answered", ["it gave no object"])
    return answer.object
