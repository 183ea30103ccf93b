"""From the instances to the graph: each node with its dependencies, and what must wait to be decided."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ....domain.address import Address, format_address
from ....domain.config.nodes import NodeKind, Results
from ....domain.graph import find_cycle, in_order, reachable, reversed_edges
from ....domain.values.value import Marked
from .. import limits
from ..config.blocks import Check, Output, Variable
from ..config.providers import ProviderConfiguration, Providers
from ..config.targets import target_of
from ..config.variables import UNSET_TEXT
from ..errors import Pos, error_at
from ..expressions.evaluator import exceeded, within_limits
from ..values.types import DYNAMIC
from ..values.value import Misfit
from .conditions import enforce, failures
from .dependencies import awaited, decided_by, known_key, of_block, reads, reads_of
from .expansions import Expansion, Round
from .imports import import_ids
from .instances import ModuleInstance, ResourceInstance
from .lazy import Dependencies, Evaluation, Lazy, cycle
from .nodes import CheckBlock, Graph, GraphNode, ReplaceTrigger, UndecidedPart
from .plain_values import MarkedPaths
from .scopes import APPLY_TIME, InstanceScope
from .secret_values import secret_values

_Result = TypeVar("_Result")


def on_results(round: Round, pos: Pos, work: Callable[[Evaluation], _Result]) -> Callable[[Results], _Result]:
    def run(results: Results) -> _Result:
        with within_limits(pos):
            return work(round.evaluation(results))

    return run


class Builder:
    def __init__(self, root: ModuleInstance, providers: Providers) -> None:
        self._root, self._round, self._providers = root, root.round, providers
        self._nodes: dict[Address, GraphNode] = {}
        self._gaps: dict[Address, tuple[Pos, Dependencies]] = {}  # the blocks whose instances are unknown
        self._checks: list[CheckBlock] = []
        self._calls: dict[Address, Pos] = {}
        self._conditions: list[Lazy] = []  # those that read results
        self._behind: dict[Address, Dependencies] = {}  # a reader also waits for all that lies behind these
        self._sources = {each.address for each in root.round.configuration.sources.values()}
        self._edges = 0

    def graph(self) -> Graph:
        for configuration in self._providers.configurations:
            if not configuration.is_callers:
                self._add_provider(configuration)
        for variable in self._root.tree.module.variables.values():
            if variable.ephemeral and not self._round.steps:
                self._add_ephemeral_variable(variable)
        for module in self._root.walk():
            self._add_module(module)
        for output in self._root.tree.module.outputs.values():
            self._add_output(output)
        edges = {at: node.dependencies for at, node in self._nodes.items()}
        edges |= {at: tuple(sorted(dependencies)) for at, (_, dependencies) in self._gaps.items()}
        if loop := find_cycle(
            {at: [each for each in others if each in edges] for at, others in edges.items()}
        ):
            raise cycle([(at, self._pos(at)) for at in loop[:-1]])
        for address, import_id in import_ids(self._root, self._providers).items():
            self._nodes[address].import_id = import_id
        self._settle_waiting(edges)
        for value in self._conditions:
            self._enforce_when_ready(value)
        undecided = self._undecided(edges)
        return Graph(
            self._nodes, undecided, tuple(self._checks), self._calls, tuple(secret_values(self._root))
        )

    def _pos(self, address: Address) -> Pos:
        return self._gaps[address][0] if address in self._gaps else self._nodes[address].pos

    def _listed(self, dependencies: Dependencies, pos: Pos) -> tuple[Address, ...]:
        self._edges += len(dependencies)
        if self._edges > limits.DEPENDENCIES:
            raise exceeded(pos, limits.LimitExceeded(limits.DEPENDENCIES, "dependencies"))
        if APPLY_TIME in dependencies and APPLY_TIME not in self._nodes:
            self._nodes[APPLY_TIME] = GraphNode(
                APPLY_TIME, NodeKind.APPLY_TIME, pos, lambda _: Marked({}), ()
            )
        return tuple(sorted(dependencies))

    def _add_provider(self, configuration: ProviderConfiguration) -> None:
        block, instance = configuration.block, configuration.instance
        node = GraphNode(
            instance.address,
            NodeKind.PROVIDER,
            configuration.pos,
            lambda _: Marked({}),
            (),
            provider=instance,
        )
        self._nodes[node.address] = node
        if block is None or block.is_empty:
            return
        module = self._root
        for name in configuration.tree.path:
            module = (module.calls[name].instances() or {})[None]
        body, uses = module.checked.providers[block]
        node.dependencies = self._listed(reads(uses, module), block.pos)
        node.configure = on_results(
            self._round,
            block.pos,
            lambda evaluation: body.configuration(
                InstanceScope(evaluation, module, node.address), node.address
            ),
        )

    def _add_ephemeral_variable(self, variable: Variable) -> None:
        """No snapshot holds its value, so it is read as a secret variable of the environment is."""
        configuration = self._round.configuration
        is_given = (
            variable.name in configuration.assignments or variable.name in configuration.inputs.withheld
        )
        may_be_unset = variable.default is not None and not is_given
        settings = Marked(
            {"name": f"TF_VAR_{variable.name}", "default": UNSET_TEXT if may_be_unset else None}
        )
        address = configuration.sources[variable.name].address
        self._nodes[address] = GraphNode(address, NodeKind.SECRET_ENV, variable.pos, lambda _: settings, ())

    def _add_module(self, module: ModuleInstance) -> None:
        written = module.tree.module
        if call := module.expansion:
            self._calls[call.address] = self._calls[call.address_of(module.key)] = call.block.pos
        for name, variable in written.variables.items():
            # A default that nothing validates cannot be wrong.
            if variable.validations or module.expansion is None or name in module.expansion.block.arguments:
                self._check_value(module.named("var", name), has_conditions=bool(variable.validations))
        for name in written.locals:
            self._check_value(module.named("local", name), has_conditions=False)
        for name, output in written.outputs.items() if module.expansion else ():
            self._check_value(module.named("output", name), has_conditions=bool(output.preconditions))
        for expansion in (*module.resources.values(), *module.calls.values()):
            if expansion.instances() is None:
                self._gaps[expansion.address] = expansion.block.pos, expansion.decided_by()
                self._listed(expansion.decided_by(), expansion.block.pos)
        for expansion in module.resources.values():
            for instance in (expansion.instances() or {}).values():
                self._add_resource(instance)
        for check in written.checks:
            self._add_check(module, check)

    def _check_value(self, value: Lazy, *, has_conditions: bool) -> None:
        """An error counts even where no node reads the value."""
        if not value.dependencies():
            value.value(self._round.blind)
        elif has_conditions or value.dependencies() <= self._sources:
            self._conditions.append(value)

    def _enforce_when_ready(self, value: Lazy) -> None:
        """It has no node of its own, so the last of its dependencies to get a result enforces it."""
        dependencies, evaluate = value.dependencies(), on_results(self._round, value.pos, value.value)

        def check(results: Results) -> None:
            if all(each in results for each in dependencies):
                evaluate(results)

        check(self._round.deciding.results)  # they may all have been planned before this round
        for address in dependencies & self._nodes.keys():
            self._nodes[address].result_checks.append(check)

    def _add_resource(self, instance: ResourceInstance) -> None:
        module, block, address = instance.expansion.module, instance.expansion.block, instance.address
        checked, lifecycle = module.checked.resources[block], block.lifecycle
        provider = self._providers.named(module.tree, block.provider).instance

        def configure(evaluation: Evaluation) -> Marked:
            scope = InstanceScope(evaluation, module, address, instance)
            if lifecycle.preconditions:
                enforce(lifecycle.preconditions, scope, address)
            return checked.body.configuration(scope, address)

        def check_result(evaluation: Evaluation) -> None:
            enforce(lifecycle.postconditions, InstanceScope(evaluation, module, address, instance), address)

        dependencies = reads(checked.uses, module, instance).union(
            decided_by(instance), awaited(block.depends_on, module), module.inherited(), (provider.address,)
        )
        node = self._nodes[address] = GraphNode(
            address,
            NodeKind(block.mode),
            block.pos,
            on_results(self._round, block.pos, configure),
            self._listed(dependencies, block.pos),
            block.type,
            provider,
            lifecycle,
            check=block.check and f"{module.prefix}check.{block.check}",
        )
        if checked.triggers:
            node.triggers = tuple(self._triggers(instance))
        if lifecycle.postconditions:
            node.result_checks.append(on_results(self._round, block.pos, check_result))
        if block.mode != "resource":
            self._note_waiting(node, instance)

    def _triggers(self, instance: ResourceInstance) -> Iterable[ReplaceTrigger]:
        module = instance.expansion.module
        for name, written_key, path, pos in module.checked.resources[instance.expansion.block].triggers:
            followed: Expansion = module.resources[name]
            instances = followed.instances()
            if instances is not None and written_key is not None:
                key = known_key(followed, written_key, frozenset(), instance) if followed.is_keyed else None
                if key is None or key not in instances:
                    raise error_at(pos, f"{instance.address}: {name} has no such instance")
                instances = {key: instances[key]}
            yield from (ReplaceTrigger(each.address, path, pos) for each in (instances or {}).values())

    def _note_waiting(self, node: GraphNode, instance: ResourceInstance) -> None:
        """OpenTofu reads at once through a local or a variable, and waits for what is named outright."""
        module, block = instance.expansion.module, instance.expansion.block
        references = list(module.checked.resources[block].uses.references)
        if block.repetition:
            references += module.checked.uses[block.repetition.expression].references
        references += [(each, frozenset()) for each in block.depends_on]
        named = [
            of_block(each, bound, module, instance)
            for each, bound in references
            if target_of(each).kind == "resource"
        ]
        node.waits_for = tuple(frozenset(node.dependencies) & frozenset().union(*named))
        indirect = [each for each in block.depends_on if target_of(each).kind != "resource"]
        has_conditions = block.lifecycle.preconditions or block.lifecycle.postconditions
        self._behind[node.address] = (
            frozenset(node.dependencies)
            if has_conditions
            else awaited(indirect, module) | module.awaited_by_call()
        )

    def _settle_waiting(self, edges: dict[Address, tuple[Address, ...]]) -> None:
        closures = {
            start: reachable(start, lambda at: edges.get(at, ())) for start in set(self._behind.values())
        }
        for address, start in self._behind.items():
            # What is no node here is a caller's in CUE, which knows what lies behind it.
            found = closures[start].union(self._nodes[address].waits_for) - self._gaps.keys()
            self._nodes[address].waits_for = tuple(
                sorted(
                    at for at in found if at not in self._nodes or self._nodes[at].kind is NodeKind.RESOURCE
                )
            )

    def _add_output(self, output: Output) -> None:
        steps = (*self._round.steps, "outputs") if self._round.steps else ()
        address, value = format_address([*steps, output.name]), self._root.named("output", output.name)
        settings = {"description": output.description, "sensitive": output.sensitive}

        def configure(evaluation: Evaluation) -> Marked:
            marks = MarkedPaths()
            try:
                return marks.around(
                    {"value": marks.plain(value.value(evaluation), DYNAMIC, ("value",)), **settings}
                )
            except Misfit as misfit:
                raise error_at(
                    output.value.pos, f"the output {output.name} cannot be recorded: {misfit.what}"
                ) from None

        dependencies = self._listed(value.dependencies(), output.pos)
        self._nodes[address] = GraphNode(
            address, NodeKind.OUTPUT, output.pos, on_results(self._round, output.pos, configure), dependencies
        )

    def _add_check(self, module: ModuleInstance, check: Check) -> None:
        address = f"{module.prefix}check.{check.name}"
        dependencies = reads_of(
            [part for each in check.assertions for part in (each.condition, each.message)], module
        )
        failed = on_results(
            self._round,
            check.pos,
            lambda evaluation: list(
                failures(check.assertions, InstanceScope(evaluation, module, address), address)
            ),
        )
        self._checks.append(CheckBlock(address, check.pos, self._listed(dependencies, check.pos), failed))

    def _undecided(self, edges: dict[Address, tuple[Address, ...]]) -> tuple[UndecidedPart, ...]:
        """Takes out of the nodes all that reads a block whose instances are unknown."""
        if not self._gaps:
            return ()
        readers = reversed_edges(edges)
        deferred = reachable(self._gaps, readers.__getitem__)
        nearest: dict[Address, Dependencies] = {}
        for address in in_order({at: others for at, others in edges.items() if at in deferred}):
            nearest[address] = frozenset().union(*[nearest.get(each, (each,)) for each in edges[address]])
        parts = tuple(
            UndecidedPart(at, self._pos(at), self._listed(nearest[at], self._pos(at)))
            for at in edges
            if at in deferred
        )
        self._nodes = {at: node for at, node in self._nodes.items() if at not in deferred}
        return parts
