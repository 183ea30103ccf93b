"""The root module and all that it calls."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

from ....domain.address import Address, format_address, quote
from ....domain.errors import InvalidSpec, SourcePosition
from ....domain.values.value import Marked, value_at
from .. import limits
from ..errors import Pos, Refusal, error_at, near, position_of, unsupported
from ..expressions.evaluator import value_of
from ..expressions.scope import Host, Scope
from ..files import ProjectFiles, is_below
from ..syntax.tree import Expression, Reference
from ..values.value import Value, string, unknown
from .blocks import Module, ModuleCall, Variable
from .contents import shown
from .modules import module_files, read_module
from .targets import path_value, target_of
from .variables import UNSET_TEXT, Assignment, Inputs, final_value, from_text, root_assignments


class ModuleRequest(NamedTuple):
    """A call whose source is not a local path."""

    key: str  # the calls' names from the root, with dots between, as in `.terraform/modules/KEY`
    source: str
    version: str | None
    position: SourcePosition


class ModuleLocation(NamedTuple):
    """Paths from the root, among the project's files."""

    directory: str  # it becomes `path.module`
    package: str  # all that was fetched, which the module's local calls may not leave


ModuleResolver: TypeAlias = Callable[[ModuleRequest], ModuleLocation]


def local_modules_only(request: ModuleRequest) -> ModuleLocation:
    hint = 'Copy the module into the project, and start its source with "./".'
    raise Refusal(f"the module source {quote(request.source.partition('?')[0].rpartition('@')[2])}", hint)


@dataclass(slots=True, eq=False)
class ModuleTree:
    """A module as one `module` block calls it, before `count` and `for_each`."""

    module: Module
    path: tuple[str, ...] = ()
    parent: "ModuleTree | None" = None
    call: ModuleCall | None = None
    package: str | None = None
    children: "dict[str, ModuleTree]" = field(default_factory=dict)

    def walk(self) -> "Iterator[ModuleTree]":
        yield self
        for child in self.children.values():
            yield from child.walk()


class VariableSource(NamedTuple):
    address: Address
    assignment: Callable[[Marked | None], Assignment | None]  # from that node's result
    pos: Pos | None = None  # where a caller in CUE gives it


@dataclass(slots=True)
class Configuration:
    root: ModuleTree
    files: ProjectFiles
    inputs: Inputs
    assignments: dict[str, Assignment]  # of the root's variables
    notes: list[str]
    sources: dict[str, VariableSource] = field(default_factory=dict)  # for variables that a node gives
    key: str = ""  # of the call in CUE that leads to it; empty for a root

    def host(self) -> Host:
        return Host(self.files, self.inputs.system)


def read_configuration(files: ProjectFiles, inputs: Inputs, resolver: ModuleResolver) -> Configuration:
    if not (paths := module_files(files, ".")):
        raise InvalidSpec(
            "there is no .tf file in the root", hint="Name the directory that holds them with -C DIR."
        )
    root = read_module(files, ".", paths)
    notes = list(root.notes)
    configuration = Configuration(
        ModuleTree(root), files, inputs, root_assignments(root, files, inputs, notes), notes
    )
    for name, variable in root.variables.items():
        if variable.ephemeral:
            configuration.sources[name] = VariableSource(
                format_address(("var", name)), partial(_ephemeral_assignment, variable)
            )
    _Loader(configuration, resolver).load_children(configuration.root)
    return configuration


def read_called(
    files: ProjectFiles, inputs: Inputs, resolver: ModuleResolver, request: ModuleRequest, pos: Pos
) -> Configuration:
    """A module that CUE calls, as the root of its own tree."""
    configuration = Configuration(ModuleTree(Module("")), files, inputs, {}, [], key=request.key)
    loader = _Loader(configuration, resolver)
    directory, package = loader.located(request, ".", None, pos, pos)
    configuration.root = ModuleTree(loader.module(directory, pos, pos), package=package)
    loader.load_children(configuration.root)
    return configuration


def _ephemeral_assignment(variable: Variable, result: Marked | None) -> Assignment | None:
    text = result and value_at(result.value, ("value",))
    if not isinstance(text, str):
        return Assignment(unknown(variable.constraint.type.plain), None)
    return None if text == UNSET_TEXT else from_text(variable, text)


class _Loader:
    def __init__(self, configuration: Configuration, resolver: ModuleResolver) -> None:
        self._configuration, self._resolver = configuration, resolver
        self._modules = {configuration.root.module.directory: configuration.root.module}
        self._host, self._calls = configuration.host(), 0

    def load_children(self, tree: ModuleTree) -> None:
        for name, call in tree.module.calls.items():
            self._calls += 1
            if len(tree.path) >= limits.MODULE_DEPTH or self._calls > limits.MODULE_CALLS:
                what = (
                    f"modules pass the limit of {limits.MODULE_DEPTH} levels or {limits.MODULE_CALLS:,} calls"
                )
                raise error_at(call.pos, what, "Look for a module that calls itself.")
            directory, package = self._location(tree, call)
            child = ModuleTree(
                self.module(directory, call.source.pos, call.pos), (*tree.path, name), tree, call, package
            )
            tree.children[name] = child
            self._check_arguments(call, child.module)
            self.load_children(child)

    def _text(self, tree: ModuleTree, written: Expression, name: str) -> str | None:
        value = value_of(written, _EarlyScope(self._host, self._configuration, tree, {}))
        if value.is_null and name == "version":
            return None
        if value.kind != "string" or value.is_null or value.marks or not value.known:
            raise error_at(
                written.pos, f"{name} must be a string that is known, and neither sensitive nor ephemeral"
            )
        return value.data

    def _location(self, tree: ModuleTree, call: ModuleCall) -> tuple[str, str | None]:
        source = self._text(tree, call.source, "source") or ""
        version = call.version and self._text(tree, call.version, "version")
        key = ".".join(filter(None, (self._configuration.key, *tree.path, call.name)))
        request = ModuleRequest(key, source, version, position_of(call.pos))
        return self.located(
            request, tree.module.directory, tree.package, call.source.pos, (call.version or call).pos
        )

    def located(
        self, request: ModuleRequest, start: str, package: str | None, source_pos: Pos, version_pos: Pos
    ) -> tuple[str, str | None]:
        """Its directory and its package, for a caller in those two."""
        source = request.source.replace("\\", "/")
        if not source.startswith(("./", "../")):
            try:
                return self._resolver(request)
            except Refusal as refusal:
                raise unsupported(source_pos, refusal.construct, refusal.hint) from None
        if request.version is not None:
            raise error_at(version_pos, "a local module has no version", "Remove it.")
        directory = posixpath.normpath(posixpath.join(start, source))
        if package is not None and not is_below(directory, package):
            raise error_at(source_pos, "this path leaves the package that its module came in")
        return directory, package

    def module(self, directory: str, source_pos: Pos, call_pos: Pos) -> Module:
        if directory not in self._modules:
            files = self._configuration.files
            if not (paths := module_files(files, directory)):
                start = (
                    "the project's root"
                    if len(self._modules) == 1 and self._configuration.key
                    else "the directory of the file that it is in"
                )
                raise error_at(
                    source_pos, f"there is no .tf file in {quote(directory)}", f"A source starts at {start}."
                )
            files.admit(directory)
            self._modules[directory] = read_module(files, directory, paths)
            self._configuration.notes += self._modules[directory].notes
        for each in self._modules[directory].imports:
            raise error_at(each.pos, "import is allowed only in the root module", also=[call_pos])
        return self._modules[directory]

    def _check_arguments(self, call: ModuleCall, child: Module) -> None:
        for name, argument in call.arguments.items():
            if name not in child.variables:
                raise error_at(
                    argument.pos,
                    f"module.{call.name} has no variable named {shown(name)}",
                    near(name, child.variables),
                )
            if deprecated := child.variables[name].deprecated:
                self._configuration.notes.append(
                    f"{position_of(argument.pos)}: {name} is deprecated: {deprecated}"
                )
        for name, variable in child.variables.items():
            if variable.default is None and name not in call.arguments:
                raise error_at(
                    call.pos,
                    f"module.{call.name} needs the argument {name}",
                    f"Add `{name} = ...`.",
                    also=[variable.pos],
                )


class _EarlyScope(Scope):
    """For a module's source, which is needed before any provider or instance exists."""

    __slots__ = ("_configuration", "_tree", "_values")

    def __init__(
        self,
        host: Host,
        configuration: Configuration,
        tree: ModuleTree,
        values: dict[tuple[ModuleTree, Expression], Value | None],
    ) -> None:
        super().__init__(host)
        self._configuration, self._tree = configuration, tree
        self._values = values  # None for those that are being evaluated

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        (kind, name, taken), tree = target_of(reference), self._tree
        if kind == "local" and name in tree.module.locals:
            return self._value(tree, tree.module.locals[name].expression()), taken
        if kind == "var" and tree.call is None and self._configuration.key:
            raise unsupported(reference.pos, "a source that reads an input from CUE", "Write the source out.")
        if kind == "var" and name in tree.module.variables:
            return final_value(tree.module.variables[name], self._given(name), f"var.{name}"), taken
        if kind == "path":
            return path_value(name, tree.module.directory, self.host, reference.pos), taken
        if (kind, name) == ("terraform", "workspace"):
            return string(self._configuration.inputs.workspace), taken
        raise error_at(
            reference.pos, "a module's source and version can use only variables and locals that are declared"
        )

    def _given(self, name: str) -> Assignment | None:
        call, parent = self._tree.call, self._tree.parent
        if call is None or parent is None:
            return self._configuration.assignments.get(name)
        argument = call.arguments.get(name)
        return argument and Assignment(self._value(parent, argument.expression()), argument.pos)

    def _value(self, tree: ModuleTree, written: Expression) -> Value:
        if (tree, written) not in self._values:
            self._values[tree, written] = None
            self._values[tree, written] = value_of(
                written, _EarlyScope(self.host, self._configuration, tree, self._values)
            )
        if (value := self._values[tree, written]) is None:
            raise error_at(written.pos, "this refers to itself")
        return value
