"""Keeping a provider's answers, and giving them again with no provider there."""

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from ..domain.errors import DeedError, ProviderError, ProviderLost
from ..domain.providers.remote_object import RemoteObject
from ..domain.values.packing import fingerprint
from ..domain.values.schema import Block, Family, ProviderSchema
from ..domain.values.schema_flags import without_write_only
from ..domain.values.value import UNKNOWN, Attributes, Value
from .interface import Answer, ChangingDependency, Provider

_OBJECT_AS_SENT = "="  # most answers to a read or a plan, so an unchanged resource costs a few bytes


class NoAnswer(DeedError):
    """A replay asked something that the transaction never asked."""

    kind = "no_answer"


class OtherRequest(DeedError):
    """A replay asked what the transaction asked, but with other values."""

    kind = "other_request"


class CallLog(Protocol):
    def over(self, provider: Provider, place: str, scrub: Callable[[str], str]) -> "Relay":
        """The provider as one step of a run sees it. `place` names the step, the same way in every run."""
        ...


class Keeper(Protocol):
    def keep(self, place: str, method: str, request: bytes, answer: Any) -> None: ...


class Answerer(Protocol):
    def answer(self, place: str, method: str, request: bytes) -> Any: ...


class CallRecorder:
    def __init__(self) -> None:
        self._answers: list[list[Any]] = []

    def over(self, provider: Provider, place: str, scrub: Callable[[str], str]) -> "Relay":
        return RecordingProvider(provider, place, scrub, self)

    def keep(self, place: str, method: str, request: bytes, answer: Any) -> None:
        self._answers.append([place, method, request, answer])

    def take(self) -> list[list[Any]]:
        """What was kept since the last time."""
        taken, self._answers = self._answers, []
        return taken


class CallPlayer:
    """Stands in for the tape and for the providers at once."""

    def __init__(self, answers: Iterable[Sequence[Any]], schemas: Mapping[str, ProviderSchema]) -> None:
        self._schemas = schemas
        self._answers: dict[tuple[str, str], deque[Sequence[Any]]] = defaultdict(deque)
        for place, method, *exchange in answers:
            self._answers[place, method].append(exchange)

    def schema(self, source: str) -> ProviderSchema:
        if source not in self._schemas:
            raise NoAnswer(f"the schema of {source} is not stored")
        return self._schemas[source]

    async def start(self, source: str) -> Provider:
        return RecordedProvider(self.schema(source), "", self)

    def over(self, provider: Provider, place: str, scrub: Callable[[str], str]) -> "Relay":
        return RecordedProvider(provider.schema, place, self)

    def answer(self, place: str, method: str, request: bytes) -> Any:
        waiting = self._answers[place, method]
        if not waiting:
            raise NoAnswer(f"no answer to its `{method}` request is stored")
        asked, answer = waiting.popleft()
        if asked != request:
            raise OtherRequest(f"its `{method}` request differs from the one that was sent")
        return answer


class Relay(ABC):
    """Every request, by way of two methods: one for answers that decisions rest on, one for the others."""

    keeps_validation = False  # for a step that decides by what is valid

    @property
    @abstractmethod
    def schema(self) -> ProviderSchema: ...

    @abstractmethod
    async def _kept(self, method: str, *arguments: Any) -> Answer: ...

    @abstractmethod
    async def _passing(self, method: str, *arguments: Any) -> Any: ...

    async def configure(self, config: Attributes) -> Answer:
        return await self._passing("configure", config)

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer:
        ask = self._kept if self.keeps_validation else self._passing
        return await ask("validate", family, type_name, config)

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        return await self._kept("upgrade", type_name, stored)

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        return await self._kept("read", type_name, current)

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[ChangingDependency] = (),
    ) -> Answer:
        told = (dependencies,) if dependencies else ()  # so that stored requests keep their digests
        return await self._kept("plan", type_name, prior, proposed, config, private, *told)

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        return await self._kept("plan_delete", type_name, prior)

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        return await self._kept("apply", type_name, prior, planned, config)

    async def import_object(self, type_name: str, id_or_identity: str | Attributes) -> Answer:
        return await self._kept("import_object", type_name, id_or_identity)

    async def list_objects(self, type_name: str, config: Attributes) -> Answer:
        return await self._kept("list_objects", type_name, config)

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        return await self._kept("move", type_name, source, source_type, stored)

    async def read_data(self, type_name: str, config: Attributes) -> Answer:
        return await self._kept("read_data", type_name, config)

    async def call(self, function: str, arguments: Sequence[Value]) -> Answer:
        return await self._kept("call", function, arguments)

    async def open_ephemeral(self, type_name: str, config: Attributes) -> Answer:
        return await self._passing("open_ephemeral", type_name, config)

    async def renew_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        return await self._passing("renew_ephemeral", type_name, opened)

    async def close_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        return await self._passing("close_ephemeral", type_name, opened)

    async def interrupt(self) -> None:
        await self._passing("interrupt")

    async def close(self) -> None:
        await self._passing("close")

    def _resource_block(self, method: str, name: str) -> Block:
        is_resource = method not in ("read_data", "call", "list_objects", "validate")
        return self.schema.of_type(Family.RESOURCE, name).block if is_resource else Block()

    def _request(self, method: str, arguments: Sequence[Any]) -> bytes:
        # Write-only values are left out: they are not stored, so a replay cannot send them.
        block = self._resource_block(method, arguments[0])
        parts = [
            argument.to_data()
            if isinstance(argument, RemoteObject)
            else without_write_only(block, argument)
            if isinstance(argument, dict)
            else argument
            for argument in arguments
        ]
        return fingerprint(parts)[:8]


class RecordingProvider(Relay):
    def __init__(self, inner: Provider, place: str, scrub: Callable[[str], str], recorder: Keeper) -> None:
        self._inner, self._place, self._scrub, self._recorder = inner, place, scrub, recorder

    @property
    def schema(self) -> ProviderSchema:
        return self._inner.schema

    async def _passing(self, method: str, *arguments: Any) -> Any:
        return await getattr(self._inner, method)(*arguments)

    async def _kept(self, method: str, *arguments: Any) -> Answer:
        request = self._request(method, arguments)
        try:
            answer: Answer = await self._passing(method, *arguments)
        except ProviderError as error:
            raised = {"raised": self._scrub(error.what), "lost": isinstance(error, ProviderLost)}
            self._recorder.keep(self._place, method, request, raised)
            raise
        self._recorder.keep(self._place, method, request, self._stored(method, arguments, answer))
        return answer

    def _stored(self, method: str, arguments: Sequence[Any], answer: Answer) -> dict[str, Any]:
        found: Any = answer.object
        if found is not None and found == arguments[1]:
            found = _OBJECT_AS_SENT
        elif found is not None:
            attributes = without_write_only(self._resource_block(method, arguments[0]), found.attributes)
            found = replace(found, attributes=attributes).to_data()
        stored = {
            "object": found,
            "requires_replace": answer.requires_replace,
            "legacy": answer.legacy,
            "errors": [self._scrub(error) for error in answer.errors],
        }
        kept = {name: part for name, part in stored.items() if part}
        return kept if answer.value is None else {**kept, "value": answer.value}


class RecordedProvider(Relay):
    def __init__(self, schema: ProviderSchema, place: str, player: Answerer) -> None:
        self._schema, self._place, self._player = schema, place, player

    @property
    def schema(self) -> ProviderSchema:
        return self._schema

    async def _passing(self, method: str, *arguments: Any) -> Any:
        return unknown_ephemeral(self._schema, arguments[0]) if method == "open_ephemeral" else Answer()

    async def _kept(self, method: str, *arguments: Any) -> Answer:
        stored = self._player.answer(self._place, method, self._request(method, arguments))
        if "raised" in stored:
            raise (ProviderLost if stored["lost"] else ProviderError)(stored["raised"])
        found = stored.get("object")
        return Answer(
            object=arguments[1]
            if found == _OBJECT_AS_SENT
            else RemoteObject.from_data(found)
            if found
            else None,
            value=stored.get("value"),
            requires_replace=tuple(map(tuple, stored.get("requires_replace", ()))),
            legacy=stored.get("legacy", False),
            errors=tuple(stored.get("errors", ())),
        )


def unknown_ephemeral(schema: ProviderSchema, type_name: str) -> Answer:
    """Nothing recorded may depend on an ephemeral value, so unknown serves as well as the real one."""
    block = schema.of_type(Family.EPHEMERAL, type_name).block
    return Answer(RemoteObject(dict.fromkeys([*block.attributes, *block.blocks], UNKNOWN)))
