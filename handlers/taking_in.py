"""What both kinds of import share: giving objects their providers, a spec if asked, and their records."""

import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from .. import spec
from ..domain.address import Address, address_steps, format_address
from ..domain.current import Current
from ..domain.errors import DeedError, Interrupted, Refused, StalePlan
from ..domain.events import AnswersKept
from ..domain.graph import in_order, reachable
from ..domain.history import revision_name
from ..domain.ledger import Ledger, differing_attributes
from ..domain.moves import MODES
from ..domain.nodes import Declaration, NodeKind, ProviderInstance, Snapshot
from ..domain.plans import Action, Plan, PlanOptions
from ..domain.records import Binding, Facts, Held, Identity, Output, Record
from ..domain.terraform.addresses import as_name
from ..domain.terraform.cue_writer import Declared, cue_file, is_nameable
from ..domain.terraform.state import StateOutput
from ..domain.values import same
from ..engine.context import Context
from ..engine.loop import run_to_end
from ..engine.planner import make_plan
from ..engine.run import Run
from ..engine.transients import give_unknown, settle_transient
from ..spec.cue.packages import is_loaded
from ..spec.provider_imports import DEFAULT_HOST, package_name
from ..store.files import write_durably
from .command import PlanningCommand, SpecInputs
from .edit_state import write_records
from .session import Session
from .surroundings import LiveSurroundings
from .taken_in import import_events, taken_in
from .target import NOTHING_DECLARED, has_spec, load_working_spec
from .toolbox import Toolbox

Result = TypeVar("Result")


class TakingIn(PlanningCommand, SpecInputs):
    generate: Path | None = None


@dataclass(slots=True)
class Arrival:
    """A resource on its way into the records."""

    address: Address
    type: str
    provider: ProviderInstance
    current: Held | None = None
    deposed: dict[str, Held] = field(default_factory=dict)
    dependencies: frozenset[Address] | None = None  # None where nobody recorded them
    tainted: bool = False
    create_before_destroy: bool = False
    terraform_address: str | None = None


@dataclass(frozen=True, slots=True)
class Fitted:
    records: list[Record]
    outputs: list[Output]
    remaining: tuple[str, ...]  # what the next plan will want to do with them


class Intake:
    """The spec as it grows during an import. Nothing is written until `record`."""

    def __init__(self, session: Session, command: TakingIn) -> None:
        self.session, self.command, self.toolbox = session, command, Toolbox(session)
        self.file = command.generate and _file_to_generate(session.root, command.generate)
        self.text: str | None = None  # of that file
        self.snapshot, self.declaration = Snapshot({}, command.tags), NOTHING_DECLARED
        if has_spec(session):
            self.snapshot, loaded = load_working_spec(session, command, self.toolbox)
            self.declaration = loaded.declaration
        self.written = self.declaration  # by the user
        self.new_providers: dict[Address, ProviderInstance] = {}
        self.context = Context(
            self.toolbox.providers,
            LiveSurroundings(session),
            session.progress,
            command.parallelism,
            self.toolbox.program_paths(),
        )
        self._declared_providers = [
            node.provider
            for node in self.written.nodes.values()
            if node.kind is NodeKind.PROVIDER and node.provider
        ]

    def provider_for(self, source: str, alias: str | None) -> ProviderInstance:
        """The declared provider that answers to this alias, or else one that is yet to be declared."""
        name = package_name(source).rstrip("_")
        wanted = as_name(alias).replace("-", "_") if alias else ""
        declared = [each for each in self._declared_providers if each.source == source]
        for each in declared:
            label = str(address_steps(each.address)[-1]).lstrip("$")
            if label in ((wanted, f"{name}_{wanted}") if alias else (name, "default")):
                return each
        if declared and not alias:
            return declared[0]
        address = f"${name}_{wanted}".rstrip("_")
        while address in self.written.nodes or (
            address in self.new_providers and self.new_providers[address].source != source
        ):
            address += "_"
        return self.new_providers.setdefault(address, ProviderInstance(source, name, address))

    def unconfigured(self, provider: ProviderInstance, type_name: str) -> Binding:
        """A state does not say how its providers were configured, and no default may stand in for that."""
        schema = self.toolbox.providers.schema(provider.source)
        settings = schema.configuration()
        path = self.context.program_paths.get(provider.source)
        return Binding(
            type_name, provider, schema.version, {}, bool(settings.attributes or settings.blocks), path=path
        )

    def declare(self, declarations: Mapping[Address, Declared]) -> None:
        """Sets the generated file to these and the providers that they lack, and loads the spec with it."""
        assert self.file is not None
        imports: dict[str, str] = {}
        providers = {}
        taken = {str(address_steps(address)[0]) for address in self.written.nodes}
        for address, provider in self.new_providers.items():
            package = name = package_name(provider.source)
            path = f"pravo.dev/providers/{provider.source.removeprefix(DEFAULT_HOST + '/')}"
            path += "" if path.endswith(f"/{package}") else f":{package}"
            while name in taken or path + '"' not in imports.get(name, path + '"'):
                name += "Provider"
            imports[name] = f'"{path}"' if name == package else f'{name} "{path}"'
            needs_settings = self.unconfigured(provider, "").withheld
            comments = ("A state does not hold a provider's settings. Add yours here.",) * needs_settings
            providers[address] = Declared(f"{name}.#Provider", {}, comments)
        if any(each.definition.startswith("pravo.") for each in declarations.values()):
            imports["pravo"] = '"pravo.dev/pravo"'
        self.text = cue_file(self._package(), imports, {**providers, **declarations})
        snapshot = replace(self.snapshot, files={**self.snapshot.files, self.file.name: self.text})
        self.declaration = spec.load(snapshot, self.toolbox.providers.schema).declaration

    def with_providers(
        self, records: Mapping[Address, Record], work: Callable[[Run], Awaitable[Result]]
    ) -> Result:
        """Runs `work` with the spec's providers evaluated. Those that could not be are in `run.waiting`."""
        nodes = self.declaration.nodes

        async def main() -> Result:
            async with Run("import", nodes, self.context, {}) as run:
                providers = [at for at, node in nodes.items() if node.kind is NodeKind.PROVIDER]
                needed = reachable(providers, lambda at: nodes[at].dependencies)
                for address in in_order({at: nodes[at].dependencies for at in nodes if at in needed}):
                    await _settle(run, address, records.get(address))
                return await work(run)

        return run_to_end(main(), self.context.interruption, self.context.progress)

    def fit(
        self, arrivals: Iterable[Arrival], outputs: Mapping[str, StateOutput], current: Current
    ) -> Fitted:
        """Plans the spec against the new records, reading nothing, and gives them what the plan learnt."""
        records = {arrival.address: record_of(arrival) for arrival in arrivals}
        if not records.keys() & self.declaration.nodes.keys():
            return Fitted(list(records.values()), [], ())
        side = Current(current.position, current.records | records, current.outputs)
        planning = make_plan(self.declaration, side, PlanOptions(refresh=False), self.context)
        try:
            plan = run_to_end(planning, self.context.interruption, self.context.progress)
        except Interrupted:
            raise
        except DeedError as error:
            return Fitted(list(records.values()), [], (f"The spec cannot be planned yet: {error.what}",))
        for change in plan.changes:
            record = records.get(change.address)
            if (
                record
                and record.current
                and change.prior
                and not change.deposed
                and change.address in plan.nodes
            ):
                binding = change.prior.binding
                records[change.address] = replace(
                    record, current=replace(record.current, binding=binding)
                ).with_facts(
                    provider_key=binding.instance.key,
                    dependencies=change.dependencies,
                    create_before_destroy=change.keeps_until_last,
                    prevent_destroy=bool(plan.nodes[change.address].lifecycle.prevent_destroy),
                )
        by_address = {format_address([name]): output for name, output in outputs.items()}
        agreed = [
            each.after
            for each in plan.outputs
            if each.after and each.name in by_address and same(each.after.value, by_address[each.name].value)
        ]
        return Fitted(list(records.values()), agreed, tuple(_remaining(plan, records.keys())))

    def record(
        self,
        fitted: Fitted,
        current: Current,
        *,
        forget: Iterable[Address] = (),
        output_types: Mapping[Address, object] | None = None,
    ) -> tuple[str, str | None]:
        """Writes the file and the records, or neither. Gives the transaction and its revision."""
        store = self.session.writing()
        if not current.position.estate:  # there was no log when the import began
            current = store.current()
            if current.records:
                raise StalePlan("another command made records during the import", hint="Run it again.")
        txn = self.session.transaction("import", self.command, current.position, self.toolbox.versions())
        ledger = Ledger(
            txn.id, current.records, store.present.departed(each.address for each in fitted.records)
        )
        kept = taken_in(fitted.records, fitted.outputs, forget, output_types or {})
        events = [AnswersKept(txn=txn.id, payload=kept), *import_events(ledger, kept)]
        self.toolbox.pin()
        if self.file and self.text:
            write_durably(self.file, self.text.encode(), mode=0o644, replace=False)
        try:
            write_records(txn, current, events, {"imported": len(fitted.records)})
        except DeedError:
            if self.file and self.text:
                self.file.unlink()
            raise
        return txn.id, revision_name(txn.revision)

    def _package(self) -> str:
        own = (
            text for name, text in self.snapshot.files.items() if "/" not in name and name.endswith(".cue")
        )
        clauses = (re.search(r"^package\s+([\w$]+)", text, re.MULTILINE) for text in own)
        return next((clause[1] for clause in clauses if clause), "main")


def record_of(arrival: Arrival) -> Record:
    binding = (arrival.current or next(iter(arrival.deposed.values()))).binding
    facts = Facts(
        mode="managed",
        type=arrival.type,
        provider=binding.instance.source,
        provider_key=binding.instance.key,
        provider_version=binding.version,
        dependencies=tuple(sorted(arrival.dependencies or ())),
        tainted=arrival.tainted,
        create_before_destroy=arrival.create_before_destroy,
        adopted=True,
        deposed=tuple(arrival.deposed),
        terraform_address=arrival.terraform_address,
        unclaimed=True,
    )
    return Record(arrival.address, Identity(arrival.address), facts, arrival.current, arrival.deposed)


def refuse_unless_nameable(provider: ProviderInstance) -> None:
    if not is_nameable(provider.address):
        raise Refused(
            f"generated CUE cannot refer to the provider at {provider.address}",
            hint="Declare it under a label that needs no quotes.",
        )


def declared_resources(declaration: Declaration) -> list[Address]:
    return [address for address, node in declaration.nodes.items() if node.kind is NodeKind.RESOURCE]


async def _settle(run: Run, address: Address, record: Record | None) -> None:
    node = run.nodes[address]
    if node.kind in MODES and record and record.current:
        run.results[address] = record.current.marked
        return
    try:
        is_known = node.kind not in MODES and await settle_transient(run, node)
    except DeedError as error:
        is_known = False
        run.warn(error.what)
    if not is_known:
        run.waiting.add(address)
        give_unknown(run, node)


def _remaining(plan: Plan, imported: Iterable[Address]) -> Iterable[str]:
    imported = set(imported)
    for change in plan.changes:
        if change.address not in imported or change.action is Action.NOOP:
            continue
        if change.obstacle and change.planned is None:
            yield f"{change.address} cannot be planned yet: {change.obstacle.what}"
        elif change.deposed:
            yield f"{change.address} has a deposed object, which the next apply deletes."
        elif change.reason == "failed":
            yield f"{change.address} is tainted, so the next apply replaces it."
        else:
            names = ()
            if change.prior and change.planned:
                names = differing_attributes(change.prior.object.attributes, change.planned.object.attributes)
            why = ", ".join(names) or "it has no object"
            yield f"{change.address}: the next apply would {change.action} it ({why})."


def _file_to_generate(root: Path, named: Path) -> Path:
    path = root / named
    if path.parent.resolve() != root.resolve() or not is_loaded(path.name) or path.name.endswith(".lock.cue"):
        raise Refused(
            f"--generate {named}: the spec would not include that file",
            hint="Name a .cue file in the project's own directory, such as imported.cue.",
        )
    if path.exists() or path.is_symlink():
        raise Refused(f"--generate {named}: the file exists", hint="Nothing was imported. Name a new file.")
    return path
