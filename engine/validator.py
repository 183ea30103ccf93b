"""Checking each declaration on its own, with all that it reads still unknown."""

from dataclasses import replace

from ..domain.config.nodes import Declaration, Node, NodeKind
from ..domain.errors import DeedError, InvalidSpec
from ..domain.plans.ignore_changes import ignore_changes
from ..domain.values.conform import conform_arguments
from ..domain.values.value import Marked
from .configuration import at_node, configuration_of
from .context import Context
from .ephemeral_nodes import set_unknown_result
from .run import Run, as_attributes


async def validate(declaration: Declaration, context: Context) -> list[str]:
    """Gives the warnings. No provider is configured, so no credentials are needed."""
    nodes = declaration.nodes
    run = Run("validate", nodes, context, {})
    async with run:
        for node in nodes.values():
            set_unknown_result(run, node)
        await run.walk(dict.fromkeys(nodes, ()), lambda address: _check(run, nodes[address]))
    return list(run.warnings)


async def _check(run: Run, node: Node) -> None:
    try:
        written = node.configure(run.results)
    except InvalidSpec:
        raise
    except DeedError as error:
        # It may only be waiting for a tag, which is the plan's to insist on.
        run.warn(error.what)
        return
    if node.provider is None:
        return
    source = node.provider.source
    if node.kind is NodeKind.CHECK:
        node = replace(node, kind=NodeKind.DATA)
    if node.kind is NodeKind.CALL:
        with at_node(node):
            function = run.context.providers.schema(source).function(node.type)
            conform_arguments(function, as_attributes(written).get("args", []))
        return
    config = configuration_of(node, Marked(written.value, written.secret), run.block(node))
    run.context.secrets.learn(config.values, config.secret)
    if node.kind is not NodeKind.PROVIDER:
        with at_node(node):
            ignore_changes(config.block, None, config.values, node.lifecycle.ignore_changes)
        with run.errors_at(node.address):
            await run.validate(await run.unconfigured_provider(source, node.address), node, config)
