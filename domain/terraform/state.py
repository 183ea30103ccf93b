"""What a state file of format 4 holds."""

from dataclasses import dataclass, field, replace
from typing import Any

from ..providers.remote_object import RemoteObject
from ..values.value import NO_PATHS, Paths, Value
from .addresses import TerraformAddress
from .providers import TerraformProvider


@dataclass(frozen=True, slots=True)
class StateObject:
    object: RemoteObject
    secret: Paths = NO_PATHS


@dataclass(slots=True)
class StateInstance:
    address: TerraformAddress
    provider: TerraformProvider
    current: StateObject | None = None
    deposed: dict[str, StateObject] = field(default_factory=dict)
    tainted: bool = False
    create_before_destroy: bool = False
    skip_destroy: bool = False  # `destroy = false`: OpenTofu forgets its objects, and never deletes them
    dependencies: tuple[str, ...] = ()  # declarations, however indirect

    @property
    def objects(self) -> list[StateObject]:
        return [each for each in (self.current, *self.deposed.values()) if each]


@dataclass(frozen=True, slots=True)
class StateOutput:
    value: Value
    type: Any  # cty's JSON form
    sensitive: bool = False


@dataclass(frozen=True, slots=True)
class State:
    instances: list[StateInstance]
    outputs: dict[str, StateOutput]
    built_in: list[StateInstance] = field(default_factory=list)  # `terraform_data`, which has no provider
    only_read: list[str] = field(default_factory=list)  # the addresses of data sources
    other_secrets: list[Value] = field(default_factory=list)  # what those two kinds mark as sensitive
    built_in_as_written: list[dict[str, Any]] = field(default_factory=list)
    lineage: str = ""
    serial: int = 0

    def with_built_in_managed(self) -> "State":
        """For a spec that can declare `terraform_data`."""
        return replace(self, instances=[*self.instances, *self.built_in], built_in=[], built_in_as_written=[])
