"""`deed state export-tfstate`: the records, as a state that OpenTofu and Terraform take over."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from ....domain.address import Address, address_steps, format_address
from ....domain.config.terraform_inputs import Language
from ....domain.errors import KeyUnavailable, Refused, some_of
from ....domain.records.record import Record, ResourceObject
from ....domain.terraform.addresses import TerraformAddress, as_name, exported_addresses
from ....domain.terraform.providers import TerraformProvider, exported_providers
from ....domain.terraform.state import State, StateInstance, StateObject, StateOutput
from ....domain.terraform.state_reader import read_state
from ....domain.terraform.state_writer import state_document
from ....domain.values.schema import Block, Family
from ....domain.values.value import untyped
from ....store.blobs import Blobs
from ....store.files import real_path, write_durably
from ....store.store import Store
from ...documents import to_json
from ...options import At, Command, Flag
from ...project.provider_resolver import ProviderResolver
from ...project.session import Session
from ...queries.revisions import AsOf, as_of
from ...terraform.import_history import ImportedState, imported_states
from ...terraform.state_backup import dropped, keep_backup, state_at
from ...terraform.state_files import as_stored, lineage_of

_MOST_NAMED = 20


class ExportState(Command, At):
    file: Path
    force: Annotated[bool, Flag("Replace a state though it has objects that deed lacks.")] = False


@dataclass(frozen=True, slots=True)
class StateExport:
    file: Path
    revision: str
    addresses: dict[Address, str]  # Terraform's, by deed's
    backup: Path | None  # of the state that was there
    warnings: tuple[str, ...]


def export_tfstate(session: Session, command: ExportState) -> StateExport:
    store, name = session.open_existing(), str(command.file)
    path = real_path(Path(os.path.expanduser(command.file)))  # a link stays one
    if not path.parent.is_dir():
        raise Refused(f"{name}: its directory does not exist", hint="Make it first.")
    before = state_at(path, name)
    then = as_of(store, f"r{store.state.last_revision()}" if command.at is None else command.at)
    for note in then.notes:
        session.note(note)
    revision, records = then.revision, store.records(then.versions())
    records = {address: record for address, record in records.items() if record.metadata.mode == "managed"}
    metadata = {address: record.metadata for address, record in records.items()}
    if _language_at(store, revision) == "hcl":  # its files may have moved a resource since it was imported
        metadata = {at: each.model_copy(update={"terraform_address": None}) for at, each in metadata.items()}
    places = exported_addresses(metadata)
    providers = exported_providers(records.values())
    earlier = list(imported_states(store, records.values(), revision))
    origins = {address: each for each in earlier for address in each.addresses}
    instances = [_instance(each, places, providers[at], origins.get(at)) for at, each in records.items()]
    state = State(
        instances, _outputs(store, then), lineage=lineage_of(store.position().estate), serial=revision
    )
    if before and before.lineage:  # so that a backend accepts it
        state = replace(state, lineage=before.lineage, serial=before.serial + 1)
    warnings = [f"{name} holds every secret in clear. Only you can read it; keep it out of git."]
    warnings += _hand_back(state, earlier)
    text = _text(session, state, records.values())
    if before:
        warnings += _losses(command, before, read_state(text, name), store, revision)
    warnings += [
        f"{each.event.address} is being changed or is in doubt, so the state may not match it."
        for each in (() if command.at else store.state.intents())
    ]

    backup = before and keep_backup(path)
    write_durably(path, text.encode(), mode=0o600)
    addresses = {address: str(places[address]) for address in sorted(places)}
    return StateExport(path, f"r{revision}", addresses, backup, tuple(warnings))


def _language_at(store: Store, revision: int) -> Language:
    with suppress(KeyUnavailable):
        if digest := store.history.last_snapshot(revision):
            return Blobs(store).snapshot(digest, with_files=False).language
    return "cue"


def _text(session: Session, state: State, records: Iterable[Record]) -> str:
    resolver = ProviderResolver(session)
    resolver.allow_recorded(records)

    def block_for(instance: StateInstance) -> Block:
        schema, name = resolver.providers.schema(instance.provider.source), instance.address.type
        return (
            schema.of_type(Family.RESOURCE, name).block if name in schema.names(Family.RESOURCE) else Block()
        )

    return f"{to_json(state_document(state, block_for, as_stored))}\n"


def _hand_back(state: State, earlier: Iterable[ImportedState]) -> Iterator[str]:
    """Adds what each import could not record, and says so."""
    taken = set()
    for imported in earlier:
        if imported.lineage is None:
            yield (
                f"The key of the import in r{imported.revision} was erased, so any terraform_data or output"
                " that it left out is missing."
            )
        names = []
        for resource in imported.built_in:
            address = ".".join(filter(None, (resource.get(part) for part in ("module", "type", "name"))))
            if address in taken:
                yield f"{address} of r{imported.revision} is left out: a later import has one of that name."
                continue
            taken.add(address)
            names.append(address)
            state.built_in_as_written.append(resource)
        for name in (name for name in imported.outputs if name not in state.outputs):
            names.append(f"the output {format_address([name])}")
            state.outputs[name] = imported.outputs[name]
        if names:
            yield f"Not managed by deed, and written as imported in r{imported.revision}: {_listed(names)}."


def _losses(command: ExportState, before: State, after: State, store: Store, revision: int) -> Iterator[str]:
    if lost := dropped(before, after, store, revision):
        if not command.force:
            raise Refused(
                f"{command.file} holds objects that this export would drop: {_listed(lost)}",
                hint="Nothing was written. Name another file, import that state first, or pass --force.",
            )
        yield f"These objects are dropped from {command.file}, and may still exist: {_listed(lost)}."
    if lost := [format_address([name]) for name in before.outputs if name not in after.outputs]:
        yield f"These outputs are dropped from {command.file}: {_listed(lost)}."


def _listed(names: list[str]) -> str:
    return some_of(names, _MOST_NAMED)


def _instance(
    record: Record,
    places: dict[Address, TerraformAddress],
    provider: TerraformProvider,
    origin: ImportedState | None,
) -> StateInstance:
    def stored(obj: ResourceObject) -> StateObject:
        return StateObject(obj.object, obj.secret)

    metadata, place = record.metadata, places[record.address]
    dependencies = {places[address].declaration for address in metadata.dependencies if address in places}
    # Where the import's key was erased, it is safer to keep an object than to let it be deleted.
    came_protected = origin is not None and (
        origin.lineage is None or metadata.terraform_address in origin.skip_destroy
    )
    return StateInstance(
        place,
        provider,
        record.current and stored(record.current),
        {key: stored(obj) for key, obj in record.deposed.items()},
        metadata.tainted,
        metadata.create_before_destroy,
        metadata.prevent_destroy and came_protected,
        tuple(sorted(dependencies - {place.declaration})),
    )


def _outputs(store: Store, then: AsOf) -> dict[str, StateOutput]:
    outputs = {}
    for row in then.outputs():
        if row.sealed:
            kept, steps = store.open(row.sealed), address_steps(row.name)
            name = as_name(row.name) if steps[1:] else str(steps[0])
            outputs[name] = StateOutput(untyped(kept.value), kept.terraform_type, bool(kept.secret))
    return outputs
