"""`deed state import-tfstate`: records for all that a Terraform state holds. Nothing real changes."""

import codecs
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..domain.address import Address, format_address
from ..domain.current import Current
from ..domain.errors import DeedError, ProviderError, Refused
from ..domain.flags import stable_paths
from ..domain.nodes import NodeKind
from ..domain.progress import Progress
from ..domain.records import Held
from ..domain.schema import Family
from ..domain.terraform.address_map import place
from ..domain.terraform.addresses import Modules
from ..domain.terraform.state import StateInstance, StateObject
from ..domain.terraform.state_reader import BadState, read_state
from ..engine.run import Run
from ..engine.walk import walk
from .comparison import current_side
from .edit_state import refuse_if_in_doubt
from .generating import generate
from .session import Session
from .taking_in import Arrival, Intake, TakingIn, declared_resources

_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",  # what PowerShell's `>` writes
    codecs.BOM_UTF16_BE: "utf-16",
}


class ImportState(TakingIn):
    file: Path
    map: Path | None = None
    dry_run: bool = False
    force: bool = False


@dataclass(frozen=True, slots=True)
class StateImport:
    txn: str | None  # None if nothing was written
    revision: str | None
    addresses: dict[str, Address]  # by Terraform's address
    undeclared: tuple[Address, ...]  # in the state, and not in the spec
    unrecorded: tuple[Address, ...]  # in the spec, and with no record
    left_out: dict[str, str]  # in the state, and given no record, with the reason
    generated: Path | None
    remaining: tuple[str, ...]  # all that keeps the next plan from being empty, or the spec from being whole
    dry_run: bool


def import_tfstate(session: Session, command: ImportState) -> StateImport:
    state = read_state(_text_of(session.root, command.file), str(command.file))
    mapping = _text_of(session.root, command.map) if command.map else ""
    if command.map and not mapping.strip():
        raise DeedError(f"{command.map} is empty", hint="Nothing was imported. Fill it in, or drop --map.")
    places = place((instance.address for instance in state.instances), mapping, str(command.map))
    instances = {places[instance.address]: instance for instance in state.instances}
    store = session.reading(untouched=True) if command.dry_run else session.reading() and session.writing()
    current = current_side(store)
    superseded = _superseded(instances, current, force=command.force)
    if store is not None:
        refuse_if_in_doubt(store, current, {*instances, *superseded})

    intake = Intake(session, command)
    intake.toolbox.allow_recorded(current.records.values())
    arrivals = _arrivals(intake, instances)
    intake.with_providers({}, lambda run: _upgrade(run, intake, arrivals, instances))
    kept = replace(
        current, records={at: each for at, each in current.records.items() if at not in superseded}
    )
    notes = generate(intake, arrivals, state.outputs, kept.records) if intake.file else []
    fitted = intake.fit(arrivals, state.outputs, kept)
    txn = revision = None
    if arrivals and not command.dry_run:
        types = {format_address([name]): output.type for name, output in state.outputs.items()}
        txn, revision = intake.record(fitted, current, forget=superseded, output_types=types)
    declared = set(declared_resources(intake.declaration))
    return StateImport(
        txn,
        revision,
        {str(instance.address): address for address, instance in instances.items()},
        tuple(sorted(instances.keys() - declared)),
        tuple(sorted(declared - instances.keys() - kept.records.keys())),
        state.left_out,
        intake.file if txn else None,
        (*notes, *fitted.remaining),
        command.dry_run,
    )


def _text_of(root: Path, file: Path) -> str:
    content = (root / file.expanduser()).read_bytes()
    encoding = next((name for mark, name in _WIDE_ENCODINGS.items() if content.startswith(mark)), "utf-8-sig")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise BadState(f"{file} is cut off", hint="Copy it again.") from None
        line = content.count(b"\n", 0, error.start) + 1
        raise BadState(
            f"{file} is not UTF-8 text (see line {line})",
            hint="A saved plan or an archive will not do: give the plain file.",
        ) from None


def _superseded(instances: dict[Address, StateInstance], current: Current, *, force: bool) -> list[Address]:
    """The records that an earlier import made for these same objects, at other addresses."""
    ids = {
        (str(each.address), str(each.current.object.attributes.get("id")))
        for each in instances.values()
        if each.current
    }
    twins = [
        address
        for address, record in current.records.items()
        if address not in instances
        and (record.facts.terraform_address, str((record.attributes or {}).get("id"))) in ids
    ]
    if not force and (clashes := sorted({*twins, *(instances.keys() & current.records.keys())})):
        more = f", and so do {len(clashes) - 1} more" if clashes[1:] else ""
        raise Refused(
            f"{clashes[0]} has a record already{more}",
            hint="Nothing was imported. Pass --force to replace them, or --map for other addresses.",
        )
    return twins


def _arrivals(intake: Intake, instances: dict[Address, StateInstance]) -> list[Arrival]:
    by_declaration: dict[str, list[Address]] = defaultdict(list)
    for address, instance in instances.items():
        by_declaration[instance.address.declaration].append(address)

    @cache
    def dependencies_of(modules: Modules, declarations: tuple[str, ...]) -> frozenset[Address]:
        named = (address for name in declarations for address in by_declaration.get(name, ()))
        return frozenset(at for at in named if _share_modules(modules, instances[at].address.modules))

    arrivals = []
    for address, instance in instances.items():
        node, type_name = intake.written.nodes.get(address), instance.address.type
        declared = node.provider if node else None
        if node and not (
            declared
            and node.kind is NodeKind.RESOURCE
            and (node.type, declared.source) == (type_name, instance.source)
        ):
            source = f" from {declared.source}" if declared else ""
            raise Refused(
                f"{instance.address} is a {type_name} from {instance.source}, and the spec declares"
                f" {address} as {node.kind} {node.type}{source}".rstrip(),
                where=[node.position],
                hint="Nothing was imported. Give it another address with --map.",
            )
        named = tuple(name for name in instance.dependencies if name != instance.address.declaration)
        arrivals.append(
            Arrival(
                address,
                type_name,
                declared or intake.provider_for(instance.source, instance.alias),
                dependencies=dependencies_of(instance.address.modules, named),
                tainted=instance.tainted,
                create_before_destroy=instance.create_before_destroy,
                terraform_address=str(instance.address),
            )
        )
    return arrivals


def _share_modules(one: Modules, other: Modules) -> bool:
    """Within one instance of a module, a dependency means that instance's resource."""
    for (name, key), (other_name, other_key) in zip(one, other, strict=False):
        if name != other_name:
            break
        if key != other_key:
            return False
    return True


async def _upgrade(
    run: Run, intake: Intake, arrivals: list[Arrival], instances: dict[Address, StateInstance]
) -> None:
    """Has each provider read its objects into today's schema, which also proves that they fit it."""
    context, done = run.context, 0
    for instance in instances.values():
        for stored in filter(None, (instance.current, *instance.deposed.values())):
            context.secrets.learn(stored.object.attributes, stored.secret)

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

    async def take(number: int) -> None:
        nonlocal done
        arrival = arrivals[number]
        instance = instances[arrival.address]
        try:
            arrival.current = instance.current and await held(arrival, instance.current)
            arrival.deposed = {key: await held(arrival, each) for key, each in instance.deposed.items()}
        except DeedError as error:
            clean = run.scrubbed(error)
            raise BadState(
                f"{instance.address}: {clean.what}", hint=clean.hint or "Check the provider's version."
            ) from None
        done += 1
        run.tell(Progress("counted", "Reading the state", done=done, total=len(arrivals)))

    await walk(
        dict.fromkeys(range(len(arrivals)), ()),
        take,
        parallelism=context.parallelism,
        stopped=lambda: context.interruption.count > 0,
    )
    context.interruption.raise_if_asked()
