"""`--generate`: declarations for imported objects."""

from collections.abc import Mapping

from ...domain.address import Address, address_steps, format_address
from ...domain.errors import ProviderError, Refused
from ...domain.records.ownership import owned_by_others
from ...domain.records.record import Record, ResourceObject
from ...domain.terraform.cue_writer import is_nameable
from ...domain.terraform.declarations import Composer, Subject
from ...domain.terraform.imported_resources import ImportedResource
from ...domain.terraform.omitted_secrets import Unwritten
from ...domain.terraform.state import State
from ...domain.values.schema import Block, Family
from ...engine.run import Run
from .importer import Importer, for_each
from .minimal_config import Pruning


def generate(
    importer: Importer,
    imported_resources: list[ImportedResource],
    records: Mapping[Address, Record],
    state: State | None = None,
) -> list[str]:
    """Declares whatever the user's spec does not. Gives what the user must know of the result."""
    written, schema_of = importer.written.nodes, importer.resolver.providers.schema

    def block_of(obj: ResourceObject) -> Block:
        return schema_of(obj.binding.instance.source).of_type(Family.RESOURCE, obj.binding.type).block

    known = {at: each for at, each in records.items() if at in written and each.metadata.mode == "managed"}
    known |= {imported.address: imported.record() for imported in imported_resources}
    readable = {at: (block_of(each.current), each.current) for at, each in known.items() if each.current}
    for _, obj in readable.values():
        importer.context.secrets.learn(obj.object.attributes, obj.secret)
    composer = Composer(readable, Unwritten(importer.context.secrets, state), written)
    subjects = {}
    for each in imported_resources:
        if each.current and each.address not in written:
            _refuse_unless_declarable(each)
            block = readable[each.address][0]
            subjects[each.address] = Subject(
                each.address,
                each.provider.address,
                block,
                each.current,
                each.dependencies,
                known[each.address].metadata.create_before_destroy,
                known[each.address].metadata.prevent_destroy,
            )

    importer.declare({})
    owned = owned_by_others(readable)
    notes = importer.with_providers(known, lambda run: _prune(run, subjects, composer, owned))
    families = {
        each.address: each.instance.address.declaration for each in imported_resources if each.instance
    }
    declarations = composer.declarations(list(subjects.values()), families)
    roots = {
        address_steps(address)[0]
        for address in (*importer.declaration.nodes, *declarations, *composer.variables)
    }
    for name, output in state.outputs.items() if state else ():
        address = format_address([name])
        if address in written:
            continue
        if name in roots:
            notes.append(f"The output {address} is left out: a declaration has its name.")
        elif declared := composer.output(name, output):
            declarations[address] = declared
        else:
            notes.append(f"The output {address} is left out: it is a secret that no resource plainly gives.")
    importer.declare(composer.variables | declarations)
    return [*notes, *composer.notes]


def _refuse_unless_declarable(imported: ImportedResource) -> None:
    if not is_nameable(imported.provider.address):
        raise Refused(
            f"generated CUE cannot refer to the provider at {imported.provider.address}",
            hint="Declare it under a label that needs no quotes.",
        )
    for label in {"$kind", "$from", "$settings"}.intersection(address_steps(imported.address)):
        raise Refused(
            f"{imported.address} cannot be declared: {label} means something else in a spec",
            hint="Nothing was imported. Give it another address, with --map if it is in a state.",
        )


async def _prune(
    run: Run, subjects: Mapping[Address, Subject], composer: Composer, owned: Mapping[Address, frozenset[str]]
) -> list[str]:
    unconfigured: dict[Address, None] = {}

    async def prune(address: Address) -> None:
        subject = subjects[address]
        try:
            provider = (
                None if subject.provider in run.waiting else await run.provider(subject.provider, address)
            )
        except ProviderError:
            provider = None
        if provider is None:
            unconfigured[subject.provider] = None
        fallback = provider or await run.unconfigured_provider(subject.held.binding.instance.source, address)
        with run.errors_at(address):
            pruning = Pruning(run, subject, fallback, owned.get(address, ()), configured=provider is not None)
            await pruning.settle(composer)

    await for_each(run, "Generating", subjects, prune)
    return [
        f"The provider {address} could not be configured, so its resources are validated but not planned."
        for address in unconfigured
    ]
