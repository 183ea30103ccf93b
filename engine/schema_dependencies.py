"""Ordering edges that a schema declares: an attribute that holds another resource's name, as plain text."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

from ..domain.address import Address
from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import InvalidSpec
from ..domain.graph import find_cycle
from ..domain.values.schema import Family
from ..domain.values.value import Value, value_at
from .context import Context
from .ephemeral_nodes import set_unknown_result
from .run import Run


def with_needs(nodes: Mapping[Address, Node], context: Context) -> Mapping[Address, Node]:
    resources = [node for node in nodes.values() if node.kind is NodeKind.RESOURCE and node.provider]
    blind = Run("plan", nodes, context, {})
    needs = {
        (source, name): found
        for source, name in {(node.provider.source, node.type) for node in resources if node.provider}
        if (found := blind.schema(source, Family.RESOURCE, name).needs)
    }
    if not needs:
        return nodes
    for node in nodes.values():
        set_unknown_result(blind, node)

    @cache
    def written(address: Address) -> Value:
        return nodes[address].configure(blind.results).value

    @cache
    def by_name(via: Address, type_name: str, key: str) -> dict[str, Address]:
        return {
            name: node.address
            for node in resources
            if node.type == type_name and node.provider and node.provider.address == via
            if isinstance(name := value_at(written(node.address), (key,)), str)
        }

    ordered = dict(nodes)
    for node in resources:
        assert node.provider is not None
        for attribute, type_name, key in needs.get((node.provider.source, node.type), ()):
            value, named = (
                value_at(written(node.address), (attribute,)),
                by_name(node.provider.address, type_name, key),
            )
            names = value if isinstance(value, list) else [value]
            found = [named[name] for name in names if isinstance(name, str) and name in named]
            inputs = tuple(dict.fromkeys((*ordered[node.address].dependencies, *found)))
            ordered[node.address] = replace(node, dependencies=inputs)
    if loop := find_cycle({address: node.dependencies for address, node in ordered.items()}):
        raise InvalidSpec(
            f"these need each other: {' -> '.join(loop)}",
            where=[nodes[loop[0]].position],
            hint="Have one of them name something else.",
        )
    return ordered
