"""What `count`, `for_each` and `enabled` make of one block."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Generic, TypeVar

from ....domain.address import Address, format_address
from ....domain.config.nodes import Results
from ....domain.values.value import ValuePath
from .. import limits
from ..config.blocks import Key, ModuleCall, Resource
from ..config.targets import target_of
from ..config.tree import Configuration, ModuleTree
from ..errors import Pos
from ..expressions.evaluator import exceeded
from ..syntax.tree import Call, Reference
from ..values.types import DYNAMIC, KEYED, Type
from ..values.value import (
    DYNAMIC_UNKNOWN,
    Value,
    null,
    object_of,
    string,
    tuple_of,
)
from .checking import CheckedModule
from .lazy import Dependencies, Evaluation, Lazy, Trail
from .repetition import keys_of

if TYPE_CHECKING:
    from .instances import ModuleInstance, ResourceInstance


@dataclass(slots=True)
class Round:
    """One expansion of a configuration, with the results that are at hand for `count` and `for_each`."""

    configuration: Configuration
    checked: dict[ModuleTree, CheckedModule]
    deciding: Evaluation
    blind: Evaluation  # with no results, so that an instance has the same dependencies in every round
    steps: ValuePath = ()  # of the call in CUE, where there is one
    awaited: Dependencies = frozenset()  # by all within that call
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

    def address_of(self, key: Key) -> Address:
        return self.address if key is None else format_address((*self.steps, key))
