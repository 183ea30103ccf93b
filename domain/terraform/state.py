"""What a state file of format 4 holds."""

from dataclasses import dataclass, field
from typing import Any

from ..objects import RemoteObject
from ..values import NO_PATHS, Paths, Value
from .addresses import TerraformAddress


@dataclass(frozen=True, slots=True)
class StateObject:
    object: RemoteObject
    secret: Paths = NO_PATHS


@dataclass(slots=True)
class StateInstance:
    address: TerraformAddress
    source: str  # HOST/NAMESPACE/TYPE
    alias: str | None = None  # of its provider's configuration
    current: StateObject | None = None
    deposed: dict[str, StateObject] = field(default_factory=dict)
    tainted: bool = False
    create_before_destroy: bool = False
    dependencies: tuple[str, ...] = ()  # declarations, however indirect


@dataclass(frozen=True, slots=True)
class StateOutput:
    value: Value
    type: Any  # cty's JSON form
    sensitive: bool = False


@dataclass(frozen=True, slots=True)
class State:
    instances: list[StateInstance]
    outputs: dict[str, StateOutput]
    left_out: dict[str, str] = field(default_factory=dict)  # what deed has no record for, with the reason
