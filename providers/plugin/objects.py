"""One type's objects, into requests and out of replies."""

from typing import Any

from ...domain.errors import ProviderError, ProviderLost
from ...domain.providers.remote_object import RemoteObject
from ...domain.values.schema import TypeSchema
from ...domain.values.schema_flags import without_write_only, write_only_paths
from ...domain.values.shapes import describe_path
from ...domain.values.value import UNKNOWN, Attributes, is_known, leaves, without_unknowns
from .process import Program
from .wire import Codec, Malformed

BLAME = "This is a fault in the provider: report it to its authors."


class ObjectCodec:
    def __init__(self, program: Program, type_name: str, schema: TypeSchema) -> None:
        self.schema = schema
        self._culprit = f"{program} broke the protocol for {type_name}"
        self._values = Codec(schema.block)
        self._identities = None if schema.identity is None else Codec(schema.identity)

    def encoded(self, attributes: Attributes | None) -> dict[str, bytes]:
        return {"msgpack": self._values.encode(attributes)}

    def encoded_identity(self, identity: Attributes | None) -> dict[str, Any] | None:
        if identity is None or self._identities is None:
            return None
        return {"data": {"msgpack": self._identities.encode(identity)}}

    def planned(self, reply: Any) -> RemoteObject | None:
        """The object in a reply, which may hold unknowns."""
        attributes = self.attributes(reply.state)
        return None if attributes is None else self.object(attributes, reply.private, self.identity(reply))

    def existing(self, reply: Any) -> RemoteObject | None:
        """The object in a reply, which must be fit to record."""
        attributes = self.final_attributes(reply.state)
        if attributes is None:
            return None
        identity = self.identity(reply)
        if not is_known(identity):
            raise self.broken("its identity is unknown")
        return self.object(attributes, reply.private, identity or None)

    def as_read(self, reply: Any, known_identity: Attributes | None = None) -> RemoteObject | None:
        """As `existing`, but an unknown is taken for null, as OpenTofu stores it."""
        attributes = self.attributes(reply.state)
        if attributes is None:
            return None
        attributes, identity = without_unknowns(attributes), self.identity(reply)
        if unfit := self._unfit_parts(attributes):
            raise self.broken("; ".join(unfit))
        return self.object(attributes, reply.private, (is_known(identity) and identity) or known_identity)

    def applied(self, reply: Any, known_identity: Attributes | None) -> tuple[RemoteObject | None, list[str]]:
        """As much of an apply's result as can be recorded, and what was wrong with the rest."""
        faults = []
        try:
            attributes = self._values.decode(reply.state.msgpack, reply.state.json)
        except Malformed as fault:
            faults.append(str(fault))
            attributes = self._values.salvage(reply.state.msgpack, reply.state.json) or UNKNOWN
        if attributes is UNKNOWN:
            raise ProviderLost(f"{self._culprit}: its result is not an object", hint=BLAME)
        if attributes is None:
            return None, []
        if unfit := self._unfit_parts(attributes):
            faults += unfit
            attributes = without_write_only(self.schema.block, without_unknowns(attributes))
        try:
            identity = self.identity(reply)
        except ProviderError:
            faults.append("its identity does not fit its schema")
            identity = None
        if not is_known(identity):
            identity = None  # a failed apply may hand back the planned one
        result = self.object(attributes, reply.private, identity or known_identity)
        return result, [f"{self._culprit}: {fault}" for fault in faults]

    def attributes(self, encoded: Any) -> Attributes | None:
        return self._decode(self._values, encoded)

    def final_attributes(self, encoded: Any) -> Attributes | None:
        attributes = self.attributes(encoded)
        if attributes is not None and (unfit := self._unfit_parts(attributes)):
            raise self.broken("; ".join(unfit))
        return attributes

    def identity(self, reply: Any) -> Attributes | None:
        return self._identities and self._decode(self._identities, reply.identity.data)

    def object(self, attributes: Attributes, private: bytes, identity: Attributes | None) -> RemoteObject:
        if identity is None or self._identities is None:
            return RemoteObject(attributes, self.schema.version, private)
        return RemoteObject(attributes, self.schema.version, private, identity, self.schema.identity_version)

    def broken(self, how: str) -> ProviderError:
        return ProviderError(f"{self._culprit}: {how}", hint=BLAME)

    def _decode(self, codec: Codec, encoded: Any) -> Attributes | None:
        try:
            attributes = codec.decode(encoded.msgpack, encoded.json)
        except Malformed as fault:
            raise self.broken(str(fault)) from None
        if attributes is UNKNOWN:
            raise self.broken("the whole object is unknown")
        return attributes

    def _unfit_parts(self, attributes: Attributes) -> list[str]:
        kept = sorted(map(describe_path, write_only_paths(self.schema.block, attributes)))
        unfit = [f"{path} is write-only, but came back with a value" for path in kept]
        if not is_known(attributes):
            unknown = (path for path, leaf in leaves(attributes) if leaf is UNKNOWN)
            unfit += [f"{describe_path(path)} is still unknown" for path in unknown]
        return unfit
