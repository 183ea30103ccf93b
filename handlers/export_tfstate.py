"""`deed state export-tfstate`: the records, as a state that OpenTofu and Terraform take over."""

import json
import uuid
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from ..domain.address import Address, address_steps
from ..domain.errors import Refused
from ..domain.records import Held, Record
from ..domain.schema import Block, Family, TypeSchema
from ..domain.terraform.addresses import TerraformAddress, as_name, exported_addresses
from ..domain.terraform.state import State, StateInstance, StateObject, StateOutput
from ..domain.terraform.state_writer import state_document
from ..domain.values import Attributes, untyped
from ..providers.plugin.state_json import state_json
from ..store.files import write_durably
from ..store.store import Store
from .command import Command
from .documents import to_json
from .moments import revision_of
from .session import Session
from .toolbox import Toolbox


class ExportState(Command):
    file: Path
    at: str | None = None
    force: bool = False


@dataclass(frozen=True, slots=True)
class StateExport:
    file: Path
    revision: str
    addresses: dict[Address, str]  # Terraform's, by deed's
    warnings: tuple[str, ...]


def export_tfstate(session: Session, command: ExportState) -> StateExport:
    store, path = session.history(), session.root / command.file.expanduser()
    revision = store.present.last_revision() if command.at is None else revision_of(store, command.at)
    records = store.records(store.past.versions_at(revision))
    records = {address: record for address, record in records.items() if record.facts.mode == "managed"}
    places = exported_addresses(
        {address: record.facts.type for address, record in records.items()},
        {at: each.facts.terraform_address for at, each in records.items() if each.facts.terraform_address},
    )
    toolbox = Toolbox(session)
    toolbox.allow_recorded(records.values())

    def schema_of(instance: StateInstance) -> TypeSchema:
        schema, name = toolbox.providers.schema(instance.source), instance.address.type
        is_offered = name in schema.names(Family.RESOURCE)
        return schema.of_type(Family.RESOURCE, name) if is_offered else TypeSchema(Block(), -1)

    def stored_form(instance: StateInstance, stored: StateObject) -> Attributes:
        return json.loads(state_json(stored.object.attributes), parse_float=Decimal)

    state = State([_instance(record, places) for record in records.values()], _outputs(store, revision))
    lineage, serial = _succession(path, store, revision, force=command.force)
    document = state_document(state, lineage, serial, lambda each: schema_of(each).block, stored_form)
    if not path.parent.is_dir():
        raise Refused(f"{command.file}: its directory does not exist", hint="Make it first.")
    if path.exists():
        _keep_backup(path)
    write_durably(path, f"{to_json(document)}\n".encode(), mode=0o600)
    doubts = () if command.at else store.present.intents()
    warnings = (
        f"{command.file} holds every secret in clear. Only you can read it; keep it out of git.",
        *(
            f"{each.event.address} is being changed or is in doubt, so the state may not match it."
            for each in doubts
        ),
    )
    return StateExport(path, f"r{revision}", {at: str(places[at]) for at in sorted(places)}, warnings)


def _instance(record: Record, places: dict[Address, TerraformAddress]) -> StateInstance:
    def stored(held: Held) -> StateObject:
        return StateObject(held.object, held.secret)

    facts, place = record.facts, places[record.address]
    name, _, struct = facts.provider_key.partition(".")
    alias = as_name(struct).removeprefix(name).lstrip("_") if struct else ""
    dependencies = {places[address].declaration for address in facts.dependencies if address in places}
    return StateInstance(
        place,
        facts.provider,
        as_name(alias) if alias not in ("", "default") else None,
        record.current and stored(record.current),
        {key: stored(held) for key, held in record.deposed.items()},
        facts.tainted,
        facts.create_before_destroy,
        tuple(sorted(dependencies - {place.declaration})),
    )


def _outputs(store: Store, revision: int) -> dict[str, StateOutput]:
    outputs = {}
    for row in store.past.outputs_at(revision):
        if row.sealed:
            kept, steps = store.open(row.sealed), address_steps(row.name)
            name = as_name(row.name) if steps[1:] else str(steps[0])
            outputs[name] = StateOutput(
                untyped(kept["value"]), kept.get("terraform_type"), bool(kept["secret"])
            )
    return outputs


def _succession(path: Path, store: Store, revision: int, *, force: bool) -> tuple[str, int]:
    """A state that takes another's place continues its lineage, so that a backend accepts it."""
    own = str(uuid.uuid5(uuid.NAMESPACE_OID, store.position().estate)), revision
    if not path.exists():
        return own
    try:
        before = json.loads(path.read_bytes())
        return str(before["lineage"]), int(before["serial"]) + 1
    except (ValueError, KeyError, TypeError):
        if force:
            return own
    raise Refused(f"{path.name} exists, and is not a state file", hint="Name another, or pass --force.")


def _keep_backup(path: Path) -> None:
    number = 1
    while (backup := path.with_name(f"{path.name}.{number}.backup")).exists():
        number += 1
    write_durably(backup, path.read_bytes(), mode=0o600, replace=False)
