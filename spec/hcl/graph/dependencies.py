"""Which nodes an expression may read, through locals and modules, whichever way its conditions go."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from ..config.blocks import Key
from ..config.targets import target_of
from ..expressions.evaluator import evaluate
from ..functions.call import refusal_of
from ..syntax.references import Uses
from ..syntax.tree import Expression, Literal, Reference, Step
from ..values.value import DYNAMIC_UNKNOWN
from .lazy import Dependencies
from .named_files import read_ahead
from .scopes import APPLY_TIME, InstanceScope, instance_key, output_named

if TYPE_CHECKING:
    from .expansions import Expansion
    from .instances import ModuleInstance, ResourceInstance

Owner: TypeAlias = "ResourceInstance | ModuleInstance | None"
_AT_APPLY = frozenset({"timestamp", "uuid", "core::timestamp", "core::uuid"})


def reads_of(
    written: Iterable[Expression], module: "ModuleInstance", owner: Owner = None, *, variables: str = "var"
) -> Dependencies:
    return _joined([reads(module.checked.uses[each], module, owner, variables=variables) for each in written])


def _joined(parts: list[Dependencies]) -> Dependencies:
    """A set that many share stays one object."""
    filled = [each for each in parts if each]
    return filled[0] if len(filled) == 1 else frozenset().union(*filled)


def reads(
    uses: Uses, module: "ModuleInstance", owner: Owner = None, *, variables: str = "var"
) -> Dependencies:
    parts = []
    for call in uses.calls:
        # Now, since in a loop over an unknown it would be met only in the middle of an apply.
        if refusal := refusal_of(call):
            raise refusal
        read_ahead(call, module.tree.module.directory, module.round.configuration.files)
        if call.name in _AT_APPLY:
            parts.append(frozenset((APPLY_TIME,)))
    for reference, bound in uses.references:
        kind, name, _ = target_of(reference)
        if kind in ("var", "local"):
            parts.append(module.named(variables if kind == "var" else kind, name).dependencies())
        elif kind in ("resource", "module"):
            parts.append(of_block(reference, bound, module, owner))
        elif (kind, name) == ("each", "value") and owner is not None:
            parts.append(decided_by(owner))
        elif (kind, name) == ("terraform", "applying"):
            parts.append(frozenset((APPLY_TIME,)))
    return _joined(parts)


def decided_by(instance: "ResourceInstance | ModuleInstance") -> Dependencies:
    """What its `count` or `for_each` read."""
    assert instance.expansion is not None
    paired = instance.expansion.paired_with(instance.key)
    return paired.read_whole() if paired else instance.expansion.decided_by()


def of_block(
    reference: Reference, bound: frozenset[str], module: "ModuleInstance", owner: Owner
) -> Dependencies:
    """The instance that a reference names, or all of them where its key is not known without results."""
    kind, name, taken = target_of(reference)
    expansion, steps = (
        (module.resources if kind == "resource" else module.calls)[name],
        reference.steps[taken:],
    )
    instances, key, is_written_out = expansion.instances(), None, True
    if instances and expansion.is_keyed:
        key = known_key(expansion, steps[0], bound, owner) if steps else None
        is_written_out, steps = bool(steps) and isinstance(steps[0], Literal), steps[1:]
    if not instances or key not in instances:
        return all_of(expansion)
    # Past a key that is not written out, OpenTofu waits for the whole module, and some rely on that.
    if is_written_out and (output := output_named(instances[key], steps)):
        return output.dependencies()
    return instances[key].read_whole()


def known_key(expansion: "Expansion", step: Step, bound: frozenset[str], owner: Owner) -> Key:
    if not isinstance(step, Expression):
        return None
    if isinstance(step, Literal):
        return instance_key(expansion, step.value)
    module = expansion.module
    scope = InstanceScope(module.round.blind, module, expansion.address, owner, variables="given")
    scope.names = dict.fromkeys(bound, DYNAMIC_UNKNOWN)
    value = evaluate(step, scope)
    return None if scope.problems or value.marks else instance_key(expansion, value)


def all_of(expansion: "Expansion") -> Dependencies:
    """A block with no instances still passes on what it was told to wait for."""
    instances, module = expansion.instances(), expansion.module
    if instances is None:
        return frozenset((expansion.address,))
    if instances:
        return expansion.whole().dependencies()
    module.round.trail.enter(expansion, expansion.address, expansion.block.pos)
    try:
        return _joined([expansion.decided_by(), awaited(expansion.block.depends_on, module)])
    finally:
        module.round.trail.leave()


def awaited(depends_on: list[Reference], module: "ModuleInstance") -> Dependencies:
    return reads_of(depends_on, module) if depends_on else frozenset()
