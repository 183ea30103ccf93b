"""The instances of modules and resources. Each is made when something first asks for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from ....domain.address import Address, format_address
from ....domain.nodes import Results
from ....domain.values import Marked, ValuePath
from .. import limits
from ..config.blocks import Key, ModuleCall, Output, Resource, Variable
from ..config.targets import target_of
from ..config.tree import Configuration, ModuleTree
from ..config.variables import Assignment, final_value
from ..errors import Pos, error_at
from ..expressions.evaluator import exceeded, value_of
from ..syntax.tree import Call, Expression, Reference
from ..values.types import DYNAMIC, KEYED, Type
from ..values.value import (
    DYNAMIC_UNKNOWN,
    SENSITIVE_MARKS,
    Value,
    all_marks,
    is_ephemeral,
    null,
    object_of,
    string,
    tuple_of,
)
from .checking import CheckedModule
from .conditions import enforce
from .dependencies import all_of, awaited, decided_by, reads_of
from .lazy import Dependencies, Evaluation, Lazy, Trail
from .plain_values import typed_value
from .repetition import keys_of
from .scopes import InstanceScope


@dataclass(slots=True)
class Round:
    """One expansion of a configuration, with the results that are at hand for `count` and `for_each`."""

    configuration: Configuration
    checked: dict[ModuleTree, CheckedModule]
    deciding: Evaluation
    blind: Evaluation  # with no results, so that an instance has the same dependencies in every round
    trail: Trail = field(default_factory=Trail)
    instances: int = 0

    def count(self, instances: int, pos: Pos) -> None:
        self.instances += instances
        if self.instances > limits.INSTANCES:
            raise exceeded(pos, limits.LimitExceeded(limits.INSTANCES, "instances"))

    def evaluation(self, results: Results) -> Evaluation:
        return Evaluation(self.configuration.host(), results)


_Block = TypeVar("_Block", Resource, ModuleCall)
_Instance = TypeVar("_Instance", "ResourceInstance", "ModuleInstance")


class Expansion(Generic[_Block, _Instance]):
    """The instances of one block, in one instance of its module."""

    __slots__ = (
        "_instances",
        "_is_expanded",
        "_make",
        "_whole",
        "address",
        "block",
        "module",
        "repetition",
        "steps",
    )

    def __init__(
        self, module: "ModuleInstance", block: _Block, make: "Callable[[Expansion, Key], _Instance]"
    ) -> None:
        self.module, self.block, self._make = module, block, make
        self.steps: ValuePath = (*module.steps, *block.steps)
        self.address = format_address(self.steps)
        self.repetition = block.repetition and module.lazy(
            f"{block.repetition.kind} of {self.address}", block.repetition.expression
        )
        self._instances: dict[Key, _Instance] | None = None
        self._is_expanded = False
        self._whole: Lazy | None = None

    @property
    def is_keyed(self) -> bool:
        return self.block.repetition is not None and self.block.repetition.kind != "enabled"

    def instances(self) -> dict[Key, _Instance] | None:
        """None while they are undecided."""
        if not self._is_expanded:
            round, written = self.module.round, self.block.repetition
            keys = (
                keys_of(written, self.repetition.value(round.deciding))
                if written and self.repetition
                else [None]
            )
            round.count(len(keys or ()), self.block.pos)
            self._instances = None if keys is None else {key: self._make(self, key) for key in keys}
            self._is_expanded = True
        return self._instances

    def decided_by(self) -> Dependencies:
        return self.repetition.dependencies() if self.repetition else frozenset()

    def paired_with(self, key: Key) -> "ResourceInstance | None":
        """Under `for_each = RESOURCE` or `count = length(RESOURCE)`, the instance of the same key."""
        if (repetition := self.block.repetition) is None:
            return None
        written = repetition.expression
        if (
            repetition.kind == "count"
            and isinstance(written, Call)
            and written.name == "length"
            and not written.expands_last
        ):
            written = written.arguments[0]
        if not isinstance(written, Reference):
            return None
        kind, name, taken = target_of(written)
        if kind != "resource" or taken < len(written.steps) or key is None:
            return None
        return (self.module.resources[name].instances() or {}).get(key)

    def each_value(self, key: Key, evaluation: Evaluation) -> Value:
        assert self.repetition is not None and isinstance(key, str)
        if paired := self.paired_with(key):
            return paired.value(evaluation)
        collection = self.repetition.value(evaluation)
        if collection.kind == "set":
            return string(key)
        # Only results that a plan imagines can lack a key that was decided.
        found = collection.data.get(key) if collection.kind in KEYED and collection.depth else None
        return (found or DYNAMIC_UNKNOWN).marked(collection.marks)

    def value(self, evaluation: Evaluation) -> Value:
        instances = self.instances()
        if instances is None:
            return DYNAMIC_UNKNOWN
        if not self.is_keyed:
            is_resource = isinstance(self.block, Resource)
            return (
                instances[None].value(evaluation)
                if instances
                else null(self._resource_type() if is_resource else DYNAMIC)
            )
        return self.whole().value(evaluation)

    def _resource_type(self) -> Type:
        assert isinstance(self.block, Resource)
        return self.module.checked.resources[self.block].shape.type

    def whole(self) -> Lazy:
        """A tuple or an object of all its instances, which many may read."""
        if self._whole is None:
            self._whole = Lazy(
                self.module.round.trail, self.address, self.block.pos, self._all_read, self._all_values
            )
        return self._whole

    def _all_read(self) -> Dependencies:
        return frozenset().union(*[each.read_whole() for each in (self.instances() or {}).values()])

    def _all_values(self, evaluation: Evaluation) -> Value:
        values = {key: each.value(evaluation) for key, each in (self.instances() or {}).items()}
        if self.block.repetition and self.block.repetition.kind == "count":
            return tuple_of(list(values.values()))
        return object_of({str(key): each for key, each in values.items()})


def _address_of(expansion: Expansion, key: Key) -> Address:
    return expansion.address if key is None else format_address((*expansion.steps, key))


class ResourceInstance:
    __slots__ = ("_result", "_value", "address", "expansion", "key")

    def __init__(self, expansion: "Expansion[Resource, ResourceInstance]", key: Key) -> None:
        self.expansion, self.key, self.address = expansion, key, _address_of(expansion, key)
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
            () if expansion is None else expansion.steps if key is None else (*expansion.steps, key)
        )
        self.prefix = f"{_address_of(expansion, key)}." if expansion else ""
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
            enforce(
                variable.validations,
                InstanceScope(evaluation, self, given.name, variables="given"),
                given.name,
            )
            return value

        return Lazy(
            self.round.trail,
            given.name,
            variable.pos,
            lambda: given.dependencies() | reads_of(written, self, variables="given"),
            compute,
        )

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
            else frozenset()
        )

    def inherited(self) -> Dependencies:
        """What all within it waits for: that, and whatever decided that it exists."""
        call = self.expansion
        return (
            self._of_call(
                "inherited", lambda: self.awaited_by_call() | decided_by(self) | call.module.inherited()
            )
            if call
            else frozenset()
        )

    def read_whole(self) -> Dependencies:
        """Whoever takes it as a whole waits for all that is in it."""

        def find() -> Dependencies:
            outputs = [self.named("output", name).dependencies() for name in self.tree.module.outputs]
            blocks = [
                each
                for each in (*self.resources.values(), *self.calls.values())
                if not getattr(each.block, "check", None)
            ]
            return self.inherited().union(*outputs, *[all_of(each) for each in blocks])

        return self._of_call("whole", find)

    def value(self, evaluation: Evaluation) -> Value:
        return object_of(
            {name: self.named("output", name).value(evaluation) for name in self.tree.module.outputs}
        )
