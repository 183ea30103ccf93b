"""What a spec reads without a provider: as it is now, or as a transaction found it."""

import json
import os
from collections import ChainMap
from collections.abc import Callable, Mapping

from ...domain.address import Address
from ...domain.config.terraform_inputs import WorkingFiles
from ...domain.values.value import UNKNOWN, Attributes, Value, untyped
from ...providers.call_log import NoAnswer
from ..project.provider_resolver import ProviderResolver
from ..project.remote_estate import remote_outputs
from ..project.session import Session

Variables = Callable[[Address], Mapping[str, str]]


class LiveInputs:
    """Notes what it is asked, for the log. With `variables`, those stand in for the environment."""

    def __init__(
        self,
        session: Session,
        resolver: ProviderResolver,
        variables: Variables | None = None,
        working: WorkingFiles | None = None,
    ) -> None:
        self.variables_read: dict[str, str] = {}
        self.outputs_read: dict[str, Attributes] = {}
        self._session, self._resolver = session, resolver
        self._variables = variables
        self._secrets = ChainMap(dict(working.ephemeral_values) if working else {}, os.environ)

    def variable(self, node: Address, name: str) -> str | None:
        value = (self._variables(node) if self._variables else os.environ).get(name)
        if value is not None:
            self.variables_read[name] = value
        return value

    def secret_variable(self, name: str) -> Value:
        self._resolver.guard([self._secrets.get(name, "")])
        return self._secrets.get(name)

    def remote_outputs(self, state: Attributes) -> Attributes:
        key = _key(state)
        if key not in self.outputs_read:
            self.outputs_read[key] = remote_outputs(self._session, untyped(state))
        return self.outputs_read[key]


class RecordedInputs:
    def __init__(self, variables: Variables, outputs: Mapping[str, Attributes]) -> None:
        self._variables, self._outputs = variables, outputs

    def variable(self, node: Address, name: str) -> str | None:
        return self._variables(node).get(name)

    def secret_variable(self, name: str) -> Value:
        return UNKNOWN

    def remote_outputs(self, state: Attributes) -> Attributes:
        if _key(state) not in self._outputs:
            raise NoAnswer("the other estate's outputs are not stored")
        return self._outputs[_key(state)]


def _key(state: Attributes) -> str:
    return json.dumps(state, sort_keys=True, default=str)
