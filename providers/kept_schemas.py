"""The parts of providers' schemas that one transaction used, so that a replay needs no provider installed."""

from collections.abc import Callable, Collection, Mapping
from functools import cache

from ..domain.values.packing import pack, unpack
from ..domain.values.schema import Block, Family, FunctionSchema, ProviderSchema, TypeSchema
from ..domain.values.schema_codec import decode_block, decode_function, decode_type_schema, encode_schema
from .call_log import NoAnswer
from .interface import Provider, Providers


class WatchedProviders:
    """Notes which parts of each schema are asked for."""

    def __init__(self, inner: Providers) -> None:
        self._inner = inner
        self._schemas: dict[str, _WatchedSchema] = {}
        self._used_earlier: Mapping[str, Mapping[str, bytes]] = {}

    def schema(self, source: str) -> ProviderSchema:
        if source not in self._schemas:
            self._schemas[source] = _WatchedSchema(self._inner.schema(source))
        return self._schemas[source]

    async def start(self, source: str) -> Provider:
        return await self._inner.start(source)

    def note_used(self, parts: Mapping[str, Mapping[str, bytes]]) -> None:
        """Parts that a saved plan used."""
        self._used_earlier = parts

    def used_parts(self) -> dict[str, dict[str, bytes]]:
        """By source, then by the name that `KeptSchema` will ask for."""
        parts = {source: dict(each) for source, each in self._used_earlier.items()}
        return parts | {
            source: parts.get(source, {}) | each.used_parts() for source, each in self._schemas.items()
        }


class _WatchedSchema:
    def __init__(self, inner: ProviderSchema) -> None:
        self._inner = inner
        self._used: set[tuple[Family, str]] = set()
        self.source, self.version = inner.source, inner.version

    def configuration(self) -> Block:
        return self._inner.configuration()

    def names(self, family: Family) -> Collection[str]:
        return self._inner.names(family)

    def of_type(self, family: Family, name: str) -> TypeSchema:
        schema = self._inner.of_type(family, name)
        self._used.add((family, name))
        return schema

    def function(self, name: str) -> FunctionSchema:
        schema = self._inner.function(name)
        self._used.add((Family.FUNCTION, name))
        return schema

    def used_parts(self) -> dict[str, bytes]:
        names = {family.value: sorted(self.names(family)) for family in Family}
        parts = {"index": pack([self.version, names]), "configuration": encode_schema(self.configuration())}
        for family, name in list(self._used):
            schema = self.function(name) if family is Family.FUNCTION else self.of_type(family, name)
            parts[f"{family}/{name}"] = encode_schema(schema)
        return parts


class KeptSchema:
    def __init__(self, source: str, parts: Mapping[str, str], fetch: Callable[[str], bytes]) -> None:
        """`parts` gives, for each part's name, what to `fetch` it by."""
        self._parts, self._fetch = parts, fetch
        self.source = source
        self.version, names = unpack(self._part("index"))
        self._names = {Family(family): dict.fromkeys(each) for family, each in names.items()}
        self._decoded_type = cache(lambda part: decode_type_schema(self._part(part)))

    def configuration(self) -> Block:
        return decode_block(self._part("configuration"))

    def names(self, family: Family) -> Collection[str]:
        return self._names[family].keys()

    def of_type(self, family: Family, name: str) -> TypeSchema:
        if name not in self._names[family]:
            raise KeyError(name)
        return self._decoded_type(f"{family}/{name}")

    def function(self, name: str) -> FunctionSchema:
        return decode_function(self._part(f"{Family.FUNCTION}/{name}"))

    def _part(self, name: str) -> bytes:
        if name not in self._parts:
            raise NoAnswer(f"the schema of {name} in {self.source} is not stored")
        return self._fetch(self._parts[name])
