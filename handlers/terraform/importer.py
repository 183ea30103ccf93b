"""What both kinds of import share: giving objects their providers and a spec, and writing their records."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeVar

from ... import spec
from ...domain.address import Address, address_steps
from ...domain.config.nodes import Declaration, NodeKind, ProviderInstance, Snapshot
from ...domain.errors import DeedError, Interrupted, InvalidCommand, NotFound, Refused, StalePlan
from ...domain.events import AnswersKept
from ...domain.graph import in_order, reachable
from ...domain.plans.moves import MODES
from ...domain.progress import Progress
from ...domain.providers.sources import short_source
from ...domain.records.record import Binding, Record
from ...domain.state.history import revision_name
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import WorkingState
from ...domain.terraform.cue_writer import Declared, cue_file, uses_json
from ...domain.terraform.state import State
from ...engine.context import Context
from ...engine.ephemeral_nodes import evaluate_ephemeral_node, set_unknown_result
from ...engine.loop import run_to_end
from ...engine.run import Run
from ...spec.cue.packages import is_loaded
from ...spec.provider_imports import package_name
from ...store.files import real_path, write_durably
from ..operations.external_inputs import LiveInputs
from ..operations.source import NOTHING_DECLARED
from ..operations.state_edits import write_records
from ..options import Flag, UsingProviders
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.settings import write_language
from ..project.working_spec import cannot_load, has_spec, language_of, load_working_spec, pin_spec
from .import_history import import_events, kept_import
from .spec_fit import SpecFit

Result = TypeVar("Result")

_ADD_SETTINGS = "Add this provider's settings here. Without any, it uses default credentials."


class ImportCommand(UsingProviders):
    generate: Annotated[Path | None, Flag("Also declare it, in this new file.", "FILE.cue")] = None


class Importer:
    """The spec as it grows during an import. Nothing is written until `record`."""

    def __init__(self, session: Session, command: ImportCommand) -> None:
        self.session, self.command, self.resolver = session, command, ProviderResolver(session)
        self.file = command.generate and _file_to_generate(session.root, command.generate)
        self.text: str | None = None  # of that file
        self.snapshot, self.declaration = Snapshot({}, command.tags), NOTHING_DECLARED
        self._package: str | None = "main"
        self.unloaded: str | None = None  # why the .tf files are not the spec
        language = "cue" if self.file else language_of(session)
        try:
            if has_spec(session, language):
                self.snapshot, loaded = load_working_spec(session, command, self.resolver, language)
                self.declaration, self._package = loaded.declaration, loaded.package_name
        except DeedError as error:
            if language == "cue" or isinstance(error, InvalidCommand | NotFound | Interrupted):
                raise
            self.snapshot, self.unloaded = Snapshot({}), cannot_load(error)
        self.written = self.declaration  # by the user
        self.new_providers: dict[Address, ProviderInstance] = {}
        self._inputs = LiveInputs(session, self.resolver, working=self.snapshot.working)
        self.context = Context(
            self.resolver.providers,
            self._inputs,
            session.progress,
            command.parallelism,
            self.resolver.program_paths(),
        )
        self.resolver.logs.hide(self.context.secrets)
        self.declared_providers = {
            address: node.provider
            for address, node in self.written.nodes.items()
            if node.kind is NodeKind.PROVIDER and node.provider
        }

    def has_settings(self, source: str) -> bool:
        settings = self.resolver.providers.schema(source).configuration()
        return bool(settings.attributes or settings.blocks)

    def provider_at(self, address: Address, source: str) -> ProviderInstance:
        """The one that is declared there, or else one that is yet to be."""
        found = self.declared_providers.get(address) or self.new_providers.get(address)
        if found is None and self.may_declare(address):
            found = self.new_providers[address] = ProviderInstance(source, package_name(source), address)
        if found is None or found.source != source:
            fitting = [at for at, each in self.declared_providers.items() if each.source == source]
            raise Refused(
                f"{address} is not a provider from {source}",
                hint=f"Nothing was imported. Name {' or '.join([*fitting, 'a new one, such as $other'])}.",
            )
        return found

    def may_declare(self, address: Address) -> bool:
        return address not in self.written.nodes and re.fullmatch(r"\$\w+", address) is not None

    def free_address(self, label: str, taken: Collection[Address] = ()) -> Address:
        address = f"${label}"
        while address in self.written.nodes or address in self.new_providers or address in taken:
            address += "_"
        return address

    def warnings(self) -> tuple[str, ...]:
        """Of the providers that the generated file declares."""
        return tuple(
            f"{address} is declared with no settings, so it uses this machine's default credentials, account"
            f" and region. If its objects are elsewhere, add its settings to {self.file.name} before you"
            " apply, or they will seem to be gone."
            for address, each in self.new_providers.items()
            if self.file and self.has_settings(each.source)
        )

    def unconfigured(self, provider: ProviderInstance, type_name: str) -> Binding:
        """A state does not say how its providers were configured, and no default may stand in for that."""
        version = self.resolver.providers.schema(provider.source).version
        path = self.context.program_paths.get(provider.source)
        return Binding(type_name, provider, version, {}, self.has_settings(provider.source), path=path)

    def declare(self, declarations: Mapping[Address, Declared]) -> None:
        """Sets the generated file to these and the providers that they lack, and loads the spec with it."""
        assert self.file is not None
        imports: dict[str, str] = {}
        providers = {}
        taken = {str(address_steps(address)[0]) for address in self.written.nodes}
        for address, provider in self.new_providers.items():
            package = name = package_name(provider.source)
            path = f"pravo.dev/providers/{short_source(provider.source)}"
            path += "" if path.endswith(f"/{package}") else f":{package}"
            while name in taken or path + '"' not in imports.get(name, path + '"'):
                name += "Provider"
            imports[name] = f'"{path}"' if name == package else f'{name} "{path}"'
            comments = (_ADD_SETTINGS,) * self.has_settings(provider.source)
            providers[address] = Declared(f"{name}.#Provider", {}, comments)
        if any(each.definition.startswith("pravo.") for each in declarations.values()):
            imports["pravo"] = '"pravo.dev/pravo"'
        if any(uses_json(each) for each in declarations.values()):
            imports["json"] = '"encoding/json"'
        self.text = cue_file(self._package, imports, {**providers, **declarations})
        self.declaration = spec.load(self._whole_snapshot, self.resolver.providers.schema).declaration

    @property
    def _whole_snapshot(self) -> Snapshot:
        generated = {self.file.name: self.text} if self.file and self.text else {}
        return replace(self.snapshot, files={**self.snapshot.files, **generated})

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

    def record(
        self,
        fitted: SpecFit,
        prior_state: PriorState,
        forget: Iterable[Address] = (),
        state: State | None = None,
    ) -> tuple[str, str | None]:
        """Writes the file and the records, or neither. Gives the transaction and its revision."""
        store = self.session.open_for_writing()
        if not prior_state.position.estate:  # there was no log when the import began
            prior_state = store.prior_state()
            if prior_state.records:
                raise StalePlan("another command made records during the import", hint="Run it again.")
        txn = self.session.transaction("import", self.command, prior_state.position, self.resolver.versions())
        working_state = WorkingState(
            txn.id, prior_state.records, store.state.departed(each.address for each in fitted.records)
        )
        # With its spec in the log, a rollback to this revision brings back expressions, as to any other.
        snapshot = replace(self._whole_snapshot, env=self._inputs.variables_read)
        digest = txn.blobs.put_snapshot(snapshot) if fitted.explained else None
        fitted = fitted.explained_by(digest)
        kept = kept_import(fitted.records, fitted.outputs, forget, state)
        events = [AnswersKept(txn=txn.id, payload=kept), *import_events(working_state, kept)]
        self.resolver.pin()
        if self.snapshot.terraform:
            pin_spec(self.session, self.snapshot)
        if self.file and self.text:
            write_durably(self.file, self.text.encode(), mode=0o644, replace=False)
        try:
            write_records(
                txn,
                prior_state,
                events,
                {"imported": sum(each.metadata.mode == "managed" for each in fitted.records)},
                digest if fitted.is_whole else None,
            )
        except DeedError as error:
            if self.file and self.text and txn.is_unconfirmed:
                # Records without their declarations would be deleted by the next apply.
                error.hint = (
                    f"The import may have been recorded all the same, so {self.file.name} is kept."
                    " If `deed state list` does not show it, delete that file and import again."
                )
            elif self.file and self.text:
                self.file.unlink()
            raise
        if self.file and self.text and self.session.settings.language == "hcl":
            write_language(self.session.root, "cue", self.session.patience)
        return txn.id, revision_name(txn.revision)


async def for_each(
    run: Run, doing: str, steps: Collection[Address], work: Callable[[Address], Awaitable[None]]
) -> None:
    """Several at once, counted in the progress line."""
    done = 0

    async def counted(address: Address) -> None:
        nonlocal done
        await work(address)
        done += 1
        run.report_progress(Progress("counted", doing, done=done, total=len(steps)))

    await run.walk(dict.fromkeys(steps, ()), counted)


def declared_resources(declaration: Declaration) -> list[Address]:
    return [address for address, node in declaration.nodes.items() if node.kind is NodeKind.RESOURCE]


async def _settle(run: Run, address: Address, record: Record | None) -> None:
    node = run.nodes[address]
    if node.kind in MODES and record and record.current:
        run.results[address] = record.current.marked
        return
    try:
        is_known = node.kind not in MODES and await evaluate_ephemeral_node(run, node)
    except DeedError as error:
        is_known = False
        run.warn(error.what)
    if not is_known:
        run.waiting.add(address)
        set_unknown_result(run, node)


def _file_to_generate(root: Path, named: Path) -> Path:
    path = root / named
    if real_path(path.parent) != root or not is_loaded(path.name) or path.name.endswith(".lock.cue"):
        raise Refused(
            f"--generate {named}: the spec would not include that file",
            hint="Name a .cue file in the project's own directory, such as imported.cue.",
        )
    if path.exists() or path.is_symlink():
        raise Refused(f"--generate {named}: the file exists", hint="Nothing was imported. Name a new file.")
    return path
