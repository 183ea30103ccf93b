"""The provider that is built into OpenTofu: `terraform_data`, and the facts of an apply."""

import secrets
import uuid
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any, NoReturn

from ..domain.errors import ProviderError
from ..domain.providers.built_in import APPLY_FACTS, BUILT_IN, TERRAFORM_DATA
from ..domain.providers.remote_object import RemoteObject
from ..domain.values.schema import DYNAMIC, Block, Family, FunctionSchema, TypeSchema
from ..domain.values.value import UNKNOWN, Attributes, Typed, Value, is_known, same
from .interface import Answer, ChangingDependency

_NULL_PROVIDER = "/hashicorp/null"


class BuiltInSchema:
    source, version = BUILT_IN, "1.0.0"

    def configuration(self) -> Block:
        return Block()

    def names(self, family: Family) -> Collection[str]:
        return {Family.RESOURCE: ("terraform_data",), Family.FUNCTION: (APPLY_FACTS,)}.get(family, ())

    def of_type(self, family: Family, name: str) -> TypeSchema:
        if name not in self.names(family):
            raise KeyError(name)
        return TypeSchema(TERRAFORM_DATA)

    def function(self, name: str) -> FunctionSchema:
        return FunctionSchema((), DYNAMIC)


class BuiltInProvider:
    """Implements `Provider`. Its objects exist only in their records."""

    schema = BuiltInSchema()

    async def configure(self, config: Attributes) -> Answer:
        return Answer()

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer:
        return Answer()

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        return _object(
            **{name: _from_state(stored.attributes.get(name)) for name in TERRAFORM_DATA.attributes}
        )

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        return Answer(current)

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[ChangingDependency] = (),
    ) -> Answer:
        given = {name: config[name] for name in ("input", "triggers_replace")}
        output = _unknown_like(given["input"])
        if prior is None or not _stays(prior.attributes["triggers_replace"], given["triggers_replace"]):
            planned = _object(id=UNKNOWN, output=None if _is_null(given["input"]) else output, **given)
            return Answer(planned.object, requires_replace=(("triggers_replace",),) if prior else ())
        if _stays(prior.attributes["input"], given["input"]):
            output = prior.attributes["output"]
        return _object(id=prior.attributes["id"], output=output, **given)

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        return Answer(prior)

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        if planned is None:
            return Answer()
        made = {"id": str(uuid.uuid4()), "output": planned.attributes["input"]}
        return _object(
            **{name: each if is_known(each) else made[name] for name, each in planned.attributes.items()}
        )

    async def import_object(self, type_name: str, id_or_identity: str | Attributes) -> Answer:
        return _object(id=id_or_identity)

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        if source_type != "null_resource" or not source.endswith(_NULL_PROVIDER):
            raise ProviderError(f"only a null_resource can move to a terraform_data, and not a {source_type}")
        triggers = stored.attributes.get("triggers")
        # As an object, which is what the same literal gives in `triggers_replace`.
        typed = None if triggers is None else Typed(["object", dict.fromkeys(triggers, "string")], triggers)
        return _object(id=stored.attributes["id"], triggers_replace=typed)

    async def call(self, function: str, arguments: Sequence[Value]) -> Answer:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return Answer(value={"timestamp": now, "seed": secrets.token_hex(16)})

    async def list_objects(self, type_name: str, config: Attributes) -> Answer:
        _has_no(type_name)

    async def read_data(self, type_name: str, config: Attributes) -> Answer:
        _has_no(type_name)

    async def open_ephemeral(self, type_name: str, config: Attributes) -> Answer:
        _has_no(type_name)

    async def renew_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        _has_no(type_name)

    async def close_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        _has_no(type_name)

    async def interrupt(self) -> None:
        """Nothing takes long enough."""

    async def close(self) -> None:
        """It holds nothing."""


def _object(**attributes: Any) -> Answer:
    return Answer(RemoteObject(dict.fromkeys(TERRAFORM_DATA.attributes) | attributes))


def _from_state(value: Value) -> Value:
    """A state writes a value of any type beside its type."""
    is_wrapped = isinstance(value, dict) and value.keys() == {"type", "value"}
    return Typed(value["type"], value["value"]) if is_wrapped and isinstance(value, dict) else value


def _is_null(value: Value) -> bool:
    return (value.value if isinstance(value, Typed) else value) is None


def _unknown_like(value: Value) -> Value:
    return Typed(value.type, UNKNOWN) if isinstance(value, Typed) else UNKNOWN


def _stays(before: Value, after: Value) -> bool:
    return is_known(after) and same(before, after)


def _has_no(type_name: str) -> NoReturn:
    raise ProviderError(f"the built-in provider cannot do that with {type_name}")
