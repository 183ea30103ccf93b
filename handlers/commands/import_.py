"""`deed import`: record an object that exists already, and declare it if asked. Nothing real changes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...domain.address import Address, address_steps, is_within, quote
from ...domain.config.nodes import Declaration, ProviderInstance
from ...domain.errors import InvalidCommand, NotFound, Refused, did_you_mean
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.records.object_identity import ObjectOwners
from ...domain.records.record import ResourceObject, recorded_results
from ...domain.state.prior_state import PriorState
from ...domain.terraform.imported_resources import ImportedResource
from ...domain.terraform.providers import TerraformProvider
from ...domain.text_output import command_line
from ...domain.values.schema import Family
from ...engine import objects
from ...engine.run import Run
from ...spec.provider_imports import parse_source
from ..operations.operation import Approval, Operation
from ..operations.prepare import prior_state_of
from ..operations.rounds import apply_in_rounds
from ..operations.state_edits import refuse_if_in_doubt
from ..operations.working_tree import load_tree
from ..options import Flag, TypedAddress
from ..project.session import Session
from ..terraform.generated_spec import generate
from ..terraform.importer import ImportCommand, Importer, declared_resources
from ..terraform.spec_fit import fit


class Import(ImportCommand):
    address: TypedAddress
    id: str
    type: Annotated[str | None, Flag("Its type, for --generate.", "TYPE")] = (
        None  # or NAMESPACE/PROVIDER/TYPE
    )
    provider: Annotated[TypedAddress | None, Flag("Its provider, for --generate.", "ADDR")] = None
    force: Annotated[bool, Flag("Import it though a record seems to hold it.")] = False


@dataclass(frozen=True, slots=True)
class ObjectImport:
    txn: str
    revision: str | None
    addresses: tuple[Address, ...]
    generated: Path | None = None
    remaining: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def import_object(session: Session, command: Import) -> ObjectImport:
    if command.generate:
        return _import_and_declare(session, command)
    if command.type or command.provider:
        flag = "type" if command.type else "provider"
        raise InvalidCommand(f"--{flag} is only for --generate", hint=f"A declaration says its own {flag}.")
    address = command.address

    def check(plan: Plan, prior_state: PriorState) -> None:
        _refuse_if_recorded(prior_state, address)
        for change in plan.changes:
            _refuse_if_held(command, prior_state, change.prior)

    operation = Operation.start(session, "import", command, Approval(check=check))
    tree, store = load_tree(operation, command), session.open_for_writing()
    prior_state = store.prior_state()
    refuse_if_in_doubt(store, prior_state, {address})
    _refuse_unless_importable(tree.declaration, prior_state, address)
    _, result = apply_in_rounds(operation, tree, PlanOptions("import", imports=((address, command.id),)))
    return ObjectImport(result.txn, result.revision, (address,))


def _refuse_unless_importable(declaration: Declaration, prior_state: PriorState, address: Address) -> None:
    if declaration.may_yet_declare(address):
        declaration = declaration.decided_by(recorded_results(prior_state.records))
    if address not in declaration.nodes and declaration.may_yet_declare(address):
        written = "an `import` block" if declaration.language == "hcl" else "`$import`"
        raise NotFound(
            f"whether {address} is declared hangs on a result that has no record yet",
            hint=f"Apply what it reads first, or import it with {written} in the spec.",
        )
    resources = declared_resources(declaration)
    if address not in resources:
        raise NotFound(
            f"no managed resource is declared at {address}",
            hint=did_you_mean(address, resources)
            or "Declare it first, or pass --type TYPE --generate FILE.cue.",
        )
    _refuse_if_recorded(prior_state, address)


def _refuse_if_recorded(prior_state: PriorState, address: Address) -> None:
    if address in prior_state.records:
        raise Refused(
            f"{address} has a record already",
            hint=f"To import over it, `deed state rm {command_line(address)}` first.",
        )


def _refuse_if_held(command: Import, prior_state: PriorState, found: ResourceObject | None) -> None:
    """Removing either of two records would delete the object under the other."""
    if found is None or command.force:
        return
    for holder in ObjectOwners(prior_state.records.values()).of(found):
        move = command_line("deed", "state", "mv", holder, command.address)
        raise Refused(
            f"{command.address}: that object is recorded already, as {holder}",
            hint=f"Nothing was imported. Rename it with `{move}`. If it only looks the same, pass --force.",
        )


def _import_and_declare(session: Session, command: Import) -> ObjectImport:
    importer, address = Importer(session, command), command.address
    for other in importer.written.nodes:
        if is_within(other, address) or is_within(address, other):
            raise Refused(f"{other} is declared already", hint="Drop --generate, or name another address.")
    store = session.open_for_reading() and session.open_for_writing()
    prior_state = prior_state_of(store)
    _refuse_if_recorded(prior_state, address)
    if store is not None:
        refuse_if_in_doubt(store, prior_state, {address})
    importer.resolver.allow_recorded(prior_state.records.values())
    type_name, source = _type_and_source(importer, command)
    imported = ImportedResource(address, type_name, _provider(importer, command, source))

    async def fetch(run: Run) -> None:
        via = imported.provider.address
        if via in run.waiting:
            why = next(iter(run.warnings), "it waits for an apply")
            raise Refused(
                f"the configuration of {via} is not known: {why}",
                hint="Declare the provider with its settings, and apply what those read.",
            )
        with run.errors_at(address):
            block = run.schema(imported.provider.source, Family.RESOURCE, imported.type).block
            provider, binding = await run.provider(via, address), run.binding(via, imported.type)
            imported.current = await objects.import_object(run, provider, binding, block, command.id)

    importer.declare({})
    importer.with_providers(prior_state.records, fetch)
    _refuse_if_held(command, prior_state, imported.current)
    notes = generate(importer, [imported], prior_state.records)
    fitted = fit(importer.declaration, [imported], {}, prior_state, importer.context)
    txn, revision = importer.record(fitted, prior_state)
    return ObjectImport(
        txn, revision, (address,), importer.file, (*notes, *fitted.remaining), importer.warnings()
    )


def _provider(importer: Importer, command: Import, source: str) -> ProviderInstance:
    declared = [at for at, each in importer.declared_providers.items() if each.source == source]
    if declared[1:] and not command.provider and importer.has_settings(source):
        raise Refused(
            f"{command.address} may belong to {' or '.join(declared)}",
            hint=f"Nothing was imported. Say which, as in --provider {command_line(declared[0])}.",
        )
    fresh = importer.free_address(TerraformProvider(source).labels[0])
    return importer.provider_at(command.provider or next(iter(declared), fresh), source)


def _type_and_source(importer: Importer, command: Import) -> tuple[str, str]:
    """An address such as `aws_vpc.main` names its own type."""
    named, _, type_name = (command.type or "").rpartition("/")
    wanted = (
        [type_name]
        if type_name
        else [step for step in address_steps(command.address) if isinstance(step, str)]
    )
    declared = [
        each.source for at, each in importer.declared_providers.items() if command.provider in (None, at)
    ]
    for source in () if named else dict.fromkeys(declared):
        offered = importer.resolver.providers.schema(source).names(Family.RESOURCE)
        for name in (name for name in wanted if name in offered):
            return name, source
    type_name = type_name or next((name for name in wanted[:-1] if "_" in name), "")
    if not type_name:
        raise InvalidCommand(f"the type of {command.address} is not known", hint="Give it with --type.")
    source = parse_source(named or f"hashicorp/{type_name.partition('_')[0]}")
    if source is None:
        raise InvalidCommand(
            f"{quote(command.type or type_name)} is not a type",
            hint="Write TYPE, or NAMESPACE/PROVIDER/TYPE.",
        )
    return type_name, source
