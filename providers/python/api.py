"""A client for JSON APIs that never takes a failure for an answer."""

import json
import threading
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from ...domain.errors import ProviderError, ProviderLost
from ...domain.limits import TOO_DEEP, is_too_deep
from ..http import http_client

_ATTEMPTS = 4
_LONGEST_WAIT_SECONDS = 60
_QUOTED_CHARACTERS = 200
_NOT_ATTEMPTED = (501, 503)
_SEE_ELSEWHERE = (302, 303)  # how some APIs say where the thing that they have made is


class ApiError(ProviderError):
    """The request was refused, never sent, or only a read, so it changed nothing."""

    status: int | None = None


class Wiring:
    """What deed lends to the clients of one provider."""

    def __init__(self) -> None:
        self.transport: Callable[[], httpx.BaseTransport | None] = lambda: None
        self.waits = True  # a fixture need not be given time to recover
        self.stopping = threading.Event()
        self.call = threading.local()  # each call of a provider has a thread of its own
        self._clients: list[httpx.Client] = []

    def open(self, url: str, headers: dict[str, str], timeout: float) -> "Api":
        if not url.startswith(("http://", "https://")):
            raise ProviderError("its url must start with http:// or https://")
        for name, value in headers.items():
            if not (value.isascii() and value.isprintable()) or value != value.strip():
                raise ProviderError(f"the header {name} holds a line break or the like, or is empty")
        headers = {"Accept": "application/json", **headers}
        client = http_client(base_url=url, headers=headers, timeout=timeout, transport=self.transport())
        self._clients.append(client)
        return Api(client, self)

    def close(self) -> None:
        self.stopping.set()
        for client in self._clients:
            client.close()


class Api:
    """Each method gives the reply's JSON, and raises unless its status is 2xx."""

    def __init__(self, client: httpx.Client, wiring: Wiring) -> None:
        self._client, self._wiring = client, wiring

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, query=query)

    def find(self, path: str, **query: Any) -> Any:
        """None for a 404 or a 410, and for nothing else."""
        try:
            found = self.get(path, **query)
        except ApiError as error:
            if error.status in (404, 410):
                return None
            raise
        if not found:
            raise ApiError(f"GET {path}: the reply is empty")
        return found

    def post(self, path: str, body: Any = None) -> Any:
        return self.request("POST", path, body)

    def put(self, path: str, body: Any = None) -> Any:
        return self.request("PUT", path, body)

    def patch(self, path: str, body: Any = None) -> Any:
        return self.request("PATCH", path, body)

    def delete(self, path: str) -> None:
        """What is gone already counts as deleted."""
        try:
            self._send("DELETE", path, None, None)
        except ApiError as error:
            if error.status not in (404, 410):
                raise

    def request(
        self, method: str, path: str, body: Any = None, query: Mapping[str, Any] | None = None
    ) -> Any:
        return _json_of(self._send(method, path, body, query))

    def pages(self, path: str, *, items: str = "", next_page: str = "", cursor: str = "") -> Iterator[Any]:
        """Every item of a listing. It follows `Link` headers, or else the reply's field `next_page`.

        That field holds a URL, or with `cursor`, the value of the query parameter of that name.
        """
        seen: set[str] = set()
        following: str | None = path
        while following:
            if following in seen:
                raise ApiError(f"GET {path}: its pages go round in a circle")
            seen.add(following)
            response = self._send("GET", following, None, None)
            reply, url = _json_of(response), response.request.url
            page = field_of(reply, items)
            if not isinstance(page, list):
                raise ApiError(f"GET {url.path}: {items or 'the reply'} is not a list")
            yield from page
            token = field_of(reply, next_page) if next_page else response.links.get("next", {}).get("url")
            if token in (None, "", False):
                return
            following = str(url.copy_set_param(cursor, token) if cursor else url.join(str(token)))

    def _send(self, method: str, path: str, body: Any, query: Mapping[str, Any] | None) -> httpx.Response:
        request = self._client.build_request(method, path, json=body, params=query or None)
        named, base = f"{method} {request.url.path}", self._client.base_url
        if (request.url.scheme, request.url.netloc) != (base.scheme, base.netloc):
            raise ApiError(f"{named}: it is on another host, which must not get the credentials")
        response = self._send_once(request, named)
        for _ in range(_ATTEMPTS - 1):
            wait = _seconds_to_wait(response)
            if wait is None or self._wiring.stopping.wait(wait if self._wiring.waits else 0):
                break
            response = self._send_once(request, named)
        is_write = method.upper() not in ("GET", "HEAD", "OPTIONS")
        if response.is_success:
            if is_write:
                self._wiring.call.written = named
            return response
        # A cut through a credential would leave a part that nothing recognises, so a long text is left out.
        text = " ".join(response.text.split())
        said = f": {text}" if 0 < len(text) <= _QUOTED_CHARACTERS else ""
        what = f"{named}: the API answered {response.status_code}{said}"
        # A server may fail after it has done the work, and a gateway cannot know what became of it.
        failed_midway = response.is_server_error and response.status_code not in _NOT_ATTEMPTED
        if is_write and (failed_midway or response.status_code in _SEE_ELSEWHERE):
            raise ProviderLost(what)
        error = ApiError(what, hint="Check the credentials." if response.status_code in (401, 403) else None)
        error.status = response.status_code
        raise error

    def _send_once(self, request: httpx.Request, named: str) -> httpx.Response:
        try:
            return self._client.send(request)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError) as error:
            raise ApiError(f"{named} could not be sent: {error or 'no connection in time'}") from None
        except httpx.TimeoutException:
            raise ProviderLost(f"{named}: no answer came in time") from None
        except httpx.HTTPError as error:
            raise ProviderLost(f"{named}: no whole answer came: {error}") from None


def field_of(reply: Any, dotted: str) -> Any:
    for name in dotted.split(".") if dotted else ():
        reply = reply.get(name) if isinstance(reply, dict) else None
    return reply


def _json_of(response: httpx.Response) -> Any:
    try:
        reply = json.loads(response.content) if response.content else None
        if not is_too_deep(reply):
            return reply
        fault = TOO_DEEP
    except RecursionError:
        fault = TOO_DEEP
    except ValueError:
        fault = "is not JSON"
    raise ProviderLost(f"{response.request.method} {response.request.url.path}: the reply {fault}")


def _seconds_to_wait(response: httpx.Response) -> float | None:
    """None unless the API asks to be tried again, and soon."""
    written = response.headers.get("Retry-After", "").strip()
    if response.status_code not in (429, 503) or not written:
        return None
    try:
        wait = float(written)
    except ValueError:
        try:
            wait = (parsedate_to_datetime(written) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return max(wait, 0) if wait <= _LONGEST_WAIT_SECONDS else None
