"""What a spec reads without a provider: as it is now, or as a transaction found it."""

import json
import os
from collections.abc import Callable, Mapping

from ...domain.address import Address
from ...domain.errors import DeedError, NotFound
from ...domain.values.value import UNKNOWN, Attributes, Value
from ...providers.call_log import NoAnswer
from ...store.files import real_path
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.settings import read_settings

Variables = Callable[[Address], Mapping[str, str]]


class LiveInputs:
    """Notes what it is asked, for the log. With `variables`, those stand in for the environment."""

    def __init__(
        self, session: Session, resolver: ProviderResolver, variables: Variables | None = None
    ) -> None:
        self.variables_read: dict[str, str] = {}
        self.outputs_read: dict[str, Attributes] = {}
        self._session, self._resolver = session, resolver
        self._variables = variables

    def variable(self, node: Address, name: str) -> str | None:
        value = (self._variables(node) if self._variables else os.environ).get(name)
        if value is not None:
            self.variables_read[name] = value
        return value

    def secret_variable(self, name: str) -> Value:
        self._resolver.guard([os.environ.get(name, "")])
        return os.environ.get(name)

    def remote_outputs(self, state: Attributes) -> Attributes:
        key = _key(state)
        if key not in self.outputs_read:
            self.outputs_read[key] = self._outputs_of(state)
        return self.outputs_read[key]

    def _outputs_of(self, state: Attributes) -> Attributes:
        path = state.get("path")
        if not isinstance(path, str):
            raise DeedError("#RemoteOutputs needs `state: path:`", hint="Name the other project's directory.")
        root = real_path(self._session.root / path)
        if root.name in (".deed", "pravo.state"):
            root = root.parent
        with Session(root, env=self._session.env if read_settings(root).env else None, variables={}) as other:
            store = other.open_for_reading(untouched=True)
            if store is None or not store.state.last_revision():
                raise NotFound(f"{path} has never been applied, so it has no outputs", hint="Apply it first.")
            outputs = store.outputs(store.state.outputs())
        return {name: output.value for name, output in outputs.items() if not output.secret}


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
