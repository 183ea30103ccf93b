"""A module whose caller is written in CUE."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from ...domain.address import Address, format_address, quote
from ...domain.config.nodes import Declaration, Requirement, Results, Snapshot
from ...domain.values.schema import ProviderSchema
from ...domain.values.value import UNKNOWN, Marked, ValuePath, value_at
from . import limits
from .config import providers
from .config.providers import OuterProviders
from .config.tree import Configuration, ModuleRequest, ModuleTree, VariableSource, read_called
from .config.variables import Assignment, Inputs
from .errors import Pos, error_at, near, position_of
from .expressions.evaluator import within_limits
from .graph.building import Builder
from .graph.checking import CheckedModule, check_modules
from .graph.expansions import Round
from .graph.instances import ModuleInstance
from .graph.lazy import Evaluation
from .graph.plain_values import typed_value
from .graph.refactoring import check_refactoring, refactoring_of
from .graph.schemas import Schemas
from .handover import declaration_of
from .snapshots import WorkingTree, stored_files, stored_modules
from .values.types import DYNAMIC


@dataclass(frozen=True, slots=True)
class Caller:
    steps: ValuePath  # of its address
    pos: Pos
    start: Address  # the node that all within the module waits for
    inputs: Mapping[str, tuple[Address, Pos]]  # each with the node that gives it
    providers: OuterProviders


class CalledModule:
    def __init__(self, configuration: Configuration) -> None:
        self._configuration, self._module = configuration, configuration.root.module
        self._checked: dict[ModuleTree, CheckedModule] | None = None
        self.outputs = list(self._module.outputs)
        self.provider_names = [
            *self._module.required_providers,
            *(each.provider.name for each in self._module.resources.values()),
        ]

    def requirements(self) -> list[Requirement]:
        return providers.requirements(self._configuration.root)

    def provider_source(self, name: str) -> str:
        return providers.source_of(self._module, name)

    def provider_name(self, source: str) -> str:
        named = (name for name in self.provider_names if self.provider_source(name) == source)
        return next(named, source.rpartition("/")[2])

    def is_secret(self, name: str) -> bool:
        variable = self._module.variables.get(name)
        return variable is not None and (variable.sensitive or variable.ephemeral)

    def declaration(
        self, caller: Caller, deciding: Results, blind: Results, schema_of: Callable[[str], ProviderSchema]
    ) -> Declaration:
        """Its outputs are nodes, at `outputs.NAME`. It depends on nodes that are the caller's."""
        self._check_inputs(caller)
        sources = {
            name: VariableSource(address, partial(_assignment, pos), pos)
            for name, (address, pos) in caller.inputs.items()
        }
        configuration = replace(self._configuration, sources=sources)
        with limits.deep_calls(), within_limits(caller.pos):
            self._checked = self._checked or check_modules(configuration, Schemas(schema_of))
            seeing, unseeing = (Evaluation(configuration.host(), each) for each in (deciding, blind))
            round = Round(
                configuration, self._checked, seeing, unseeing, caller.steps, frozenset({caller.start})
            )
            root = ModuleInstance(round, configuration.root)
            given = providers.Providers(configuration.root, caller.providers, root.prefix)
            graph = Builder(root, given).graph()
            check_refactoring(root)
        declared = declaration_of(
            graph, partial(refactoring_of, configuration.root, within=caller.steps), configuration.notes
        )
        return replace(
            declared, calls={**declared.calls, format_address(caller.steps): position_of(caller.pos)}
        )

    def _check_inputs(self, caller: Caller) -> None:
        address, variables = format_address(caller.steps), self._module.variables
        for name, (_, pos) in caller.inputs.items():
            if name not in variables:
                what = f"{address} has no variable named {quote(name)}"
                raise error_at(pos, what, near(name, variables), hides_literals=True)
        for name, variable in variables.items():
            if variable.default is None and name not in caller.inputs:
                hint = f"Add `inputs: {format_address([name])}: ...`."
                raise error_at(caller.pos, f"{address} needs the input {name}", hint, also=[variable.pos])


class ModuleLibrary:
    """A snapshot's modules. Each is read when it is first called, which may wait for a condition."""

    def __init__(self, snapshot: Snapshot) -> None:
        assert snapshot.terraform is not None
        self._tree = tree = snapshot.working if isinstance(snapshot.working, WorkingTree) else None
        self._files = tree.files if tree else stored_files(snapshot)
        self._resolve = tree.resolve if tree else stored_modules(snapshot)
        self._inputs = Inputs(workspace=snapshot.terraform.workspace, system=snapshot.terraform.facts)
        self._by_key: dict[str, CalledModule] = {}
        self._by_source: dict[str, CalledModule] = {}  # those with no package, whose place hangs on the key

    def module(self, steps: ValuePath, source: str, version: str | None, pos: Pos) -> CalledModule:
        key = ".".join(
            re.sub(r"[^\w-]", lambda odd: f"%{ord(odd[0]):02X}", str(step)) or "%" for step in steps
        )
        if found := self._by_key.get(key) or (version is None and self._by_source.get(source)):
            return found
        with within_limits(pos):
            request = ModuleRequest(key, source, version, position_of(pos))
            configuration = read_called(self._files, self._inputs, self._resolve, request, pos)
        if self._tree:
            self._tree.note_facts()
        module = self._by_key[key] = CalledModule(configuration)
        if not any(each.package for each in configuration.root.walk()):
            self._by_source[source] = module
        return module


def _assignment(pos: Pos, result: Marked | None) -> Assignment:
    if result is None:
        return Assignment(typed_value(UNKNOWN, DYNAMIC), pos)
    value = typed_value(value_at(result.value, ("value",)), DYNAMIC, {path[1:] for path in result.secret})
    return Assignment(value.marked(frozenset(result.ephemeral.values())), pos)
