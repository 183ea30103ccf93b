"""`deed state import-tfstate`: records for all that a Terraform state holds. Nothing real changes."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ....domain.address import Address
from ....domain.errors import DeedError, ProviderError, Refused
from ....domain.records.record import Held
from ....domain.state.prior_state import Current
from ....domain.terraform.address_map import AddressMap
from ....domain.terraform.imported_resources import Arrival, arrivals_of
from ....domain.terraform.known_objects import Returning
from ....domain.terraform.state import State, StateInstance, StateObject
from ....domain.terraform.state_reader import read_state
from ....domain.terraform.state_text import BadState
from ....domain.values.schema import Family
from ....domain.values.schema_flags import stable_paths
from ....engine.run import Run
from ....store.store import Store
from ...operations.prepare import current_side
from ...operations.state_edits import refuse_if_in_doubt
from ...project.session import Session
from ...terraform.generated_spec import generate
from ...terraform.import_history import imported_states
from ...terraform.importer import ImportCommand, Intake, declared_resources, for_each
from ...terraform.spec_fit import fit
from ...terraform.state_files import as_stored, lineage_of, read_text
from ...terraform.state_providers import choose_providers, merged_providers, providers_given


class ImportState(ImportCommand):
    file: Path
    map: Path | None = None
    dry_run: bool = False
    force: bool = False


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
    store = session.reading(untouched=True) if command.dry_run else session.reading() and session.writing()
    current = current_side(store)
    returning = Returning(current.records, _related(store, current, state))
    homes = returning.homes(state.instances, as_stored)
    places = mapping.place((instance.address for instance in state.instances), homes)
    instances = {places[instance.address]: instance for instance in state.instances}
    occupied = {address: instances[address] for address in instances if address in current.records}
    _refuse_unless_forced(command, occupied)

    intake = Intake(session, command)
    intake.toolbox.allow_recorded(current.records.values())
    returned = {at: current.records[at] for at, each in occupied.items() if homes.get(each.address) == at}
    arrivals = arrivals_of(instances, choose_providers(intake, instances, mapping, returned))
    intake.with_providers({}, lambda run: _upgrade(run, intake, arrivals, instances))
    twins = {
        at: instances[each.address] for at, each in returning.twins(arrivals).items() if at not in instances
    }
    _refuse_unless_forced(command, twins)
    if store is not None:
        refuse_if_in_doubt(store, current, {*instances, *twins})

    kept = replace(current, records={at: each for at, each in current.records.items() if at not in twins})
    notes = generate(intake, arrivals, kept.records, state) if intake.file else []
    fitted = fit(intake.declaration, arrivals, state.outputs, kept, intake.context)
    txn = revision = None
    if arrivals and not command.dry_run:
        txn, revision = intake.record(fitted, current, twins, state)
    declared = set(declared_resources(intake.declaration))
    return StateImport(
        txn,
        revision,
        {str(instance.address): address for address, instance in instances.items()},
        {each.short: tuple(at) for each, at in providers_given(arrivals).items()},
        tuple(sorted({*occupied, *twins})),
        tuple(sorted(instances.keys() - declared)),
        tuple(sorted(declared - instances.keys() - kept.records.keys())),
        dict.fromkeys(state.only_read, "it is only read, and owns no object")
        | {
            str(each.address): "it is built into Terraform, and only kept for an export"
            for each in state.built_in
        },
        intake.file if txn else None,
        (*notes, *fitted.remaining),
        (*intake.warnings(), *merged_providers(intake, arrivals)),
        command.dry_run,
    )


def _text_of(file: Path) -> str:
    return read_text(Path(os.path.expanduser(file)), str(file))


def _map_of(session: Session, command: ImportState) -> AddressMap:
    text = _text_of(command.map) if command.map else ""
    if command.map and not text.strip():
        raise DeedError(f"{command.map} is empty", hint="Nothing was imported. Fill it in, or drop --map.")
    return AddressMap(text, str(command.map))


def _related(store: Store | None, current: Current, state: State) -> set[Address]:
    """The records that this state, or an earlier one of its lineage, was exported from or imported as."""
    if store is None or not state.lineage:
        return set()
    if state.lineage == lineage_of(current.position.estate):
        return set(current.records)
    earlier = imported_states(store, current.records.values(), store.present.last_revision())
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
    run: Run, intake: Intake, arrivals: list[Arrival], instances: Mapping[Address, StateInstance]
) -> None:
    """Has each provider read its objects into today's schema, which also proves that they fit it."""
    by_address = {each.address: each for each in arrivals}
    for instance in instances.values():
        for stored in instance.objects:
            run.context.secrets.learn(stored.object.attributes, stored.secret)

    async def held(arrival: Arrival, stored: StateObject) -> Held:
        source, via = arrival.provider.source, arrival.provider.address
        is_known = via in run.nodes and via not in run.waiting
        binding = (
            run.binding(via, arrival.type)
            if is_known
            else intake.unconfigured(arrival.provider, arrival.type)
        )
        schema = run.schema(source, Family.RESOURCE, arrival.type)
        if stored.object.schema_version > schema.version:
            raise ProviderError(
                f"a newer {source} wrote it, with schema version {stored.object.schema_version};"
                f" v{binding.version} knows only version {schema.version}",
                hint="Allow that release in `$version`, and run `deed init --upgrade`.",
            )
        provider = await run.unconfigured_provider(source, arrival.address)
        found = (await provider.upgrade(arrival.type, stored.object)).object
        assert found is not None
        return run.hold(
            binding, schema.block, found, configured_secret=stable_paths(schema.block, stored.secret)
        )

    async def take(address: Address) -> None:
        arrival, instance = by_address[address], instances[address]
        try:
            arrival.current = instance.current and await held(arrival, instance.current)
            arrival.deposed = {key: await held(arrival, each) for key, each in instance.deposed.items()}
        except DeedError as error:
            clean = run.scrubbed(error)
            raise BadState(
                f"{instance.address}: {clean.what}", hint=clean.hint or "Check the provider's version."
            ) from None

    await for_each(run, "Reading the state", instances, take)
