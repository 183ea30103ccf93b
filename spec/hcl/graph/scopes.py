"""What names mean within an instance of a module."""

import hashlib
from typing import TYPE_CHECKING, Final

from ....domain.values.value import UNKNOWN, value_at
from ..config.addresses import key_of
from ..config.blocks import Key
from ..config.targets import path_value, target_of
from ..expressions.evaluator import evaluate
from ..expressions.scope import Scope
from ..expressions.selection import index
from ..syntax.tree import Call, Expression, Literal, Reference, Step
from ..values.conversion import convert
from ..values.refinements import some
from ..values.types import BOOL, NUMBER, STRING
from ..values.value import Misfit, Value, boolean, count, string, unknown
from .lazy import Evaluation, Lazy

if TYPE_CHECKING:
    from .expansions import Expansion
    from .instances import ModuleInstance, ResourceInstance

APPLY_TIME: Final = "$deed.apply"  # the address of the node of that kind


class InstanceScope(Scope):
    __slots__ = ("_evaluation", "_module", "_owner", "_subject", "_uuids", "_variables")

    def __init__(
        self,
        evaluation: Evaluation,
        module: "ModuleInstance",
        subject: str,
        owner: "ResourceInstance | ModuleInstance | None" = None,
        *,
        variables: str = "var",
    ) -> None:
        """`owner` is the instance that `each`, `count` and `self` are about."""
        super().__init__(evaluation.host)
        self._evaluation, self._module, self._subject, self._owner = evaluation, module, subject, owner
        self._variables = variables
        self._uuids = 0

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        (kind, name, taken), module, evaluation = target_of(reference), self._module, self._evaluation
        if kind in ("var", "local"):
            return module.named(self._variables if kind == "var" else kind, name).value(evaluation), taken
        if kind in ("resource", "module"):
            return self._from_block(
                (module.resources if kind == "resource" else module.calls)[name], reference, taken
            )
        if kind == "path":
            return path_value(name, module.tree.module.directory, self.host, reference.pos), taken
        if kind == "terraform":
            return string(
                module.round.configuration.inputs.workspace
            ) if name == "workspace" else self._applying(), taken
        owner = self._owner
        assert owner is not None and owner.expansion is not None
        if kind == "self":
            return owner.value(evaluation), taken
        if name == "value":
            return owner.expansion.each_value(owner.key, evaluation), taken
        return count(owner.key) if isinstance(owner.key, int) else string(owner.key or ""), taken

    def _from_block(self, expansion: "Expansion", reference: Reference, taken: int) -> tuple[Value, int]:
        """Only the instance and the output that are named are evaluated: others may not be ready."""
        instances, steps, key = expansion.instances() or {}, reference.steps, None
        if expansion.is_keyed:
            if taken == len(steps) or not isinstance(step := steps[taken], Expression):
                return expansion.value(self._evaluation), taken
            value = evaluate(step, self)
            key, taken = instance_key(expansion, value), taken + 1
            if key not in instances or value.marks:
                return index(expansion.value(self._evaluation), value, step.pos, self), taken
        if key not in instances:
            return expansion.value(self._evaluation), taken
        if output := output_named(instances[key], steps[taken : taken + 1]):
            return output.value(self._evaluation), taken + 1
        return instances[key].value(self._evaluation), taken

    def _fact(self, name: str) -> object:
        result = self._evaluation.results.get(APPLY_TIME)
        return UNKNOWN if result is None else value_at(result.value, (name,))

    def _applying(self) -> Value:
        flag = self._fact("applying")
        return (boolean(flag) if isinstance(flag, bool) else unknown(BOOL)).marked(
            frozenset({"terraform.applying"})
        )

    def at_apply(self, call: Call) -> Value:
        """Each UUID is made from one recorded seed, so that a replay makes the same."""
        is_uuid = call.name.endswith("uuid")
        if not isinstance(fact := self._fact("seed" if is_uuid else "timestamp"), str):
            return some(STRING)
        if not is_uuid:
            return string(fact)
        self._uuids += 1
        digits = hashlib.sha256(f"{fact} {self._subject} {self._uuids}".encode()).hexdigest()
        return string(
            "-".join(digits[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))
        )


def instance_key(expansion: "Expansion", value: Value) -> Key:
    """None where the value is unknown, or could be no key of that block."""
    assert expansion.block.repetition is not None
    try:
        return key_of(convert(value, NUMBER if expansion.block.repetition.kind == "count" else STRING))
    except Misfit:
        return None


def output_named(instance: "ResourceInstance | ModuleInstance", steps: list[Step]) -> Lazy | None:
    """The output of a module that the first of these steps takes."""
    name = steps[0].value.data if steps and isinstance(steps[0], Literal) else steps[0] if steps else None
    return instance.output(name) if isinstance(name, str) else None
