"""`deed import`: record an object that exists already, and declare it if asked. Nothing real changes."""

from dataclasses import dataclass
from pathlib import Path

from ..domain.address import Address, address_steps, is_within, quote
from ..domain.current import Current
from ..domain.errors import InvalidCommand, NotFound, Refused, did_you_mean
from ..domain.nodes import Declaration, NodeKind, ProviderInstance
from ..domain.plans import PlanOptions
from ..domain.schema import Family
from ..engine import objects
from ..engine.run import Run
from ..spec.provider_imports import parse_source
from .approval import Approval
from .carrying_out import carry_out
from .command import TypedAddress
from .comparison import Comparison, current_side
from .edit_state import refuse_if_in_doubt
from .generating import generate
from .session import Session
from .taking_in import Arrival, Intake, TakingIn
from .target import Target, load_working_spec
from .toolbox import Toolbox


class Import(TakingIn):
    address: TypedAddress
    id: str
    type: str | None = None  # `TYPE`, or `NAMESPACE/PROVIDER/TYPE`


@dataclass(frozen=True, slots=True)
class ObjectImport:
    txn: str
    revision: str | None
    addresses: tuple[Address, ...]
    generated: Path | None = None
    remaining: tuple[str, ...] = ()


def import_object(session: Session, command: Import) -> ObjectImport:
    if command.generate:
        return _import_and_declare(session, command)
    if command.type:
        raise InvalidCommand("--type is only for --generate", hint="A declaration says its own type.")
    toolbox, address = Toolbox(session), command.address
    snapshot, loaded = load_working_spec(session, command, toolbox)
    store = session.writing()
    current = store.current()
    refuse_if_in_doubt(store, current, {address})
    _refuse_unless_importable(loaded.declaration, current, address)
    target = Target(loaded.declaration, PlanOptions("import", imports=((address, command.id),)), snapshot)
    comparison = Comparison(session, store, current, toolbox, target, command, keep_answers=True)
    result = carry_out(comparison, "import", Approval())
    return ObjectImport(result.txn, result.revision, (address,))


def _refuse_unless_importable(declaration: Declaration, current: Current, address: Address) -> None:
    resources = [at for at, node in declaration.nodes.items() if node.kind is NodeKind.RESOURCE]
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
            f"{address} has a record already", hint=f"To import over it, `deed state rm {address}` first."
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
    arrival = Arrival(address, *_type_and_provider(intake, command))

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
    notes = generate(intake, [arrival], {}, current.records)
    fitted = intake.fit([arrival], {}, current)
    txn, revision = intake.record(fitted, current)
    return ObjectImport(txn, revision, (address,), intake.file, (*notes, *fitted.remaining))


def _type_and_provider(intake: Intake, command: Import) -> tuple[str, ProviderInstance]:
    """An address such as `aws_vpc.main` names its own type."""
    named, _, type_name = (command.type or "").rpartition("/")
    wanted = (
        [type_name]
        if type_name
        else [step for step in address_steps(command.address) if isinstance(step, str)]
    )
    declared = [node.provider.source for node in intake.written.nodes.values() if node.provider]
    for source in () if named else dict.fromkeys(declared):
        offered = intake.toolbox.providers.schema(source).names(Family.RESOURCE)
        for name in (name for name in wanted if name in offered):
            return name, intake.provider_for(source, None)
    type_name = type_name or next((name for name in wanted[:-1] if "_" in name), "")
    if not type_name:
        raise InvalidCommand(f"the type of {command.address} is not known", hint="Give it with --type.")
    source = parse_source(named or f"hashicorp/{type_name.partition('_')[0]}")
    if source is None:
        raise InvalidCommand(
            f"{quote(command.type or type_name)} is not a type",
            hint="Write TYPE, or NAMESPACE/PROVIDER/TYPE.",
        )
    return type_name, intake.provider_for(source, None)
