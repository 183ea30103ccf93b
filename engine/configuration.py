"""A node's configuration, checked and in its schema's types."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..domain.address import format_address
from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import DeedError, InvalidSpec
from ..domain.immutable import immutable
from ..domain.plans.ignore_changes import without_ignored
from ..domain.values.conform import BadValue, conform
from ..domain.values.packing import fingerprint
from ..domain.values.schema import Block
from ..domain.values.schema_flags import is_write_only, sensitive_paths, stable_paths, without_write_only
from ..domain.values.value import Attributes, Marked, Paths, ValuePath

_MAY_HOLD_EPHEMERAL = (NodeKind.PROVIDER, NodeKind.EPHEMERAL)


@immutable
class Configuration:
    block: Block
    values: Attributes
    storable: Attributes  # the same object as `values` unless something in it is write-only
    secret: Paths
    written: Marked  # as the spec gave it

    def fingerprint(self, ignored: tuple[ValuePath, ...]) -> bytes:
        # Records keep it, so a top-level name and "*" are spelt as they always were.
        spelt = [path if len(path) > 1 else path[0] if path else "*" for path in ignored]
        return fingerprint([without_ignored(self.storable, ignored), spelt])


def configuration_of(node: Node, written: Marked, block: Block) -> Configuration:
    refuse_misplaced_ephemeral(node, written, block)
    assert isinstance(written.value, dict)
    with at_node(node):
        values = conform(block, written.value)
    secret = sensitive_paths(block, values) | stable_paths(block, written.secret)
    return Configuration(block, values, without_write_only(block, values), secret, written)


def refuse_misplaced_ephemeral(node: Node, written: Marked, block: Block | None = None) -> None:
    if node.kind in _MAY_HOLD_EPHEMERAL:
        return
    for path, source in written.ephemeral.items():
        if not (node.kind is NodeKind.RESOURCE and block and is_write_only(block, path)):
            raise DeedError(
                f"{_place(node, path)}: references {source}, but ephemeral values may only be used in"
                " write-only attributes, provider configuration and other ephemeral resources"
                " (anything else is recorded in state)",
                where=[node.position],
                hint="Use a write-only attribute if the type has one, or a managed resource for the value.",
            )


@contextmanager
def at_node(node: Node) -> Iterator[None]:
    """Says which declaration a misfit value belongs to."""
    try:
        yield
    except BadValue as error:
        raise InvalidSpec(
            f"{_place(node, error.path)}: {error.problem}",
            where=[node.position],
            hint=error.hint or f"`deed schema {node.type or 'TYPE'}` shows what it takes.",
        ) from None


def _place(node: Node, path: ValuePath) -> str:
    return node.address + format_address(("x", *path)).removeprefix("x")
