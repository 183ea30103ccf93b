"""A real object, as its provider describes it."""

from typing import Any

from ..immutable import immutable
from ..values.value import Attributes


@immutable
class RemoteObject:
    attributes: Attributes  # every attribute and block of its schema; in a plan, some may be unknown
    schema_version: int = 0
    private: bytes = b""  # the provider's own notes, handed back with each request
    identity: Attributes | None = None
    identity_version: int = 0

    def to_data(self) -> list[Any]:
        return [self.attributes, self.schema_version, self.private, self.identity, self.identity_version]

    @classmethod
    def from_data(cls, data: list[Any]) -> "RemoteObject":
        return cls(*data)
