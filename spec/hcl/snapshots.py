"""Between a snapshot and a configuration: reading the working tree into one, and reading one back."""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

from ...domain.config.nodes import Snapshot
from ...domain.config.terraform_inputs import ModulePin, TerraformInputs, package_directory
from ...domain.errors import SourcePosition
from .config.modules import module_files
from .config.tree import Configuration, ModuleLocation, ModuleRequest, ModuleResolver
from .config.variables import Inputs, VarFile, automatic_files, json_of, text_of
from .errors import Refusal, position_of
from .files import FileRecord, ProjectFiles
from .loading import read

ModuleInstaller: TypeAlias = Callable[[ModuleRequest], ModulePin]

# A fact of the machine is recorded only where it may be read, so that one spec has one snapshot.
_READERS_OF_FACTS = {"cwd": ("path.cwd", "abspath"), "home": ("pathexpand",), "now": ("plantimestamp",)}


@dataclass
class WorkingTree:
    """Implements `WorkingFiles`."""

    root: Path
    files: ProjectFiles
    install: ModuleInstaller
    machine: Mapping[str, str]  # cwd, home and now
    facts: dict[str, str] = field(default_factory=dict)  # those of them that are in use
    pins: dict[str, ModulePin] = field(default_factory=dict)
    ephemeral_values: dict[str, str] = field(default_factory=dict)
    configuration: Configuration | None = None  # its errors can point into the files that gave variables

    @contextmanager
    def planning(self) -> Iterator[None]:
        self.files.reopen(self.root)
        try:
            yield
        finally:
            self.files.seal()

    def resolve(self, request: ModuleRequest) -> ModuleLocation:
        if request.key not in self.pins:
            self.pins[request.key] = self.install(request)
        return _location(request.key, self.pins[request.key])

    def inputs(self) -> TerraformInputs:
        """It goes on growing with the files that are read."""
        record = self.files.record
        return TerraformInputs(
            modules=self.pins, kinds=record.kinds, listings=record.listings, facts=self.facts
        )

    def note_facts(self) -> None:
        texts = self.files.record.contents.values()
        for name, readers in _READERS_OF_FACTS.items():
            if any(reader in text for text in texts for reader in readers):
                self.facts[name] = self.machine[name]


def with_modules(snapshot: Snapshot, root: Path, inputs: Inputs, install: ModuleInstaller) -> Snapshot:
    """A snapshot of CUE that the modules which it calls will join, as they are read."""
    tree = WorkingTree(root, ProjectFiles(FileRecord(dict(snapshot.files)), root), install, inputs.system)
    stored = replace(tree.inputs(), workspace=inputs.workspace)
    return replace(snapshot, files=tree.files.record.contents, terraform=stored, working=tree)


def read_root(root: Path, inputs: Inputs, install: ModuleInstaller) -> Snapshot:
    """The root's .tf files, and all that they call. `inputs.system` offers the machine's facts."""
    tree = WorkingTree(root, ProjectFiles.on_disk(root), install, inputs.system)
    configuration = tree.configuration = read(tree.files, inputs, tree.resolve)
    tree.note_facts()
    configuration.inputs = replace(inputs, system=tree.facts)
    variables, given = configuration.root.module.variables, configuration.assignments
    given = {name: each for name, each in given.items() if each.value.known}
    withheld = sorted(name for name in given if variables[name].ephemeral)
    for name in withheld:
        tree.ephemeral_values[f"TF_VAR_{name}"] = text_of(variables[name], given[name])
    _keep_variable_files(tree.files, configuration, inputs)
    stored = replace(
        tree.inputs(),
        is_root=True,
        variables={name: json_of(name, each) for name, each in given.items() if name not in withheld},
        withheld=tuple(withheld),
        workspace=inputs.workspace,
    )
    return Snapshot(tree.files.record.contents, terraform=stored, working=tree)


def _keep_variable_files(files: ProjectFiles, configuration: Configuration, inputs: Inputs) -> None:
    """For a checkout, since the snapshot has the values by themselves. No ephemeral value is ever kept."""
    ephemeral = [name for name, each in configuration.root.module.variables.items() if each.ephemeral]
    named = [each.name for each in inputs.arguments if isinstance(each, VarFile) and files.holds(each.name)]
    for path in (*automatic_files(files), *named):
        content = files.read(path) or b""
        if any(name.encode() in content for name in ephemeral):
            files.record.contents.pop(path, None)
            files.record.kinds[path] = "file"


def stored_files(snapshot: Snapshot) -> ProjectFiles:
    assert snapshot.terraform is not None
    kinds, listings = dict(snapshot.terraform.kinds), dict(snapshot.terraform.listings)
    return ProjectFiles(FileRecord(dict(snapshot.files), kinds, listings))


def stored_modules(snapshot: Snapshot) -> ModuleResolver:
    def resolve(request: ModuleRequest) -> ModuleLocation:
        pin = snapshot.terraform and snapshot.terraform.modules.get(request.key)
        if pin is None:
            raise Refusal(
                "a module that the snapshot does not hold", "Give it a source that reads no result."
            )
        return _location(request.key, pin)

    return resolve


def configuration_of(snapshot: Snapshot) -> Configuration:
    if isinstance(snapshot.working, WorkingTree) and snapshot.working.configuration:
        return snapshot.working.configuration
    stored = snapshot.terraform
    assert stored is not None
    inputs = Inputs(
        (VarFile("variables.tfvars.json", stored.variables_document),),
        workspace=stored.workspace,
        system=stored.facts,
        withheld=frozenset(stored.withheld),
        reads_automatic_files=False,
    )
    return read(stored_files(snapshot), inputs, stored_modules(snapshot))


def backend_of(snapshot: Snapshot) -> SourcePosition | None:
    backend = configuration_of(snapshot).root.module.backend
    return backend and position_of(backend)


def changed_paths(snapshot: Snapshot, root: Path, already_compared: Mapping[str, str]) -> set[str]:
    """Where the working tree differs. Packages are left out, since their pins say what they are."""
    stored, now = snapshot.terraform, ProjectFiles.on_disk(root)
    assert stored is not None
    then = stored_files(snapshot)
    packages = tuple(f"{package_directory(key)}/" for key in stored.modules)
    changed = {
        path for path in snapshot.files if path not in already_compared and now.read(path) != then.read(path)
    }
    changed |= {path for path, kind in stored.kinds.items() if now.kind(path) != kind}
    changed |= {path for path, names in stored.listings.items() if now.names(path) != names}
    for directory in {posixpath.dirname(path) or "." for path in snapshot.files}:
        if loaded := module_files(then, directory):
            changed |= set(module_files(now, directory)) - set(loaded)
    if stored.is_root:
        changed |= set(automatic_files(now)) - {*snapshot.files, *stored.kinds}
    return {path for path in changed if not f"{path}/".startswith(packages)}


def _location(key: str, pin: ModulePin) -> ModuleLocation:
    package = package_directory(key)
    return ModuleLocation(posixpath.normpath(f"{package}/{pin.directory}"), package)
