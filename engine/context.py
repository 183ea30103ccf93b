"""All that the engine is given from outside, and so all that a replay must stand in for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from ..domain.address import Address
from ..domain.progress import ProgressCallback
from ..domain.secrets.detection import Secrets
from ..domain.values.value import Attributes, Value
from ..providers.call_log import CallLog
from ..providers.interface import Providers
from .loop import Interruption

if TYPE_CHECKING:
    from ..domain.plans.capture import Capture

DEFAULT_PARALLELISM = 10


class ExternalInputs(Protocol):
    """What a spec can read without a provider."""

    def variable(self, node: Address, name: str) -> str | None: ...

    def secret_variable(self, name: str) -> Value:
        """None if it is unset."""
        ...

    def remote_outputs(self, state: Attributes) -> Attributes: ...


@dataclass
class Context:
    providers: Providers
    external_inputs: ExternalInputs
    progress: ProgressCallback = lambda progress: None
    parallelism: int = DEFAULT_PARALLELISM
    program_paths: Mapping[str, str] = field(default_factory=dict)  # each `$path`, by source
    call_log: CallLog | None = None
    capture: "Capture | None" = None  # answers every read, if it is given
    reads_side_effects: bool = False  # no decision rests on those reads, so a replay leaves them out
    secrets: Secrets = field(default_factory=Secrets)
    interruption: Interruption = field(default_factory=Interruption)
