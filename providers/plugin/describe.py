"""Asking a provider program for its whole schema."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from google.protobuf.message import DecodeError

from ...domain.errors import ProviderError
from ...domain.values.schema import (
    Attribute,
    Block,
    Family,
    FunctionSchema,
    Nested,
    Nesting,
    Parameter,
    Type,
    TypeSchema,
)
from ...domain.values.shapes import implied_type, type_from_json
from .connection import BlockingConnection, Unsupported
from .diagnostics import errors_and_warnings
from .process import Process, Program
from .protocol import message
from .schema_file import Capabilities, Entry, pack_schema

_SCHEMA_SECONDS = 300.0
_NESTINGS: dict[int, Nesting] = {1: "single", 2: "list", 3: "set", 4: "map", 5: "group"}


def describe(program: Program) -> bytes:
    """Runs the program, and gives the contents of its schema file."""
    process = Process(program)
    endpoint = process.handshake()
    connection = BlockingConnection(process, endpoint)
    try:
        reply = _checked(program, connection.ask("schema", _SCHEMA_SECONDS))
        try:
            identities = _checked(program, connection.ask("identity_schemas", _SCHEMA_SECONDS)).identities
        except Unsupported:
            identities = {}
    finally:
        connection.close()
    offered = reply.capabilities
    has_meta = reply.meta.HasField("block")
    capabilities = Capabilities(offered.plan_destroy, offered.schema_optional, offered.move, has_meta)
    reader = _Reader(endpoint.major)
    try:
        configuration = reader.block(reply.provider.block)
        return pack_schema(configuration, capabilities, reader.entries(reply, identities))
    except (ValueError, KeyError, RecursionError, DecodeError):
        raise ProviderError(
            f"{program} gave a schema with a type or a nesting that deed does not know",
            hint="Choose another version of it with $version.",
        ) from None


def _checked(program: Program, reply: Any) -> Any:
    errors, _ = errors_and_warnings(reply)
    if errors:
        raise ProviderError(f"{program} could not give its schema", excerpt="\n".join(errors))
    return reply


class _Reader:
    def __init__(self, major: int) -> None:
        self._has_nested_attributes = major >= 6
        self._attribute_message = message(f"Attribute{major}")
        self._types: dict[bytes, Type] = {}

    def entries(self, reply: Any, identities: Any) -> Iterator[Entry]:
        """One at a time, so that a large provider's types are never all in memory."""
        families = {Family.RESOURCE: reply.resources, Family.DATA: reply.data_sources}
        for family, schemas in (families | {Family.EPHEMERAL: reply.ephemerals}).items():
            for name in sorted(schemas):
                identity = identities.get(name) if family is Family.RESOURCE else None
                schema = self._type_schema(schemas[name], identity)
                if identity is not None and name in reply.listings:
                    schema = replace(schema, listing=self.block(reply.listings[name].block))
                yield family, name, schema
        for name in sorted(reply.functions):
            yield Family.FUNCTION, name, self._function(reply.functions[name])

    def block(self, block: Any) -> Block:
        blocks = {
            inner.name: Nested(
                _NESTINGS[inner.nesting], self.block(inner.block), inner.min_items, inner.max_items
            )
            for inner in block.blocks
        }
        return Block(self._attributes(block.attributes), blocks, block.description, block.deprecated)

    def _type_schema(self, schema: Any, identity: Any) -> TypeSchema:
        if identity is None:
            return TypeSchema(self.block(schema.block), schema.version)
        parts = {
            part.name: Attribute(
                self._type(part.type),
                required=part.required,
                optional=not part.required,
                description=part.description,
            )
            for part in identity.attributes
        }
        return TypeSchema(self.block(schema.block), schema.version, Block(parts), identity.version)

    def _attributes(self, encoded: Any) -> dict[str, Attribute]:
        return {
            found.name: self._attribute(found) for found in map(self._attribute_message.FromString, encoded)
        }

    def _attribute(self, found: Any) -> Attribute:
        nested = None
        if self._has_nested_attributes and found.HasField("nested"):
            nested = Nested(_NESTINGS[found.nested.nesting], Block(self._attributes(found.nested.attributes)))
        return Attribute(
            type=implied_type(nested) if nested else self._type(found.type),
            nested=nested,
            required=found.required,
            optional=found.optional,
            computed=found.computed,
            sensitive=found.sensitive,
            write_only=found.write_only,
            deprecated=found.deprecated,
            description=found.description,
        )

    def _function(self, function: Any) -> FunctionSchema:
        return FunctionSchema(
            parameters=tuple(map(self._parameter, function.parameters)),
            returns=self._type(function.returns.type),
            variadic=self._parameter(function.variadic) if function.HasField("variadic") else None,
            description=function.description or function.summary,
        )

    def _parameter(self, found: Any) -> Parameter:
        return Parameter(
            found.name, self._type(found.type), found.allow_null, found.allow_unknown, found.description
        )

    def _type(self, written: bytes) -> Type:
        if written not in self._types:
            self._types[written] = type_from_json(json.loads(written))
        return self._types[written]
