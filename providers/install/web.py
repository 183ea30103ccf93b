"""HTTPS for registries and mirrors: retries, progress, and failures in plain words."""

import json
import math
import ssl
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import httpx
from tenacity import RetryCallState, retry, retry_if_exception_type

from ...domain.progress import Progress, ProgressCallback
from ...domain.text_output import printable
from ..http import http_client, is_loopback
from .origin import Unavailable
from .tokens import where_tokens_go

RETRY_PAUSES = (0.3, 1.0, 3.0)  # seconds
_TRANSIENT = frozenset({408, 429, 500, 502, 503, 504})
_LONGEST_PAUSE = 20.0
_MAX_DOCUMENT_BYTES = 32 * 1024**2
_MAX_ARCHIVE_BYTES = 4 * 1024**3
_REPORT_SECONDS = 0.1


class Missing(Unavailable):
    """The server answered that it has no such thing."""


class _Transient(Unavailable):
    """It may pass. `attempts` is how many it is worth in all, where that is fewer than usual."""

    def __init__(self, problem: str, *, asked_pause: float = 0, attempts: float = math.inf) -> None:
        super().__init__(problem)
        self.asked_pause, self.attempts = asked_pause, attempts


def _failure_in(state: RetryCallState) -> _Transient:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, _Transient)
    return failure


def _is_last_attempt(state: RetryCallState) -> bool:
    return state.attempt_number >= min(len(RETRY_PAUSES) + 1, _failure_in(state).attempts)


def _pause(state: RetryCallState) -> float:
    usual = RETRY_PAUSES[state.attempt_number - 1 : state.attempt_number]  # none after the last attempt
    return min(max([*usual, _failure_in(state).asked_pause]), _LONGEST_PAUSE)


class Web:
    def __init__(self, progress: ProgressCallback) -> None:
        self._progress = progress
        self._client = http_client(
            follow_redirects=True,
            timeout=httpx.Timeout(60, connect=10),
            headers={"User-Agent": "deed"},
            event_hooks={"request": [_require_privacy]},
        )

    def __enter__(self) -> "Web":
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def document(self, url: str, token: str | None = None) -> tuple[Any, str]:
        """Some JSON, and the URL that it came from in the end, against which its own URLs resolve."""
        body = BytesIO()
        final_url = str(self._get(url, token, body, _MAX_DOCUMENT_BYTES, None).url)
        try:
            return json.loads(body.getvalue()), final_url
        except (ValueError, RecursionError):
            raise Unavailable(f"{shown(url)} is not JSON") from None

    def contents(self, url: str, token: str | None = None) -> bytes:
        body = BytesIO()
        self._get(url, token, body, _MAX_DOCUMENT_BYTES, None)
        return body.getvalue()

    def reply(self, url: str, token: str | None = None) -> tuple[bytes, httpx.Headers, str]:
        """Its body, which may be empty, its headers, and the URL that it came from in the end."""
        body = BytesIO()
        response = self._get(url, token, body, _MAX_DOCUMENT_BYTES, None)
        return body.getvalue(), response.headers, str(response.url)

    def download(self, url: str, file: Path, what: str, token: str | None = None) -> None:
        reported = time.monotonic()

        def report(received: int, total: int) -> None:
            nonlocal reported
            if time.monotonic() - reported >= _REPORT_SECONDS or received == total:
                reported = time.monotonic()
                done, whole = -(-received // 1000), -(-total // 1000)
                self._progress(Progress("counted", "Downloading (kB)", done=done, total=whole))

        self._progress(Progress("note", f"Downloading {what}"))
        with file.open("wb") as body:
            self._get(url, token, body, _MAX_ARCHIVE_BYTES, report)

    @retry(retry=retry_if_exception_type(_Transient), stop=_is_last_attempt, wait=_pause, reraise=True)
    def _get(
        self,
        url: str,
        token: str | None,
        body: IO[bytes],
        limit: int,
        report: Callable[[int, int], None] | None,
    ) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            with self._client.stream("GET", url, headers=headers) as response:
                if response.status_code in (200, 204):
                    _receive(response, body, limit, report)
                    return response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            # With no route at all, the next source should get its turn soon.
            problem = f"{shown(url)} could not be reached: {_reason(error)}"
            raise _Transient(problem, attempts=1 if _is_lasting(error) else 2) from None
        except httpx.TransportError as error:
            raise _Transient(f"{shown(url)} broke off: {_reason(error)}") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Unavailable(f"{shown(url)} could not be fetched: {_reason(error)}") from None
        problem = f"{shown(url)} answered {response.status_code}"
        if response.status_code in (404, 410):
            raise Missing(problem)
        if response.status_code == 401 or (response.status_code == 403 and token):
            raise Unavailable(f"{problem}: {_refusal(response.request)}")
        if response.status_code in _TRANSIENT:
            raise _Transient(problem, asked_pause=_number(response.headers.get("Retry-After")))
        raise Unavailable(problem)


def same_server(url: str, other: str) -> bool:
    first, second = httpx.URL(url), httpx.URL(other)
    return (first.scheme, first.host, first.port) == (second.scheme, second.host, second.port)


def shown(url: str) -> str:
    """The URL without its password or query, either of which may be a secret."""
    scheme, _, rest = url.partition("://")
    authority, slash, path = rest.partition("?")[0].partition("/")
    return printable(f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}")


def _receive(
    response: httpx.Response, body: IO[bytes], limit: int, report: Callable[[int, int], None] | None
) -> None:
    body.seek(0)
    body.truncate()
    total = int(_number(response.headers.get("Content-Length")))
    for chunk in response.iter_bytes():
        body.write(chunk)
        if body.tell() > limit:
            raise Unavailable(f"{shown(str(response.url))} is larger than {limit // 1024**2} MB")
        if report:
            report(response.num_bytes_downloaded, total)


def _require_privacy(request: httpx.Request) -> None:
    if request.url.scheme != "https" and not (request.url.scheme == "http" and is_loopback(request.url.host)):
        raise Unavailable(f"{shown(str(request.url))} is not HTTPS")


def _refusal(request: httpx.Request) -> str:
    host = request.url.netloc.decode()
    if "Authorization" in request.headers:
        return f"it refuses these credentials. Check the token in {where_tokens_go(host)}"
    return f"it wants credentials. Put a token in {where_tokens_go(host)}"


def _is_lasting(error: BaseException | None) -> bool:
    if error is None:
        return False
    return isinstance(error, ssl.SSLError | httpx.ConnectTimeout) or _is_lasting(
        error.__cause__ or error.__context__
    )


def _number(text: str | None) -> float:
    return float(text) if text and text.isascii() and text.isdigit() and len(text) < 16 else 0


def _reason(error: Exception) -> str:
    # A malformed request's error quotes its headers, and so a token.
    quotable = not isinstance(error, httpx.LocalProtocolError)
    return printable(str(error)) if quotable and str(error) else type(error).__name__
