"""`import` blocks."""

from ....domain.address import Address
from ..config.addresses import endpoint, is_managed, is_module, key_of
from ..config.blocks import Import, Key
from ..config.providers import Providers
from ..errors import error_at, near, unsupported
from ..expressions.evaluator import value_of
from ..syntax.tree import Expression
from ..values.types import KEYED, STRING
from ..values.value import Value, object_of
from .conditions import present_as
from .dependencies import reads_of
from .instances import ModuleInstance, ResourceInstance
from .scopes import InstanceScope


def import_ids(root: ModuleInstance, providers: Providers) -> dict[Address, str]:
    """An import into a block that is still undecided is found in a later round."""
    ids: dict[Address, str] = {}
    for block in root.tree.module.imports:
        keys = [step for step in block.to.steps if isinstance(step, Expression)]
        for written in filter(None, [block.for_each, block.id, *keys]):
            if reads_of([written], root):
                raise unsupported(
                    written.pos,
                    "an import that reads resources or data sources",
                    "Write the value out, or pass it in a variable.",
                )
        for names in _turns(block, root):
            scope = InstanceScope(root.round.blind, root, "import")
            scope.names = names
            if (target := _target(block, root, scope)) is None:
                continue
            module, resource = target.expansion.module, target.expansion.block
            if block.provider and providers.named(root.tree, block.provider) is not providers.named(
                module.tree, resource.provider
            ):
                raise error_at(
                    block.provider.pos,
                    f"{target.address} has another provider",
                    "Remove it here: the resource's own is used.",
                )
            if target.address in ids:
                raise error_at(block.to.pos, f"{target.address} is imported twice", "Keep one of the two.")
            value = present_as(STRING, block.id, scope, "id")
            if value.marks or not value.known or not value.data:
                raise error_at(
                    block.id.pos,
                    "an import's id must be known, not empty, and neither sensitive nor ephemeral",
                )
            ids[target.address] = value.data
    return ids


def _turns(block: Import, root: ModuleInstance) -> list[dict[str, Value]]:
    if block.for_each is None:
        return [{}]
    value = value_of(block.for_each, InstanceScope(root.round.blind, root, "import"))
    if not value.depth or value.marks or value.kind not in (*KEYED, "set", "tuple"):
        raise error_at(
            block.for_each.pos,
            "invalid for_each: a map, a set or a tuple is required, known and not sensitive",
        )
    return [
        {"each": object_of({"key": key, "value": each})}
        for key, each in zip(value.keys(), value.elements(), strict=True)
    ]


def _target(block: Import, root: ModuleInstance, scope: InstanceScope) -> ResourceInstance | None:
    def key_at(written: Expression) -> Key:
        value = value_of(written, scope)
        return None if value.marks else key_of(value)

    parts = endpoint(block.to, key_at)
    if is_module(parts) or not is_managed(parts):
        raise error_at(block.to.pos, "only a managed resource can be imported")
    found: ModuleInstance | ResourceInstance = root
    for name, key in parts:
        assert isinstance(found, ModuleInstance)
        if (expansion := found.block_named(name)) is None:
            raise error_at(
                block.to.pos, f"{name} is not declared", near(name, found.resources, "Write its block first.")
            )
        if (instances := expansion.instances()) is None:
            return None
        if key not in instances:
            raise error_at(
                block.to.pos,
                f"{expansion.address} has no such instance",
                "Check the key against its count or for_each.",
            )
        found = instances[key]
    assert isinstance(found, ResourceInstance)
    return found
