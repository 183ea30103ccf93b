"""`deed/rest`: objects in any JSON API that has collections, and an address for each member."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, unquote

from pydantic import BaseModel, Field

from ...domain.errors import ProviderError, ProviderLost
from .api import Api, field_of
from .base_classes import Computed, Immutable, Provider, Resource, Sensitive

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
    paths: list[_Path] = Field(min_length=1, description="The collections to list.")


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
        own_key = api.key_of(found, f"GET {self.id}")
        if self.body is None:  # an import, which has declared nothing yet
            # Recorded under another name than a listing gives it, it would show as unmanaged.
            own_id = _member(path, own_key)
            if own_id != self.id:
                found = api.object_in(api.http.get(own_id), f"GET {own_id}")
            body = {name: each for name, each in found.items() if name != api.settings.id_field}
            return type(self)(id=own_id, path=path, body=body, key=own_key, response=found)
        if own_key != unquote(key):
            raise ProviderError(f"GET {self.id}: the reply is not that object: its id differs")
        body = _as_declared(self.body, found, self.response)
        return type(self)(id=self.id, path=path, body=body, key=own_key, response=found)

    def create(self, api: _Connection) -> Self:
        found = api.object_in(api.http.post(self.path, self.body), f"POST {self.path}")
        key = api.key_of(found, f"POST {self.path}")
        return self.model_copy(update={"id": _member(self.path, key), "key": key})._answered(api, found)

    def update(self, api: _Connection, old: Self) -> Self:
        assert self.id is not None
        method = api.settings.update_method
        # A merge leaves alone what it does not name, so a field that is dropped must be named.
        dropped = dict.fromkeys(old.body.keys() - self.body.keys()) if method == "PATCH" else {}
        reply = api.http.request(method, self.id, dropped | self.body)
        if not reply:
            found = api.object_in(api.http.get(self.id), f"GET {self.id}")
            return self.model_copy(update={"response": found})
        return self._answered(api, api.object_in(reply, f"{method} {self.id}"))

    def _answered(self, api: _Connection, reply: dict[str, Any]) -> Self:
        """A write's reply may echo a field that no read shows, which would then seem to have been removed."""
        assert self.id is not None
        with suppress(ProviderError):  # the write stands, whatever becomes of this read
            reply = _less_echoes(reply, self.body, api.object_in(api.http.get(self.id), f"GET {self.id}"))
        return self.model_copy(update={"response": reply})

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


def _as_declared(declared: Any, found: Any, earlier: Any) -> Any:
    """The found value, less what the API added. A field that it never gave back stays as declared."""
    if isinstance(declared, dict) and isinstance(found, dict):
        earlier = earlier if isinstance(earlier, dict) else {}
        return {
            name: _as_declared(each, found[name], earlier.get(name)) if name in found else each
            for name, each in declared.items()
            if name in found or earlier.get(name) is None
        }
    if _are_parallel(declared, found):
        earlier = earlier if _are_parallel(declared, earlier) else [None] * len(declared)
        return list(map(_as_declared, declared, found, earlier))
    return found


def _less_echoes(reply: Any, sent: Any, read: Any) -> Any:
    if isinstance(reply, dict) and isinstance(sent, dict) and isinstance(read, dict):
        return {
            name: _less_echoes(each, sent.get(name), read.get(name))
            for name, each in reply.items()
            if name in read or name not in sent
        }
    if _are_parallel(reply, sent) and _are_parallel(reply, read):
        return list(map(_less_echoes, reply, sent, read))
    return reply


def _are_parallel(left: Any, right: Any) -> bool:
    return isinstance(left, list) and isinstance(right, list) and len(left) == len(right)
