"""The instances of modules and resources. Each is made when something first asks for it."""

from collections.abc import Callable, Iterator

from ....domain.address import format_address
from ....domain.errors import InvalidSpec
from ....domain.values.value import Marked, ValuePath
from ..config.blocks import Key, ModuleCall, Output, Resource, Variable
from ..config.tree import ModuleTree
from ..config.variables import Assignment, final_value
from ..errors import error_at
from ..expressions.evaluator import value_of
from ..syntax.tree import Expression
from ..values.value import (
    SENSITIVE_MARKS,
    Value,
    all_marks,
    is_ephemeral,
    object_of,
)
from .conditions import enforce, failures
from .dependencies import all_of, awaited, decided_by, reads_of
from .expansions import Expansion, Round
from .lazy import Dependencies, Evaluation, Lazy
from .plain_values import typed_value
from .scopes import InstanceScope


class ResourceInstance:
    __slots__ = ("_result", "_value", "address", "expansion", "key")

    def __init__(self, expansion: "Expansion[Resource, ResourceInstance]", key: Key) -> None:
        self.expansion, self.key, self.address = expansion, key, expansion.address_of(key)
        self._result: Marked | None = None
        self._value: Value | None = None

    def read_whole(self) -> Dependencies:
        return frozenset((self.address,))

    def output(self, name: str) -> None:
        """Only a module has any."""

    def value(self, evaluation: Evaluation) -> Value:
        result, block = evaluation.results.get(self.address), self.expansion.block
        if self._value is None or result is not self._result:
            shape = self.expansion.module.checked.resources[block].shape
            value = (
                shape.unplanned
                if result is None
                else shape.with_schema_marks(typed_value(result.value, shape.type, result.secret))
            )
            self._result, self._value = (
                result,
                value.marked(frozenset({self.address})) if block.mode == "ephemeral" else value,
            )
        return self._value


class ModuleInstance:
    def __init__(
        self,
        round: Round,
        tree: ModuleTree,
        expansion: "Expansion[ModuleCall, ModuleInstance] | None" = None,
        key: Key = None,
    ) -> None:
        self.round, self.tree, self.expansion, self.key = round, tree, expansion, key
        self.checked = round.checked[tree]
        self.steps: ValuePath = (
            round.steps if expansion is None else expansion.steps if key is None else (*expansion.steps, key)
        )
        self.prefix = f"{format_address(self.steps)}." if self.steps else ""
        self.resources: dict[str, Expansion[Resource, ResourceInstance]] = {
            name: Expansion(self, each, ResourceInstance) for name, each in tree.module.resources.items()
        }
        self.calls: dict[str, Expansion[ModuleCall, ModuleInstance]] = {
            name: Expansion(self, each, self._child) for name, each in tree.module.calls.items()
        }
        self._values: dict[tuple[str, str], Lazy] = {}

    def _child(self, expansion: "Expansion[ModuleCall, ModuleInstance]", key: Key) -> "ModuleInstance":
        tree = self.tree.children[expansion.block.name]
        self.round.count(len(tree.module.resources) + len(tree.children), expansion.block.pos)
        return ModuleInstance(self.round, tree, expansion, key)

    def walk(self) -> "Iterator[ModuleInstance]":
        yield self
        for call in self.calls.values():
            for child in (call.instances() or {}).values():
                yield from child.walk()

    def block_named(self, name: str) -> Expansion | None:
        """By "module.net" or "aws_vpc.this"."""
        return (
            self.calls.get(name.removeprefix("module."))
            if name.startswith("module.")
            else self.resources.get(name)
        )

    def lazy(self, name: str, written: Expression) -> Lazy:
        return Lazy(
            self.round.trail,
            name,
            written.pos,
            lambda: reads_of([written], self),
            lambda evaluation: value_of(written, InstanceScope(evaluation, self, name)),
        )

    def named(self, kind: str, name: str) -> Lazy:
        """The kinds are "var", "local", "output", and "given" for a variable before its validation."""
        if (found := self._values.get((kind, name))) is None:
            module = self.tree.module
            if kind == "local":
                found = self.lazy(f"{self.prefix}local.{name}", module.locals[name].expression())
            elif kind == "output":
                found = self._output(module.outputs[name])
            else:
                found = (self._validated if kind == "var" else self._given)(module.variables[name])
            self._values[kind, name] = found
        return found

    def output(self, name: str) -> Lazy | None:
        return self.named("output", name) if name in self.tree.module.outputs else None

    def _given(self, variable: Variable) -> Lazy:
        address, call = f"{self.prefix}var.{variable.name}", self.expansion
        argument = call.block.arguments.get(variable.name) if call else None
        if call is None and (source := self.round.configuration.sources.get(variable.name)):
            return Lazy(
                self.round.trail,
                address,
                variable.pos,
                lambda: frozenset((source.address,)),
                lambda evaluation: final_value(
                    variable, source.assignment(evaluation.results.get(source.address)), address
                ),
            )

        def compute(evaluation: Evaluation) -> Value:
            given = None if call else self.round.configuration.assignments.get(variable.name)
            if call and argument:
                scope, is_secret = (
                    InstanceScope(evaluation, call.module, address, self),
                    variable.sensitive or variable.ephemeral,
                )
                given = Assignment(
                    value_of(argument.expression(), scope, hides_literals=is_secret), argument.pos
                )
            return final_value(variable, given, address)

        def find() -> Dependencies:
            return reads_of([argument.expression()], call.module, self) if call and argument else frozenset()

        return Lazy(self.round.trail, address, argument.pos if argument else variable.pos, find, compute)

    def _validated(self, variable: Variable) -> Lazy:
        given = self.named("given", variable.name)
        if not variable.validations:
            return given
        written = [part for each in variable.validations for part in (each.condition, each.message)]

        def compute(evaluation: Evaluation) -> Value:
            value = given.value(evaluation)
            scope = InstanceScope(evaluation, self, given.name, variables="given")
            for failure in failures(variable.validations, scope, given.name):
                raise self._at_caller(variable, failure)
            return value

        return Lazy(
            self.round.trail,
            given.name,
            variable.pos,
            lambda: given.dependencies() | reads_of(written, self, variables="given"),
            compute,
        )

    def _at_caller(self, variable: Variable, error: InvalidSpec) -> InvalidSpec:
        """With the line of CUE that gave the value, where one did."""
        source = None if self.expansion else self.round.configuration.sources.get(variable.name)
        if source is None or source.pos is None:
            return error
        placed = error_at(
            source.pos, error.what, error.hint, hides_literals=variable.sensitive or variable.ephemeral
        )
        placed.where = (*placed.where, *error.where)
        return placed

    def _output(self, output: Output) -> Lazy:
        address = f"{self.prefix}output.{output.name}"
        written = [
            output.value,
            *(part for each in output.preconditions for part in (each.condition, each.message)),
        ]

        def compute(evaluation: Evaluation) -> Value:
            scope = InstanceScope(evaluation, self, address)
            enforce(output.preconditions, scope, address)
            value = value_of(output.value, scope, hides_literals=output.sensitive or output.ephemeral)
            if not output.ephemeral and is_ephemeral(all_marks(value)):
                hint = "Pass it through ephemeralasnull(), or in a module set `ephemeral = true`."
                raise error_at(output.value.pos, f"{address} holds an ephemeral value", hint)
            if output.ephemeral and not is_ephemeral(value.marks):
                value = value.marked(all_marks(value) - SENSITIVE_MARKS or frozenset({address}))
            return value.marked(SENSITIVE_MARKS) if output.sensitive else value

        def find() -> Dependencies:
            return reads_of(written, self) | awaited(output.depends_on, self) | self.inherited()

        return Lazy(self.round.trail, address, output.pos, find, compute)

    def _of_call(self, kind: str, find: Callable[[], Dependencies]) -> Dependencies:
        if self.expansion is None:
            return frozenset()
        if (kind, "") not in self._values:
            name, pos = self.prefix.removesuffix("."), self.expansion.block.pos
            self._values[kind, ""] = Lazy(self.round.trail, name, pos, find, self.value)
        return self._values[kind, ""].dependencies()

    def awaited_by_call(self) -> Dependencies:
        """The `depends_on` of the calls that lead to it."""
        call = self.expansion
        return (
            self._of_call(
                "awaited", lambda: awaited(call.block.depends_on, call.module) | call.module.awaited_by_call()
            )
            if call
            else self.round.awaited
        )

    def inherited(self) -> Dependencies:
        """What all within it waits for: that, and whatever decided that it exists."""
        call = self.expansion
        return (
            self._of_call(
                "inherited", lambda: self.awaited_by_call() | decided_by(self) | call.module.inherited()
            )
            if call
            else self.round.awaited
        )

    def read_whole(self) -> Dependencies:
        """Whoever takes it as a whole waits for all that is in it."""

        def find() -> Dependencies:
            outputs = [self.named("output", name).dependencies() for name in self.tree.module.outputs]
            blocks = [
                each
                for each in (*self.resources.values(), *self.calls.values())
                if not (isinstance(each.block, Resource) and each.block.check)
            ]
            return self.inherited().union(*outputs, *[all_of(each) for each in blocks])

        return self._of_call("whole", find)

    def value(self, evaluation: Evaluation) -> Value:
        return object_of(
            {name: self.named("output", name).value(evaluation) for name in self.tree.module.outputs}
        )
