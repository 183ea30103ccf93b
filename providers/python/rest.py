"""`deed/rest`: objects in any JSON API that has collections, and an address for each member."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field

from ...domain.errors import ProviderError, ProviderLost
from .api import Api, field_of
from .authoring import Computed, Immutable, Provider, Resource, Sensitive

_Path = Annotated[str, Field(pattern=r"^(/[^/?#\s]+)+$")]


@dataclass(frozen=True, slots=True)
class _Connection:
    http: Api
    settings: "Rest"

    def object_in(self, reply: Any, request: str) -> dict[str, Any]:
        found = field_of(reply, self.settings.result_field)
        self.key_of(found, request)
        return found

    def key_of(self, found: Any, request: str) -> str:
        key = field_of(found, self.settings.id_field)
        if isinstance(key, bool) or not isinstance(key, str | int) or key in ("", ".", ".."):
            raise ProviderLost(
                f"{request}: the reply is not an object with a field {self.settings.id_field}",
                hint="Check the provider's id_field and result_field.",
            )
        return str(key)


class _Collections(BaseModel):
    paths: list[_Path] = Field(description="The collections to list.")


class Object(Resource):
    """One member of a collection. Its id is its own path, such as /zones/7."""

    Scope = _Collections

    path: Immutable[_Path] = Field(description="The collection, such as /zones.")
    body: dict[str, Any] = Field(description="What is sent. Only these fields are compared.")
    key: Immutable[Computed[str]] = Field(default=None, description="The API's own id for it.")
    response: Computed[Any] = Field(default=None, description="The whole object, as last given.")

    def read(self, api: _Connection) -> Self | None:
        path, _, key = (self.id or "").rpartition("/")
        if not path.startswith("/") or not key:
            raise ProviderError("an id is the object's path", hint="Write it as /COLLECTION/ID.")
        reply = api.http.find(f"{path}/{key}")
        if reply is None:
            return None
        found = api.object_in(reply, f"GET {self.id}")
        if self.body is None:  # an import, which has declared nothing yet
            body = {name: each for name, each in found.items() if name != api.settings.id_field}
        else:
            body = _as_declared(self.body, found)
        return type(self)(id=self.id, path=path, body=body, key=unquote(key), response=found)

    def create(self, api: _Connection) -> Self:
        found = api.object_in(api.http.post(self.path, self.body), f"POST {self.path}")
        key = api.key_of(found, f"POST {self.path}")
        return self.model_copy(update={"id": _member(self.path, key), "key": key, "response": found})

    def update(self, api: _Connection, old: Self) -> Self:
        assert self.id is not None
        method = api.settings.update_method
        # A merge leaves alone what it does not name, so a field that is dropped must be named.
        dropped = dict.fromkeys(old.body.keys() - self.body.keys()) if method == "PATCH" else {}
        reply = api.http.request(method, self.id, dropped | self.body) or api.http.get(self.id)
        return self.model_copy(update={"response": api.object_in(reply, f"{method} {self.id}")})

    def delete(self, api: _Connection) -> None:
        assert self.id is not None
        api.http.delete(self.id)

    @classmethod
    def list_ids(cls, api: _Connection, scope: _Collections) -> Iterator[str]:
        settings = api.settings
        for path in scope.paths:
            for found in api.http.pages(
                path,
                items=settings.items_field or settings.result_field,
                next_page=settings.next_field,
                cursor=settings.cursor_parameter,
            ):
                yield _member(path, api.key_of(found, f"GET {path}"))


class Rest(Provider):
    resources = (Object,)

    url: str = Field(description="What every path is below.")
    token: Sensitive[str | None] = Field(default=None, description="Sent as a bearer token.")
    headers: Sensitive[dict[str, str]] = Field(default={}, description="Sent with every request.")
    timeout: float = Field(default=30, gt=0, description="Seconds to wait for a reply.")
    update_method: Literal["PUT", "PATCH"] = "PUT"
    id_field: str = Field(default="id", description="Where an object has its id.")
    result_field: str = Field(default="", description="Where a reply has its object, if it is wrapped.")
    items_field: str = Field(default="", description="Where a listing has its items, if elsewhere.")
    next_field: str = Field(default="", description="Where a listing has its next page, if not in Link.")
    cursor_parameter: str = Field(default="", description="The query parameter that takes next_field.")

    def connect(self) -> _Connection:
        if self.token is not None and not self.token.strip():
            raise ProviderError("its token is empty")
        bearer = {"Authorization": f"Bearer {self.token.strip()}"} if self.token else {}
        return _Connection(self.http(self.url, headers=self.headers | bearer, timeout=self.timeout), self)


def _member(collection: str, key: str) -> str:
    return f"{collection}/{quote(key, safe='')}"


def _as_declared(declared: Any, found: Any) -> Any:
    """The found value, less what the API added. A field that it never gives back stays as declared."""
    if isinstance(declared, dict) and isinstance(found, dict):
        return {
            name: _as_declared(each, found[name]) if name in found else each
            for name, each in declared.items()
        }
    if isinstance(declared, list) and isinstance(found, list) and len(declared) == len(found):
        return list(map(_as_declared, declared, found))
    return found
