"""Telling from the records alone whether a declaration is the one that an object was last given."""

from collections import ChainMap
from collections.abc import Callable

from ..domain.config.nodes import Node, Results
from ..domain.errors import DeedError
from ..domain.records.record import Output, ResourceObject
from ..domain.values.schema import Family, ProviderSchema
from ..domain.values.value import Marked, same, value_at
from .configuration import configuration_of


def satisfies(
    obj: ResourceObject, node: Node, recorded: Results, schema_of: Callable[[str], ProviderSchema]
) -> bool | None:
    """None where that needs more than the records: a variable, a function or another build's schema."""
    assert node.provider is not None
    binding = obj.binding
    if (node.type, node.provider.source) != (binding.type, binding.instance.source):
        return False
    results = ChainMap({node.provider.address: Marked(binding.config)}, recorded)  # pyright: ignore[reportArgumentType]
    schema = schema_of(node.provider.source)
    if schema.version != binding.version or not all(map(results.__contains__, node.dependencies)):
        return None
    try:
        block = schema.of_type(Family(node.kind.value), node.type).block
        config = configuration_of(node, node.configure(results), block)
    except DeedError:
        return False
    if not obj.config_fingerprint:
        return None
    return config.fingerprint(node.lifecycle.ignore_changes) == obj.config_fingerprint


def gives(output: Output, node: Node, recorded: Results) -> bool | None:
    """Whether an output's declaration gives its recorded value. None as for `satisfies`."""
    if not all(map(recorded.__contains__, node.dependencies)):
        return None
    try:
        return same(value_at(node.configure(recorded).value, ("value",)), output.value)
    except DeedError:
        return False
