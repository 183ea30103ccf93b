"""What deed knows of a resource or an output, split into what anyone may read and what is sealed."""

from collections.abc import Mapping
from dataclasses import field, replace
from typing import Any, Literal, TypeAlias

from ..address import Address
from ..config.nodes import ProviderInstance
from ..immutable import immutable
from ..model import Model
from ..providers.remote_object import RemoteObject
from ..values.packing import paths_from_data, paths_to_data
from ..values.value import NO_PATHS, Attributes, Marked, Paths, Value

Mode: TypeAlias = Literal["managed", "data"]


class RecordMetadata(Model):
    """The readable part of a record."""

    mode: Mode
    type: str
    provider: str
    provider_key: str
    provider_version: str
    dependencies: tuple[Address, ...] = ()  # the records that it reads, directly or through other nodes
    tainted: bool = False
    create_before_destroy: bool = False
    prevent_destroy: bool = False
    origin: str = ""  # the transaction that made or took in today's object
    adopted: bool = False  # deed did not make today's object
    snapshot: str | None = None  # the spec that explains it; None where none does, as after an import
    renamed: dict[Address, Address] = {}  # addresses in that spec that have moved since
    deposed: tuple[str, ...] = ()
    terraform_address: str | None = None  # where it stood in the state that it was imported from
    terraform_provider: str | None = None  # the configuration that it had there
    unclaimed: bool = False  # imported, and no spec has declared it yet: its absence from one means nothing
    triggered_by: tuple[Address, ...] = ()  # whose changes called for a replacement that it is still owed
    moves_done: tuple[Address, ...] = ()  # where a `$from` that names its address led before it came here


@immutable
class Binding:
    """How an object is reached, even after its provider has left the spec."""

    type: str
    instance: ProviderInstance
    version: str
    config: Attributes  # the provider's, as written
    withheld: bool = False  # parts of `config` were ephemeral, and nulls stand for them
    config_secret: Paths = NO_PATHS
    path: str | None = None  # `$path`

    def to_data(self) -> dict[str, Any]:
        return {
            "type": self.type,
            "instance": [self.instance.source, self.instance.key, self.instance.address],
            "version": self.version,
            "config": self.config,
            "withheld": self.withheld,
            "config_secret": paths_to_data(self.config_secret),
            "path": self.path,
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Binding":
        return cls(
            data["type"],
            ProviderInstance(*data["instance"]),
            data["version"],
            data["config"],
            data["withheld"],
            paths_from_data(data["config_secret"]),
            data["path"],
        )


@immutable
class ResourceObject:
    """An object in deed's care."""

    binding: Binding
    object: RemoteObject
    secret: Paths = NO_PATHS
    config_fingerprint: bytes = b""  # of the configuration that it last satisfied
    # Of a deposed object: what the record's facts said while it was the current one.
    origin: str = ""
    adopted: bool = False

    @property
    def marked(self) -> Marked:
        return Marked(self.object.attributes, self.secret)

    def to_data(self) -> dict[str, Any]:
        return {
            "binding": self.binding.to_data(),
            "object": self.object.to_data(),
            "secret": paths_to_data(self.secret),
            "config": self.config_fingerprint,
            **({"origin": self.origin, "adopted": self.adopted} if self.origin else {}),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "ResourceObject":
        return cls(
            Binding.from_data(data["binding"]),
            RemoteObject.from_data(data["object"]),
            paths_from_data(data["secret"]),
            data["config"],
            data.get("origin", ""),
            data.get("adopted", False),
        )


@immutable
class RecordObjects:
    """The sealed part of a record."""

    current: ResourceObject | None
    deposed: dict[str, ResourceObject]

    def to_data(self) -> dict[str, Any]:
        return {
            "current": self.current.to_data() if self.current else None,
            "deposed": {key: obj.to_data() for key, obj in self.deposed.items()},
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "RecordObjects":
        current = ResourceObject.from_data(data["current"]) if data["current"] else None
        return cls(current, {key: ResourceObject.from_data(obj) for key, obj in data["deposed"].items()})


@immutable
class Identity:
    """A resource's place in the log, which outlives its record."""

    id: str
    revision: int = 0  # how often its record has changed


@immutable
class Record:
    address: Address
    identity: Identity
    metadata: RecordMetadata
    current: ResourceObject | None  # None while only deposed objects are left
    deposed: dict[str, ResourceObject] = field(default_factory=dict)  # replaced, and still to be deleted

    @property
    def attributes(self) -> Attributes | None:
        return self.current.object.attributes if self.current else None

    @property
    def objects(self) -> list[ResourceObject]:
        """The current one, and the deposed ones."""
        return [self.current, *self.deposed.values()] if self.current else [*self.deposed.values()]

    def deposing(self, key: str) -> dict[str, ResourceObject]:
        """Its deposed objects, with the current one among them under that key."""
        if self.current is None:
            return self.deposed
        return {
            **self.deposed,
            key: replace(self.current, origin=self.metadata.origin, adopted=self.metadata.adopted),
        }

    def with_metadata(self, **changes: Any) -> "Record":
        return replace(self, metadata=self.metadata.model_copy(update=changes))

    def sealed_part(self) -> RecordObjects:
        return RecordObjects(self.current, self.deposed)

    @classmethod
    def from_parts(
        cls, address: Address, identity: Identity, metadata: RecordMetadata, objects: RecordObjects
    ) -> "Record":
        return cls(address, identity, metadata, objects.current, objects.deposed)

    def to_data(self) -> list[Any]:
        identity, metadata = self.identity, self.metadata.model_dump(mode="json", exclude_defaults=True)
        return [self.address, identity.id, identity.revision, metadata, self.sealed_part().to_data()]

    @classmethod
    def from_data(cls, data: list[Any]) -> "Record":
        address, resource, revision, metadata, sealed = data
        return cls.from_parts(
            address,
            Identity(resource, revision),
            RecordMetadata.model_validate(metadata),
            RecordObjects.from_data(sealed),
        )


@immutable
class Output:
    name: Address
    value: Value
    secret: Paths = NO_PATHS
    description: str = ""
    snapshot: str | None = field(default=None, compare=False)
    type: Any = field(default=None, compare=False)  # as HCL gave it, in cty's JSON form


def recorded_results(records: Mapping[Address, Record]) -> dict[Address, Marked]:
    """The records, in the place of their nodes' results."""
    return {address: record.current.marked for address, record in records.items() if record.current}
