"""A provider build's schema as one file, from which each type is read only when it is asked for.

The file is a line of JSON that says where each type is, and then the types, each compressed.
"""

import json
import zlib
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from typing import TypeAlias

from ...domain.immutable import immutable
from ...domain.values.schema import Block, Family, FunctionSchema, TypeSchema
from ...domain.values.schema_codec import decode_block, decode_function, decode_type_schema, encode_schema

FORMAT = 3  # part of a cached file's name

Entry: TypeAlias = tuple[Family, str, TypeSchema | FunctionSchema]


@immutable
class Capabilities:
    plan_destroy: bool  # wants to plan its deletions
    schema_optional: bool  # works without first being asked for its schema
    move: bool
    meta: bool  # has a schema for `provider_meta`


def pack_schema(configuration: Block, capabilities: Capabilities, entries: Iterable[Entry]) -> bytes:
    body = bytearray()

    def place(schema: Block | TypeSchema | FunctionSchema) -> tuple[int, int]:
        start = len(body)
        body.extend(zlib.compress(encode_schema(schema), 1))
        return start, len(body)

    places: dict[str, dict[str, tuple[int, int]]] = {family: {} for family in Family}
    for family, name, schema in entries:
        places[family][name] = place(schema)
    index = {
        "configuration": place(configuration),
        "capabilities": asdict(capabilities),
        "places": places,
    }
    contents = json.dumps(index, separators=(",", ":")).encode() + b"\n" + body
    return contents + _checksum(contents)


class SchemaFile:
    """A `ProviderSchema`. Raises `ValueError` for contents that are damaged."""

    def __init__(self, source: str, version: str, contents: bytes) -> None:
        if not contents[:-4] or _checksum(memoryview(contents)[:-4]) != contents[-4:]:
            raise ValueError("the schema file is damaged")
        self.source = source
        self.version = version
        index_end = contents.index(b"\n")
        self._index = json.loads(contents[:index_end])
        self._body = memoryview(contents)[index_end + 1 :]
        self.capabilities = Capabilities(**self._index["capabilities"])
        self._configuration: Block | None = None
        self._types: dict[tuple[Family, str], TypeSchema] = {}
        self._functions: dict[str, FunctionSchema] = {}

    def configuration(self) -> Block:
        if self._configuration is None:
            self._configuration = _all_optional(decode_block(self._at(self._index["configuration"])))
        return self._configuration

    def names(self, family: Family) -> Collection[str]:
        return self._index["places"][family].keys()

    def of_type(self, family: Family, name: str) -> TypeSchema:
        schema = self._types.get((family, name))
        if schema is None:
            encoded = self._at(self._index["places"][family][name])
            schema = self._types[family, name] = decode_type_schema(encoded)
        return schema

    def function(self, name: str) -> FunctionSchema:
        if name not in self._functions:
            self._functions[name] = decode_function(self._at(self._index["places"][Family.FUNCTION][name]))
        return self._functions[name]

    def _at(self, place: list[int]) -> bytes:
        return zlib.decompress(self._body[place[0] : place[1]])


def _all_optional(settings: Block) -> Block:
    """SDKv2 calls a setting required only while the variable that gives its default is unset.

    The file outlives that environment, so the provider is left to say what it lacks.
    """
    attributes = {
        name: replace(each, required=False, optional=True) if each.required else each
        for name, each in settings.attributes.items()
    }
    blocks = {name: replace(each, block=_all_optional(each.block)) for name, each in settings.blocks.items()}
    return replace(settings, attributes=attributes, blocks=blocks)


def _checksum(contents: bytes | memoryview) -> bytes:
    return zlib.crc32(contents).to_bytes(4)
