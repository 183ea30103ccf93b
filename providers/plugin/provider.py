"""The `Provider` interface, over an OpenTofu or Terraform provider program."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ...domain.errors import ProviderError, ProviderLost
from ...domain.providers.remote_object import RemoteObject
from ...domain.secrets.credentials import credentials_in
from ...domain.text_output import printable_message
from ...domain.values.conform import conform
from ...domain.values.schema import Family
from ...domain.values.value import UNKNOWN, Attributes, Value, is_known
from ..interface import Answer, ChangingDependency
from .diagnostics import errors_and_warnings, value_path, warnings_or_raise
from .objects import BLAME, ObjectCodec
from .process import Program
from .schema_file import SchemaFile
from .session import PluginSession
from .state_json import state_json
from .wire import NULL, Codec, Malformed

TERRAFORM_VERSION = "1.13.0"  # providers turn features on by this number

_LIST_LIMIT = 1_000_000
_END_OF_CALENDAR = datetime(9999, 1, 1, tzinfo=UTC).timestamp()
_CAPABILITIES = {"write_only": True}


class PluginProvider:
    def __init__(self, program: Program, schema: SchemaFile, timeout: float | None = None) -> None:
        self.schema = schema
        self._program = program
        needs_schema_call = not schema.capabilities.schema_optional
        self._session = PluginSession(program, needs_schema_call=needs_schema_call, timeout=timeout)
        self._codecs: dict[tuple[Family, str], ObjectCodec] = {}
        # A spec cannot set it, but a provider that has a schema for it expects at least a null.
        self._meta = {"msgpack": NULL} if schema.capabilities.meta else None

    async def start(self) -> None:
        await self._session.open()

    async def configure(self, config: Attributes) -> Answer:
        if self._program.log:
            self._program.log.sink.hide_credentials(credentials_in(self.schema.configuration(), config))
        encoded = {"msgpack": Codec(self.schema.configuration()).encode(config)}
        warnings = await self._session.set_up("validate_provider", config=encoded)
        warnings += await self._session.set_up(
            "configure", terraform_version=TERRAFORM_VERSION, config=encoded, capabilities=_CAPABILITIES
        )
        return Answer(warnings=tuple(dict.fromkeys(warnings)))

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer:
        reply = await self._session.call(
            f"validate_{family}",
            type_name=type_name,
            config=self._codec(type_name, family).encoded(config),
            capabilities=_CAPABILITIES if family is Family.RESOURCE else None,
        )
        return Answer(warnings=warnings_or_raise(reply))

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        codec = self._codec(type_name)
        schema = codec.schema
        self._refuse_newer(type_name, "schema", stored.schema_version, schema.version)
        written_under = schema.block if stored.schema_version == schema.version else None
        reply = await self._session.call(
            "upgrade",
            type_name=type_name,
            version=stored.schema_version,
            stored={"json": state_json(stored.attributes, written_under)},
        )
        warnings = warnings_or_raise(reply)
        attributes = codec.final_attributes(reply.state)
        if attributes is None:
            raise codec.broken("upgrading a stored object gave nothing")
        identity = stored.identity if schema.identity else None
        if identity is not None and stored.identity_version != schema.identity_version:
            self._refuse_newer(type_name, "identity", stored.identity_version, schema.identity_version)
            reply = await self._session.call(
                "upgrade_identity",
                type_name=type_name,
                version=stored.identity_version,
                stored={"json": state_json(identity)},
            )
            warnings += warnings_or_raise(reply)
            identity = codec.identity(reply)
        return Answer(codec.object(attributes, stored.private, identity), warnings=warnings)

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        codec = self._codec(type_name)
        reply = await self._session.call(
            "read",
            type_name=type_name,
            state=codec.encoded(current.attributes),
            private=current.private,
            identity=codec.encoded_identity(current.identity),
            meta=self._meta,
            capabilities=_CAPABILITIES,
        )
        warnings = _settled(codec, reply)
        if not (reply.state.msgpack or reply.state.json):
            raise codec.broken("a read gave neither an object nor null")  # which must not pass for gone
        return Answer(codec.as_read(reply, current.identity), warnings=warnings)

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[ChangingDependency] = (),
    ) -> Answer:
        codec = self._codec(type_name)
        reply = await self._plan(codec, type_name, prior, proposed, config, private)
        warnings = _settled(codec, reply)
        planned = codec.planned(reply)
        if planned is None:
            raise codec.broken("no object was planned, though one is configured")
        if prior and prior.identity and planned.identity is None:
            planned = codec.object(planned.attributes, planned.private, prior.identity)
        requires_replace = tuple(map(value_path, reply.requires_replace))
        return Answer(planned, requires_replace=requires_replace, legacy=reply.legacy, warnings=warnings)

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        if not self.schema.capabilities.plan_destroy:
            return Answer(prior)
        codec = self._codec(type_name)
        reply = await self._plan(codec, type_name, prior, None, None, prior.private)
        warnings = _settled(codec, reply)
        if codec.attributes(reply.state) is not None:
            raise codec.broken("an object was planned for a deletion")
        return Answer(replace(prior, private=reply.private), warnings=warnings)

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        codec = self._codec(type_name)
        subject = planned or prior
        assert subject is not None
        try:
            reply = await self._session.call(
                "apply",
                type_name=type_name,
                prior=codec.encoded(prior.attributes if prior else None),
                planned=codec.encoded(planned.attributes if planned else None),
                config=codec.encoded(config if planned else None),
                private=subject.private,
                identity=codec.encoded_identity(subject.identity),
                meta=self._meta,
            )
        except ProviderLost:
            raise
        except ProviderError as error:
            return Answer(prior, errors=(error.what,), was_sent=False, hint=error.hint)
        errors, warnings = errors_and_warnings(reply)
        result, faults = codec.applied(reply, prior.identity if prior else None)
        return Answer(result, legacy=reply.legacy, warnings=warnings, errors=(*errors, *faults))

    async def import_object(self, type_name: str, id_or_identity: str | Attributes) -> Answer:
        codec = self._codec(type_name)
        if isinstance(id_or_identity, str):
            wanted: dict[str, Any] = {"id": id_or_identity}
        elif codec.schema.identity is None:
            raise ProviderError(f"{type_name} has no identity to import by", hint="Give its id, as a string.")
        else:
            wanted = {"identity": codec.encoded_identity(conform(codec.schema.identity, id_or_identity))}
        reply = await self._session.call("import", type_name=type_name, capabilities=_CAPABILITIES, **wanted)
        warnings = _settled(codec, reply)
        found = [stub for stub in reply.objects if stub.type_name in (type_name, "")]
        if len(found) > 1:
            raise ProviderError(
                f"{self._program} found {len(found)} objects of type {type_name} to import, not one",
                hint="Give an id that names exactly one.",
            )
        stub = codec.as_read(found[0]) if found else None
        if stub is None:
            raise ProviderError(
                f"{self._program} found no {type_name} to import",
                hint="Check the id's form in the provider's documentation.",
            )
        if others := sorted({other.type_name for other in reply.objects} - {type_name, ""}):
            warnings += (printable_message(f"Related objects were not imported: {', '.join(others)}"),)
        return Answer(stub, warnings=warnings)

    async def list_objects(self, type_name: str, config: Attributes) -> Answer:
        codec = self._codec(type_name)
        assert codec.schema.listing is not None
        encoded = {"msgpack": Codec(codec.schema.listing).encode(config)}
        replies = await self._session.call("list", type_name=type_name, config=encoded, limit=_LIST_LIMIT)
        warnings = tuple(warning for reply in replies for warning in warnings_or_raise(reply))
        if len(replies) >= _LIST_LIMIT:
            raise ProviderError(f"there are over {_LIST_LIMIT} of them", hint="Narrow the scope.")
        identities = [codec.identity(reply) for reply in replies if not _is_only_a_warning(reply)]
        if not all(identities) or not is_known(identities):
            raise codec.broken("it listed an object with no identity")
        return Answer(value=identities, warnings=warnings)

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        if not self.schema.capabilities.move:
            raise ProviderError(
                f"{self._program} cannot turn a {source_type} into a {type_name}",
                hint="Forget the record with `deed state rm`, then import the object under its new type.",
            )
        codec = self._codec(type_name)
        reply = await self._session.call(
            "move",
            source_provider=source,
            source_type=source_type,
            type_name=type_name,
            version=stored.schema_version,
            stored={"json": state_json(stored.attributes)},
            private=stored.private,
            stored_identity=None if stored.identity is None else {"json": state_json(stored.identity)},
            identity_version=stored.identity_version,
        )
        warnings = warnings_or_raise(reply)
        moved = codec.existing(reply)
        if moved is None:
            raise codec.broken(f"moving a {source_type} gave nothing")
        return Answer(moved, warnings=warnings)

    async def read_data(self, type_name: str, config: Attributes) -> Answer:
        codec = self._codec(type_name, Family.DATA)
        reply = await self._session.call(
            "read_data",
            type_name=type_name,
            config=codec.encoded(config),
            meta=self._meta,
            capabilities=_CAPABILITIES,
        )
        warnings = _settled(codec, reply)
        return Answer(_result(codec, reply, b""), warnings=warnings)

    async def open_ephemeral(self, type_name: str, config: Attributes) -> Answer:
        codec = self._codec(type_name, Family.EPHEMERAL)
        reply = await self._session.call(
            "open", type_name=type_name, config=codec.encoded(config), capabilities=_CAPABILITIES
        )
        warnings = _settled(codec, reply)
        self._session.leases += 1
        try:
            return Answer(_result(codec, reply, reply.private), renew_at=_renew_at(reply), warnings=warnings)
        except ProviderError:
            # It is open, but the caller will have nothing to close it with.
            await self.close_ephemeral(type_name, RemoteObject({}, private=reply.private))
            raise

    async def renew_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        reply = await self._session.call("renew", type_name=type_name, private=opened.private)
        warnings = warnings_or_raise(reply)
        return Answer(replace(opened, private=reply.private), renew_at=_renew_at(reply), warnings=warnings)

    async def close_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        try:
            reply = await self._session.call("close", type_name=type_name, private=opened.private)
        finally:
            self._session.leases = max(self._session.leases - 1, 0)
        return Answer(warnings=warnings_or_raise(reply))

    async def call(self, function: str, arguments: Sequence[Value]) -> Answer:
        signature = self.schema.function(function)
        encoded = []
        for index, argument in enumerate(arguments):
            parameter = (
                signature.parameters[index] if index < len(signature.parameters) else signature.variadic
            )
            assert parameter is not None
            if not parameter.allow_unknown and not is_known(argument):
                return Answer(value=UNKNOWN)
            encoded.append({"msgpack": Codec(parameter.type).encode(argument)})
        reply = await self._session.call("call", name=function, arguments=encoded)
        if reply.HasField("error"):
            blamed = f"args[{reply.error.argument}]: " if reply.error.HasField("argument") else ""
            raise ProviderError(blamed + printable_message(reply.error.text))
        try:
            return Answer(value=Codec(signature.returns).decode(reply.result.msgpack, reply.result.json))
        except Malformed as fault:
            raise ProviderError(
                f"{self._program} broke the protocol for {function}: {fault}", hint=BLAME
            ) from None

    async def interrupt(self) -> None:
        await self._session.interrupt()

    async def close(self) -> None:
        await self._session.close()

    async def _plan(
        self,
        codec: ObjectCodec,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes | None,
        config: Attributes | None,
        private: bytes,
    ) -> Any:
        encoded_config = codec.encoded(config)
        return await self._session.call(
            "plan",
            type_name=type_name,
            prior=codec.encoded(prior.attributes if prior else None),
            proposed=encoded_config if proposed is config else codec.encoded(proposed),
            config=encoded_config,
            private=private,
            identity=codec.encoded_identity(prior.identity if prior else None),
            meta=self._meta,
            capabilities=_CAPABILITIES,
        )

    def _codec(self, type_name: str, family: Family = Family.RESOURCE) -> ObjectCodec:
        codec = self._codecs.get((family, type_name))
        if codec is None:
            if type_name not in self.schema.names(family):
                raise ProviderError(
                    f"{self._program} has no {family} type {type_name}",
                    hint="Choose a version that has it, with $version.",
                )
            schema = self.schema.of_type(family, type_name)
            codec = self._codecs[family, type_name] = ObjectCodec(self._program, type_name, schema)
        return codec

    def _refuse_newer(self, type_name: str, part: str, stored: int, current: int) -> None:
        if stored > current:
            raise ProviderError(
                f"this {type_name} was recorded with {part} version {stored},"
                f" but {self._program} knows only versions up to {current}",
                hint="A newer provider wrote it. Raise $version and run `deed init --upgrade`.",
            )


def _settled(codec: ObjectCodec, reply: Any) -> tuple[str, ...]:
    """The warnings of a reply that is neither an error nor put off."""
    warnings = warnings_or_raise(reply)
    if reply.HasField("deferred"):
        raise codec.broken("it deferred its answer, which deed had not allowed")
    return warnings


def _is_only_a_warning(listed: Any) -> bool:
    return bool(listed.diagnostics) and not listed.HasField("identity")


def _result(codec: ObjectCodec, reply: Any, private: bytes) -> RemoteObject:
    attributes = codec.final_attributes(reply.state)
    if attributes is None:
        raise codec.broken("it gave no result")
    return codec.object(attributes, private, None)


def _renew_at(reply: Any) -> datetime | None:
    if not 0 < reply.renew_at.seconds < _END_OF_CALENDAR:  # unset, Go's zero time, or never
        return None
    return datetime.fromtimestamp(reply.renew_at.seconds + reply.renew_at.nanos / 1e9, UTC)
