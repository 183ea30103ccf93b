"""`deed import`: record an object that exists already, and declare it if asked. Nothing real changes."""

from dataclasses import dataclass
from pathlib import Path

from ...domain.address import Address, address_steps, is_within, quote
from ...domain.config.nodes import Declaration, ProviderInstance
from ...domain.errors import InvalidCommand, NotFound, Refused, did_you_mean
from ...domain.plans.plan import PlanOptions
from ...domain.records.object_identity import Holders
from ...domain.records.record import Held
from ...domain.state.prior_state import Current
from ...domain.terraform.imported_resources import Arrival
from ...domain.terraform.providers import TerraformProvider
from ...domain.text_output import command_line
from ...domain.values.schema import Family
from ...engine import objects
from ...engine.run import Run
from ...spec.provider_imports import parse_source
from ..operations.approve import Approval
from ..operations.execute import carry_out
from ..operations.plan_result import PlanResult
from ..operations.prepare import Comparison, current_side
from ..operations.source import Target
from ..operations.state_edits import refuse_if_in_doubt
from ..options import TypedAddress
from ..project.provider_resolver import Toolbox
from ..project.session import Session
from ..project.working_spec import load_working_spec
from ..terraform.generated_spec import generate
from ..terraform.importer import ImportCommand, Intake, declared_resources
from ..terraform.spec_fit import fit


class Import(ImportCommand):
    address: TypedAddress
    id: str
    type: str | None = None  # `TYPE`, or `NAMESPACE/PROVIDER/TYPE`
    provider: TypedAddress | None = None
    force: bool = False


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
    toolbox, address = Toolbox(session), command.address
    snapshot, loaded = load_working_spec(session, command, toolbox)
    store = session.writing()
    current = store.current()
    refuse_if_in_doubt(store, current, {address})
    _refuse_unless_importable(loaded.declaration, current, address)
    target = Target(loaded.declaration, PlanOptions("import", imports=((address, command.id),)), snapshot)
    comparison = Comparison(session, store, current, toolbox, target, command, keep_answers=True)

    def review(result: PlanResult) -> None:
        for change in comparison.plan.changes:
            _refuse_if_held(command, current, change.prior)

    result = carry_out(comparison, "import", Approval(review))
    return ObjectImport(result.txn, result.revision, (address,))


def _refuse_unless_importable(declaration: Declaration, current: Current, address: Address) -> None:
    resources = declared_resources(declaration)
    if address not in resources:
        raise NotFound(
            f"no managed resource is declared at {address}",
            hint=did_you_mean(address, resources)
            or "Declare it first, or pass --type TYPE --generate FILE.cue.",
        )
    _refuse_if_recorded(current, address)


def _refuse_if_recorded(current: Current, address: Address) -> None:
    if address in current.records:
        raise Refused(
            f"{address} has a record already",
            hint=f"To import over it, `deed state rm {command_line(address)}` first.",
        )


def _refuse_if_held(command: Import, current: Current, found: Held | None) -> None:
    """Removing either of two records would delete the object under the other."""
    if found is None or command.force:
        return
    for holder in Holders(current.records.values()).of(found):
        move = command_line("deed", "state", "mv", holder, command.address)
        raise Refused(
            f"{command.address}: that object is recorded already, as {holder}",
            hint=f"Nothing was imported. Rename it with `{move}`. If it only looks the same, pass --force.",
        )


def _import_and_declare(session: Session, command: Import) -> ObjectImport:
    intake, address = Intake(session, command), command.address
    for other in intake.written.nodes:
        if is_within(other, address) or is_within(address, other):
            raise Refused(f"{other} is declared already", hint="Drop --generate, or name another address.")
    store = session.reading() and session.writing()
    current = current_side(store)
    _refuse_if_recorded(current, address)
    if store is not None:
        refuse_if_in_doubt(store, current, {address})
    intake.toolbox.allow_recorded(current.records.values())
    type_name, source = _type_and_source(intake, command)
    arrival = Arrival(address, type_name, _provider(intake, command, source))

    async def fetch(run: Run) -> None:
        via = arrival.provider.address
        if via in run.waiting:
            why = next(iter(run.warnings), "it waits for an apply")
            raise Refused(
                f"the configuration of {via} is not known: {why}",
                hint="Declare the provider with its settings, and apply what those read.",
            )
        with run.about(address):
            block = run.schema(arrival.provider.source, Family.RESOURCE, arrival.type).block
            provider, binding = await run.provider(via, address), run.binding(via, arrival.type)
            arrival.current = await objects.import_object(run, provider, binding, block, command.id)

    intake.declare({})
    intake.with_providers(current.records, fetch)
    _refuse_if_held(command, current, arrival.current)
    notes = generate(intake, [arrival], current.records)
    fitted = fit(intake.declaration, [arrival], {}, current, intake.context)
    txn, revision = intake.record(fitted, current)
    return ObjectImport(
        txn, revision, (address,), intake.file, (*notes, *fitted.remaining), intake.warnings()
    )


def _provider(intake: Intake, command: Import, source: str) -> ProviderInstance:
    declared = [at for at, each in intake.declared_providers.items() if each.source == source]
    if declared[1:] and not command.provider and intake.has_settings(source):
        raise Refused(
            f"{command.address} may belong to {' or '.join(declared)}",
            hint=f"Nothing was imported. Say which, as in --provider {command_line(declared[0])}.",
        )
    fresh = intake.free_address(TerraformProvider(source).labels[0])
    return intake.provider_at(command.provider or next(iter(declared), fresh), source)


def _type_and_source(intake: Intake, command: Import) -> tuple[str, str]:
    """An address such as `aws_vpc.main` names its own type."""
    named, _, type_name = (command.type or "").rpartition("/")
    wanted = (
        [type_name]
        if type_name
        else [step for step in address_steps(command.address) if isinstance(step, str)]
    )
    declared = [
        each.source for at, each in intake.declared_providers.items() if command.provider in (None, at)
    ]
    for source in () if named else dict.fromkeys(declared):
        offered = intake.toolbox.providers.schema(source).names(Family.RESOURCE)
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
