"""The simulated cloud's provider. Its calls overlap in a seeded order, and faults strike them."""

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

from deed.domain.errors import ProviderError, ProviderLost
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.values.schema import (
    NUMBER,
    STRING,
    Attribute,
    Block,
    Family,
    FunctionSchema,
    Type,
    TypeSchema,
)
from deed.domain.values.value import UNKNOWN
from deed.providers.interface import Answer

from .cloud import DEFAULT_TIER, TYPES, CloudError, CloudObject
from .faults import Fault
from .process import CloudCall
from .spec import SOURCE

if TYPE_CHECKING:
    from .world import World

Attributes = dict[str, Any]

_BLOCK = Block(
    {
        "id": Attribute(STRING, computed=True),
        "serial": Attribute(NUMBER, computed=True),
        "password": Attribute(STRING, computed=True, sensitive=True),
        "children": Attribute(NUMBER, computed=True),
        "name": Attribute(STRING, optional=True, computed=True),
        "name_prefix": Attribute(STRING, optional=True),
        "parent": Attribute(STRING, optional=True),
        "zone": Attribute(STRING, required=True),
        "label": Attribute(STRING, optional=True),
        "tier": Attribute(STRING, optional=True, computed=True),
        "size": Attribute(NUMBER, optional=True, computed=True),  # unlike a tier, it stays once it is unset
        "tags": Attribute(Type("map", STRING), optional=True),
    }
)


class Schema:
    source, version = f"registry.opentofu.org/{SOURCE}", "1.0.0"

    def configuration(self) -> Block:
        return Block()

    def names(self, family: Family) -> Collection[str]:
        return TYPES if family is Family.RESOURCE else ()

    def of_type(self, family: Family, name: str) -> TypeSchema:
        if name not in self.names(family):
            raise KeyError(name)
        return TypeSchema(_BLOCK)

    def function(self, name: str) -> FunctionSchema:
        raise KeyError(name)


class SimulatedProvider:
    schema = Schema()

    def __init__(self, world: "World", address: str = "") -> None:
        self._world, self._cloud, self._address = world, world.cloud, address

    def for_step(self, subject: str, scrub: Callable[[str], str]) -> "SimulatedProvider":
        return SimulatedProvider(self._world, subject.partition(" deleting ")[0])

    async def configure(self, config: Attributes) -> Answer:
        return Answer()

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer:
        if config["name"] is not None and config["name_prefix"] is not None:
            raise ProviderError("name conflicts with name_prefix")
        return Answer()

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        return Answer(stored)

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        await self._harmless_call()
        found = self._cloud.find(current.attributes["id"])
        return Answer(self._described(found) if found and found.api == TYPES[type_name].api else None)

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[Any] = (),
    ) -> Answer:
        await self._harmless_call()
        planned = proposed | {"tier": DEFAULT_TIER if config["tier"] is None else config["tier"]}
        if prior is None:
            unset = (
                name for name, each in _BLOCK.attributes.items() if each.computed and planned[name] is None
            )
            return Answer(RemoteObject(planned | dict.fromkeys(unset, UNKNOWN)))
        if planned != prior.attributes:
            planned["children"] = UNKNOWN
        fixed = ["name", "name_prefix", "zone"] + ["parent"] * (not TYPES[type_name].can_change_parent)
        return Answer(RemoteObject(planned), requires_replace=tuple((name,) for name in fixed))

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        return Answer(prior)

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        world, process = self._world, self._world.running
        operation = "delete" if planned is None else "update" if prior else "create"
        await world.let_others_run()
        fault = process.fault_at("change")
        fails = fault is not None and (fault.kind in ("error", "no answer") or _stops_the_provider(fault))
        if fault and not fault.takes_effect:
            world.strike(fault)
            if fails:
                return await self._failure(fault, prior)
        try:
            changed = self._change(type_name, prior, planned, config)
        except CloudError as refusal:
            return Answer(prior, errors=(str(refusal),))
        # An update that found another object under the id has a result that deed rightly refuses.
        is_stray = prior and planned and changed and changed.serial != prior.attributes["serial"]
        world.note_call(
            CloudCall(operation, self._address, changed and changed.serial, not (fails or is_stray))
        )
        result = self._described(changed) if changed and planned else None
        if fault and fault.takes_effect:
            world.strike(fault)
        await world.let_others_run()
        return await self._failure(fault, result) if fault and fails else Answer(result)

    async def import_object(self, type_name: str, id_or_identity: Any) -> Answer:
        return Answer(RemoteObject(dict.fromkeys(_BLOCK.attributes) | {"id": id_or_identity}))

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        if TYPES[type_name].api != TYPES[source_type].api:
            raise ProviderError(f"a {source_type} cannot become a {type_name}")
        return Answer(stored)

    async def interrupt(self) -> None:
        pass

    async def close(self) -> None:
        pass

    def _change(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> CloudObject | None:
        if prior is None:
            return self._cloud.create(type_name, config or {})
        if planned is None:
            return self._cloud.delete(prior.attributes["id"])
        return self._cloud.update(prior.attributes["id"], planned.attributes)

    async def _failure(self, fault: Fault, left: RemoteObject | None) -> Answer:
        if fault.kind == "no answer":
            raise ProviderLost("the provider crashed")
        if fault.kind == "error":
            return Answer(left, errors=("the cloud had an internal error",))
        await self._world.let_others_run(at_least=8 if fault.variant == "three times" else 1)
        return Answer(left if "returns the object" in fault.variant else None, errors=("context canceled",))

    async def _harmless_call(self) -> None:
        await self._world.let_others_run()
        if fault := self._world.running.fault_at("read"):
            self._world.strike(fault)
            if fault.kind in ("error", "no answer"):
                raise (ProviderError if fault.kind == "error" else ProviderLost)("the cloud is busy")

    def _described(self, found: CloudObject) -> RemoteObject:
        return RemoteObject(self._cloud.describe(found))


def _stops_the_provider(fault: Fault) -> bool:
    return fault.kind == "cancel" and fault.variant != "once"
