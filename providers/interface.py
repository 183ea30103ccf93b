"""What the engine may ask of any provider.

Configurations arrive already conformed to their schema. Each method raises `ProviderError` when the provider
answers with an error and `ProviderLost` when no answer comes, except as `apply` says.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol, TypeAlias

from ..domain.errors import ProviderError
from ..domain.immutable import immutable
from ..domain.providers.remote_object import RemoteObject
from ..domain.values.schema import Family, ProviderSchema
from ..domain.values.value import Attributes, Value, ValuePath

ChangingDependency: TypeAlias = tuple[str, str, str]  # its address, its type, and "update" or "replace"


@immutable
class Answer:
    """A provider's reply. Each request fills only the fields that its method names."""

    object: RemoteObject | None = None
    value: Value = None
    requires_replace: tuple[ValuePath, ...] = ()
    legacy: bool = False  # from the old SDK, which is excused from some checks
    renew_at: datetime | None = None
    warnings: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    was_sent: bool = True  # False: the errors are deed's own, and the provider never had the request
    hint: str | None = None  # what to do about the errors


class CannotSay(ProviderError):
    """It is not configured, and only a configured provider could answer."""


class Provider(Protocol):
    """One instance of a provider, with at most one configuration. Requests may overlap."""

    @property
    def schema(self) -> ProviderSchema: ...

    async def configure(self, config: Attributes) -> Answer:
        """Validates the configuration and takes it on."""
        ...

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer: ...

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        """`object`: the stored one under today's schema, identity included."""
        ...

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        """`object`: as it is now, or None if it is gone."""
        ...

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[ChangingDependency] = (),
    ) -> Answer:
        """`object`, `requires_replace` and `legacy`. With no prior, it plans a creation.

        `value` may insist on "update" or "replace", whatever differs.
        """
        ...

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        """`object`: the prior, with the private data that `apply` must get."""
        ...

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        """`object`, `legacy` and `errors`. With nothing planned, it deletes the prior.

        Errors come back in the answer, because an object that comes with them must still be recorded.
        """
        ...

    async def import_object(self, type_name: str, id_or_identity: str | Attributes) -> Answer:
        """`object`: a stub, which must be read before it means anything."""
        ...

    async def list_objects(self, type_name: str, config: Attributes) -> Answer:
        """`value`: each object's id or identity, as `import_object` takes it. A part is an error."""
        ...

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        """`object`: one of another type or provider, as this type."""
        ...

    async def read_data(self, type_name: str, config: Attributes) -> Answer:
        """`object`."""
        ...

    async def open_ephemeral(self, type_name: str, config: Attributes) -> Answer:
        """`object` and `renew_at`."""
        ...

    async def renew_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        """`object`, with new private data, and `renew_at`."""
        ...

    async def close_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer: ...

    async def call(self, function: str, arguments: Sequence[Value]) -> Answer:
        """`value`. Needs no configuration."""
        ...

    async def interrupt(self) -> None:
        """Asks running requests to end early. They still answer."""
        ...

    async def close(self) -> None:
        """Ends whatever the instance started. Never raises."""
        ...


class Providers(Protocol):
    """Where a run gets its providers from."""

    def schema(self, source: str) -> ProviderSchema: ...

    async def start(self, source: str) -> Provider:
        """A new instance, not yet configured. The caller closes it."""
        ...
