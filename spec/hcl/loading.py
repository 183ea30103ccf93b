"""Loading a root module."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ...domain.address import Address
from ...domain.config.nodes import Declaration, Refactoring, Requirement, Results
from ...domain.values.schema import ProviderSchema
from . import limits
from .config import providers
from .config.tree import Configuration, ModuleResolver, local_modules_only, read_configuration
from .config.variables import Inputs
from .errors import Pos, Source
from .expressions.evaluator import value_of, within_limits
from .files import ProjectFiles
from .graph.building import Builder
from .graph.checking import check_expression, check_modules
from .graph.expansions import Round
from .graph.instances import ModuleInstance
from .graph.lazy import Evaluation
from .graph.nodes import Graph
from .graph.refactoring import check_refactoring, refactoring_of
from .graph.schemas import Schemas
from .graph.scopes import InstanceScope
from .handover import declaration_of
from .syntax.parser import parse_expression
from .values.value import Value

if TYPE_CHECKING:
    from ..display import Shown

_START = Pos(Source("", "", generated=True), 0)


def read(
    files: ProjectFiles, inputs: Inputs | None = None, resolver: ModuleResolver = local_modules_only
) -> Configuration:
    """Parses the root and all that it calls. It needs no provider."""
    with within_limits(_START):
        return read_configuration(files, inputs or Inputs(), resolver)


def requirements(configuration: Configuration) -> list[Requirement]:
    return providers.requirements(configuration.root)


class Spec:
    """It reads nothing but its arguments, so an old snapshot means what it meant."""

    package_name = None

    def __init__(self, configuration: Configuration, schema_of: Callable[[str], ProviderSchema]) -> None:
        self.configuration = configuration
        self._declaration: Declaration | None = None
        self._schemas = Schemas(schema_of)
        with within_limits(_START):
            self._providers = providers.Providers(configuration.root)
            self._checked = check_modules(configuration, self._schemas)

    def _root(self, results: Results) -> ModuleInstance:
        deciding, blind = (Evaluation(self.configuration.host(), each) for each in (results, {}))
        return ModuleInstance(
            Round(self.configuration, self._checked, deciding, blind), self.configuration.root
        )

    def graph(self, results: Results) -> Graph:
        """All that it declares, with these results deciding `count` and `for_each`."""
        with within_limits(_START):
            root = self._root(results)
            graph = Builder(root, self._providers).graph()
            check_refactoring(root)
        return graph

    def refactoring(self, recorded: Mapping[Address, str]) -> Refactoring:
        """`recorded` has the type of each managed record, by address."""
        return refactoring_of(self.configuration.root, recorded)

    @property
    def declaration(self) -> Declaration:
        self._declaration = self._declaration or self._declared({})
        return self._declaration

    def _declared(self, results: Results) -> Declaration:
        with limits.deep_calls():
            return declaration_of(
                self.graph(results), self.refactoring, self.configuration.notes, self._declared
            )

    def value(self, expression: str, results: Results) -> Value:
        """In the root's scope."""
        written = parse_expression(Source("expression", expression))
        with within_limits(written.pos):
            check_expression(self.configuration, self._schemas, written)
            root = self._root(results)
            return value_of(written, InstanceScope(root.round.deciding, root, "expression"))

    def evaluate(
        self,
        expression: str | None,
        results: Results,
        *,
        concrete: bool = False,
        optional: bool = False,
        reveal: bool = False,
    ) -> "Shown":
        """As `tofu console` shows it. With no expression, all that the root names."""
        from .display import everything_in, shown

        value = self.value(expression or everything_in(self.configuration.root.module), results)
        return shown(value, concrete=concrete, reveal=reveal)


def load(configuration: Configuration, schema_of: Callable[[str], ProviderSchema]) -> Spec:
    return Spec(configuration, schema_of)
