"""All that a configuration declares, with its places in the files."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ....domain.address import Address
from ....domain.config.nodes import NodeKind, ProviderInstance, Results, SecretLookingField
from ....domain.errors import InvalidSpec
from ....domain.values.value import Marked, ValuePath
from ..config.blocks import Lifecycle
from ..errors import Pos


class ReplaceTrigger(NamedTuple):
    address: Address
    path: ValuePath  # empty where any change counts
    pos: Pos


@dataclass(slots=True)
class GraphNode:
    address: Address
    kind: NodeKind
    pos: Pos
    configure: Callable[[Results], Marked]  # it enforces the preconditions too
    dependencies: tuple[Address, ...]
    type: str = ""
    provider: ProviderInstance | None = None
    lifecycle: Lifecycle | None = None
    triggers: tuple[ReplaceTrigger, ...] = ()
    import_id: str | None = None
    # What to enforce once it has a result: its postconditions, and other conditions that read it.
    result_checks: list[Callable[[Results], None]] = field(default_factory=list)
    # Of a data source or an ephemeral: the managed resources whose changes put it off until the apply.
    waits_for: tuple[Address, ...] = ()
    check: Address | None = None  # of a data source in a `check`, whose errors are only warnings


@dataclass(frozen=True, slots=True)
class UndecidedPart:
    """A block whose instances are not known yet, or a node that reads one."""

    address: Address
    pos: Pos
    dependencies: tuple[Address, ...]  # the nearest that are nodes


@dataclass(frozen=True, slots=True)
class CheckBlock:
    address: Address
    pos: Pos
    dependencies: tuple[Address, ...]  # some may be undecided
    failures: Callable[[Results], list[InvalidSpec]]  # each is only a warning


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: Mapping[Address, GraphNode]
    undecided: tuple[UndecidedPart, ...]
    checks: tuple[CheckBlock, ...]
    calls: Mapping[Address, Pos]  # each module's, and each of its instances'
    secret_looking: tuple[SecretLookingField, ...]
