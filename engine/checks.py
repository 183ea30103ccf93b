"""`check` blocks. They leave no record, and whatever goes wrong in one is only a warning."""

from dataclasses import replace

from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import DeedError, ProviderError
from ..domain.values.value import is_known
from .objects import read_data
from .run import Run, as_attributes


async def run_check(run: Run, node: Node, *, must_wait: bool) -> bool:
    """Says whether the apply has nothing to add."""
    run.results.pop(node.address, None)
    try:
        if node.provider is not None:
            return await _read(run, replace(node, kind=NodeKind.DATA), must_wait)
        for failure in as_attributes(node.configure(run.results))["failures"]:
            run.warn(failure)
    except DeedError as error:
        # After the changes, even a mistake in the spec must not turn a finished apply into a failed one.
        if not (run.is_applying or isinstance(error, ProviderError)):
            raise
        run.warn(f"{node.address}: {error.what}")
    return run.is_applying or run.waiting.isdisjoint(node.dependencies)


async def _read(run: Run, node: Node, must_wait: bool) -> bool:
    config = run.configuration(node)
    if must_wait or run.context.capture or not is_known(config.values):
        return run.is_applying or bool(run.context.capture)
    run.set_result(node, (await read_data(run, node, config)).marked)
    return run.is_applying or run.waiting.isdisjoint(node.dependencies)
