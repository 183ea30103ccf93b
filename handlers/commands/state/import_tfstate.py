"""`deed state import-tfstate`: records for all that a Terraform state holds. Nothing real changes."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from ....domain.address import Address
from ....domain.errors import DeedError, ProviderError, Refused, some_of
from ....domain.records.record import Record, ResourceObject
from ....domain.state.prior_state import PriorState
from ....domain.terraform.address_map import AddressMap
from ....domain.terraform.imported_resources import ImportedResource, imported_resources_of
from ....domain.terraform.known_objects import KnownObjects
from ....domain.terraform.state import State, StateInstance, StateObject
from ....domain.terraform.state_reader import read_state
from ....domain.terraform.state_text import BadState
from ....domain.values.schema import Family
from ....domain.values.schema_flags import stable_paths
from ....engine.run import Run
from ....store.store import Store
from ...operations.prepare import prior_state_of
from ...operations.state_edits import refuse_if_in_doubt
from ...options import Flag
from ...project.session import Session
from ...terraform.generated_spec import generate
from ...terraform.import_history import imported_states
from ...terraform.importer import ImportCommand, Importer, for_each
from ...terraform.spec_fit import fit
from ...terraform.state_files import as_stored, lineage_of, read_text
from ...terraform.state_providers import choose_providers, merged_providers, providers_given


class ImportState(ImportCommand):
    file: Path
    map: Annotated[Path | None, Flag("Lines of `TERRAFORM_ADDRESS -> ADDR`, or JSON.", "FILE")] = None
    dry_run: Annotated[bool, Flag("Write nothing; list what is left over.")] = False
    force: Annotated[bool, Flag("Replace records that exist already.")] = False


@dataclass(frozen=True, slots=True)
class StateImport:
    txn: str | None  # None if nothing was written
    revision: str | None
    addresses: dict[str, Address]  # by Terraform's address
    providers: dict[str, tuple[Address, ...]]  # by configuration, as a map names it
    replaced: tuple[Address, ...]  # the records that `force` let it replace
    undeclared: tuple[Address, ...]  # in the state, and not in the spec
    unrecorded: tuple[Address, ...]  # in the spec, and with no record
    left_out: dict[str, str]  # in the state, and given no record, with the reason
    generated: Path | None
    remaining: tuple[str, ...]  # all that keeps the next plan from being empty, or the spec from being whole
    warnings: tuple[str, ...]
    dry_run: bool


def import_tfstate(session: Session, command: ImportState) -> StateImport:
    state = read_state(_text_of(command.file), str(command.file))
    mapping = _map_of(session, command)
    store = (
        session.open_for_reading(untouched=True)
        if command.dry_run
        else session.open_for_reading() and session.open_for_writing()
    )
    prior_state, importer = prior_state_of(store), Importer(session, command)
    if importer.snapshot.terraform:
        state = state.with_built_in_managed()
    returning = KnownObjects(prior_state.records, _related(store, prior_state, state))
    homes = returning.homes(state.instances, as_stored)
    places = mapping.place((instance.address for instance in state.instances), homes)
    instances = {places[instance.address]: instance for instance in state.instances}
    occupied = {address: instances[address] for address in instances if address in prior_state.records}
    _refuse_unless_forced(command, occupied)

    importer.resolver.allow_recorded(prior_state.records.values())
    returned = {at: prior_state.records[at] for at, each in occupied.items() if homes.get(each.address) == at}
    imported_resources = imported_resources_of(
        instances, choose_providers(importer, instances, mapping, returned)
    )
    importer.with_providers({}, lambda run: _upgrade(run, importer, imported_resources, instances))
    twins = {
        at: instances[each.address]
        for at, each in returning.twins(imported_resources).items()
        if at not in instances
    }
    _refuse_unless_forced(command, twins)
    if store is not None:
        refuse_if_in_doubt(store, prior_state, {*instances, *twins})

    kept = replace(
        prior_state, records={at: each for at, each in prior_state.records.items() if at not in twins}
    )
    notes = generate(importer, imported_resources, kept.records, state) if importer.file else []
    fitted = fit(
        importer.declaration,
        imported_resources,
        state.outputs,
        kept,
        importer.context,
        is_their_spec=importer.snapshot.language == "hcl",
    )
    txn = revision = None
    if imported_resources and not command.dry_run:
        txn, revision = importer.record(fitted, prior_state, twins, state)
    declared = fitted.declared
    return StateImport(
        txn,
        revision,
        {str(instance.address): address for address, instance in instances.items()},
        {each.short: tuple(at) for each, at in providers_given(imported_resources).items()},
        tuple(sorted({*occupied, *twins})),
        tuple(sorted(instances.keys() - declared)),
        tuple(sorted(declared - instances.keys() - kept.records.keys())),
        dict.fromkeys(() if fitted.explained else state.only_read, "it is only read, and owns no object")
        | {
            str(each.address): "it is built into Terraform, and only kept for an export"
            for each in state.built_in
        },
        importer.file if txn else None,
        (*notes, *fitted.remaining),
        (
            *filter(None, [importer.unloaded]),
            *importer.warnings(),
            *merged_providers(importer, imported_resources),
            *_protected(fitted.records, instances),
        ),
        command.dry_run,
    )


def _protected(records: list[Record], instances: Mapping[Address, StateInstance]) -> Iterator[str]:
    kept = [each for each in records if each.address in instances and instances[each.address].skip_destroy]
    if names := [each.address for each in kept if each.metadata.prevent_destroy]:
        yield (
            f"The state has `destroy = false` for {some_of(names, 10)}, which becomes prevent_destroy."
            " To let go of one and keep its object, run `deed state rm`."
        )
    if names := [each.address for each in kept if not each.metadata.prevent_destroy]:
        yield f"The spec lets deed delete {some_of(names, 10)}, for which the state has `destroy = false`."


def _text_of(file: Path) -> str:
    return read_text(Path(os.path.expanduser(file)), str(file))


def _map_of(session: Session, command: ImportState) -> AddressMap:
    text = _text_of(command.map) if command.map else ""
    if command.map and not text.strip():
        raise DeedError(f"{command.map} is empty", hint="Nothing was imported. Fill it in, or drop --map.")
    return AddressMap(text, str(command.map))


def _related(store: Store | None, prior_state: PriorState, state: State) -> set[Address]:
    """The records that this state, or an earlier one of its lineage, was exported from or imported as."""
    if store is None or not state.lineage:
        return set()
    if state.lineage == lineage_of(prior_state.position.estate):
        return set(prior_state.records)
    earlier = imported_states(store, prior_state.records.values(), store.state.last_revision())
    return {address for each in earlier if each.lineage == state.lineage for address in each.addresses}


def _refuse_unless_forced(command: ImportState, clashes: Mapping[Address, StateInstance]) -> None:
    if clashes and not command.force:
        first = min(clashes)
        more = f", and so do {len(clashes) - 1} more" if len(clashes) > 1 else ""
        raise Refused(
            f"{clashes[first].address} has a record already, at {first}{more}",
            hint="Nothing was imported. Pass --force to replace those records with what the state holds."
            " Other objects need other addresses, and maybe other providers: give them with --map.",
        )


async def _upgrade(
    run: Run,
    importer: Importer,
    imported_resources: list[ImportedResource],
    instances: Mapping[Address, StateInstance],
) -> None:
    """Has each provider read its objects into today's schema, which also proves that they fit it."""
    by_address = {each.address: each for each in imported_resources}
    for instance in instances.values():
        for stored in instance.objects:
            run.context.secrets.learn(stored.object.attributes, stored.secret)

    async def held(imported: ImportedResource, stored: StateObject) -> ResourceObject:
        source, via = imported.provider.source, imported.provider.address
        is_known = via in run.nodes and via not in run.waiting
        binding = (
            run.binding(via, imported.type)
            if is_known
            else importer.unconfigured(imported.provider, imported.type)
        )
        schema = run.schema(source, Family.RESOURCE, imported.type)
        if stored.object.schema_version > schema.version:
            raise ProviderError(
                f"a newer {source} wrote it, with schema version {stored.object.schema_version};"
                f" v{binding.version} knows only version {schema.version}",
                hint="Allow that release in `$version`, and run `deed init --upgrade`.",
            )
        provider = await run.unconfigured_provider(source, imported.address)
        found = (await provider.upgrade(imported.type, stored.object)).object
        assert found is not None
        return run.resource_object(
            binding, schema.block, found, configured_secret=stable_paths(schema.block, stored.secret)
        )

    async def take(address: Address) -> None:
        imported, instance = by_address[address], instances[address]
        try:
            imported.current = instance.current and await held(imported, instance.current)
            imported.deposed = {key: await held(imported, each) for key, each in instance.deposed.items()}
        except DeedError as error:
            clean = run.scrubbed(error)
            raise BadState(
                f"{instance.address}: {clean.what}", hint=clean.hint or "Check the provider's version."
            ) from None

    await for_each(run, "Reading the state", instances, take)
