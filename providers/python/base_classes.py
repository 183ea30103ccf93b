"""What the author of a provider subclasses, and the marks that go on its fields."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict

from .api import Api, Wiring

Verdict: TypeAlias = Literal["unchanged", "update", "replace"]


class Mark(Enum):
    IMMUTABLE = "immutable"
    SENSITIVE = "sensitive"
    COMPUTED = "computed"


_Field = TypeVar("_Field")
Immutable = Annotated[_Field, Mark.IMMUTABLE]
Sensitive = Annotated[_Field, Mark.SENSITIVE]
Computed = Annotated[_Field | None, Mark.COMPUTED]


@dataclass(frozen=True, slots=True)
class Needs:
    """The field holds the `key` of a resource of that type, which must exist first and go last."""

    type: str
    key: str = "id"


@dataclass(frozen=True, slots=True)
class Names:
    """The field holds the name of a resource of that type, which need not exist yet."""

    type: str


@dataclass(frozen=True, slots=True)
class Dependency:
    address: str
    type: str
    action: str  # "update" or "replace"


@dataclass(frozen=True, slots=True)
class Difference:
    old: Any  # the resource as it is
    attributes: frozenset[str]  # those that differ, or are not known yet
    dependencies: tuple[Dependency, ...]  # those that the apply will update or replace
    usual: Verdict  # what the marks alone call for


class Resource(BaseModel):
    """One type of object. `api` is whatever its provider's `connect` gave."""

    # An API's reply may hold more than the model does, and often gives its ids as numbers.
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)

    type_name: ClassVar[str] = ""  # the default is PROVIDER_class_name
    adopt_only: ClassVar[str] = ""  # how one comes to exist, if deed may never make or delete it
    Scope: ClassVar[type[BaseModel] | None] = None  # what deed.toml may say to narrow `list_ids`

    id: Computed[str] = None

    def read(self, api: Any) -> Self | None:
        """As it is now. None says that it is gone, so raise where that is not certain."""
        raise NotImplementedError

    def create(self, api: Any) -> Self:
        raise NotImplementedError

    def update(self, api: Any, old: Any) -> Self:
        """Without this method, every change is a replacement."""
        raise NotImplementedError

    def delete(self, api: Any) -> None:
        raise NotImplementedError

    @classmethod
    def list_ids(cls, api: Any, scope: Any) -> Iterable[object]:
        """Every object's id. Without this method, the type cannot be listed."""
        raise NotImplementedError

    def decide(self, difference: Difference) -> Verdict:
        """Asked when something differs or a dependency changes. A field may be `deed.UNKNOWN` here."""
        return difference.usual


class Provider(BaseModel):
    """Its fields are its settings."""

    model_config = ConfigDict(extra="forbid")

    resources: ClassVar[Sequence[type[Resource]]] = ()

    def connect(self) -> Any:
        """What each resource's methods get. If it raises, its resources are unknown."""
        return self

    def http(self, url: str, *, headers: dict[str, str] | None = None, timeout: float = 30) -> Api:
        """A JSON client whose exchanges can be recorded and served."""
        return self.wiring.open(url, headers or {}, timeout)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring()


def implements(resource: type[Resource], method: str) -> bool:
    return any(method in vars(each) for each in resource.__mro__ if each is not Resource)
