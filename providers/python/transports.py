"""HTTP that is recorded as it passes, or served from a recording."""

import json
from typing import Any

import httpx

from ..exchanges import ExchangeRecorder, Fixtures, Request, Response
from ..http import http_client


class RecordingTransport(httpx.BaseTransport):
    def __init__(self, recording: ExchangeRecorder) -> None:
        self._recording = recording
        self._client = http_client()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        reply = self._client.send(request)
        body, text = _parsed(reply.content)
        following, wait = reply.links.get("next", {}).get("url"), reply.headers.get("Retry-After")
        response = Response(
            status=reply.status_code,
            retry_after=float(wait) if wait and wait.isdecimal() else wait,
            body=body,
            text=text,
            link=following and request.url.join(following).raw_path.decode(),
        )
        self._recording.add(_asked(request), response)
        headers = [each for each in reply.headers.multi_items() if each[0] != "content-encoding"]
        return httpx.Response(reply.status_code, headers=headers, content=reply.content)

    def close(self) -> None:
        self._client.close()


class FixtureTransport(httpx.BaseTransport):
    def __init__(self, fixtures: Fixtures) -> None:
        self._fixtures = fixtures

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        asked = _asked(request)
        response = self._fixtures.answer(asked)
        if response is None:
            raise httpx.ConnectError(self._fixtures.lacks(asked))
        headers = {"Link": f'<{response.link}>; rel="next"'} if response.link else {}
        if response.retry_after is not None:
            headers["Retry-After"] = str(response.retry_after)
        text = response.text or ("" if response.body is None else json.dumps(response.body))
        return httpx.Response(response.status, headers=headers, text=text)


def _asked(request: httpx.Request) -> Request:
    url = request.url
    return Request(
        method=request.method, path=url.path, query=url.params.multi_items(), body=_parsed(request.read())[0]
    )


def _parsed(content: bytes) -> tuple[Any, str | None]:
    try:
        return json.loads(content) if content else None, None
    except (ValueError, RecursionError):
        return None, content.decode(errors="replace")
