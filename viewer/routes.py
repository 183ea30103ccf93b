"""The server's routes. All of them read, through one thread, since `EstateViews` serves one at a time."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from ..domain.address import parse_address, quote
from ..domain.errors import DeedError, InvalidCommand, NotFound
from ..handlers.views import EstateViews, LogFilters
from .guard import refusal
from .source_lines import with_coloured_source

Result = TypeVar("Result")

_PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_POLL_SECONDS = 0.3
_MOST_POLLS_TO_SETTLE = 6


class Routes:
    def __init__(self, views: EstateViews, worker: Executor, is_stopping: Callable[[], bool]) -> None:
        self._views, self._worker, self._is_stopping = views, worker, is_stopping
        self._files = {
            path.relative_to(_PAGE).as_posix(): path
            for path in _PAGE.rglob("*")
            if path.suffix in _MEDIA_TYPES
        }

    def app(self) -> Starlette:
        return Starlette(
            routes=[
                Route("/api/graph", self._answering(lambda request: self._views.graph(*_moment(request)))),
                Route("/api/node", self._answering(self._node)),
                Route("/api/timeline", self._answering(self._timeline)),
                Route("/api/history", self._answering(self._history)),
                Route("/api/log", self._answering(self._log)),
                Route("/api/transaction", self._answering(self._transaction)),
                Route("/api/proposals", self._answering(lambda request: self._views.proposals())),
                Route("/api/proposal", self._answering(self._proposal)),
                Route("/api/news", self._answering(self._news)),
                Route("/api/events", self._events),
                Route("/{name:path}", self._file),
            ]
        )

    def _node(self, request: Request) -> dict[str, Any]:
        try:
            address = parse_address(request.query_params.get("address", ""))
        except DeedError as error:
            raise InvalidCommand(error.what, hint="Ask for /api/node?address=ADDRESS.") from None
        return with_coloured_source(self._views.node(address, *_moment(request)))

    def _timeline(self, request: Request) -> dict[str, Any]:
        return self._views.timeline(_moment(request) if "window" in request.query_params else None)

    def _history(self, request: Request) -> dict[str, Any]:
        return self._views.history(request.query_params.get("resource", ""), _number(request, "before"))

    def _log(self, request: Request) -> dict[str, Any]:
        filters = LogFilters(
            **{name: request.query_params.get(name) or None for name in LogFilters.model_fields}
        )
        with _as_bad_request():
            filters.check()
        return self._views.log(filters, _number(request, "before"))

    def _transaction(self, request: Request) -> dict[str, Any]:
        txn = request.query_params.get("txn", "")
        if not re.fullmatch(r"r[0-9]{1,15}|[0-9a-f]{4,64}", txn):
            raise InvalidCommand(
                f"txn={quote(txn)} names no transaction", hint="Give its id, or its revision."
            )
        return self._views.transaction(txn, _number(request, "skip") or 0)

    def _proposal(self, request: Request) -> dict[str, Any]:
        return self._views.proposal(request.query_params.get("id", ""))

    def _news(self, request: Request) -> dict[str, Any]:
        with _as_bad_request():
            watched = (text := request.query_params.get("address")) and parse_address(text)
        return self._views.news(_number(request, "after") or 0, watched)

    def _answering(self, question: Callable[[Request], Any]) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                body = await self._in_worker(lambda: _json(question(request)))
            except DeedError as error:
                status = (
                    404 if isinstance(error, NotFound) else 400 if isinstance(error, InvalidCommand) else 503
                )
                return refusal(status, error.what, error.hint)
            return Response(body, media_type="application/json")

        return answer

    async def _file(self, request: Request) -> Response:
        path = self._files.get(request.path_params["name"] or "index.html")
        if path is None:
            return refusal(404, "there is no such page", None)
        # Told of every module at once, a browser need not find them one import at a time.
        modules = ", ".join(f"</{name}>; rel=modulepreload" for name in self._files if name.endswith(".js"))
        headers = {"link": modules} if path.suffix == ".html" else None
        return Response(path.read_bytes(), headers=headers, media_type=_MEDIA_TYPES[path.suffix])

    async def _events(self, request: Request) -> Response:
        if request.method == "HEAD":
            return Response(media_type="text/event-stream")
        return StreamingResponse(self._changes(), media_type="text/event-stream")

    async def _changes(self) -> AsyncIterator[str]:
        told = seen = await self._versions()
        yield f"retry: 500\nevent: hello\ndata: {_json(told)}\n\n"
        waited = 0
        while not self._is_stopping():
            await asyncio.sleep(_POLL_SECONDS)
            before, seen = seen, await self._versions()
            waited = waited + 1 if seen != told else 0
            # An apply is many commits. They make one event, or one every few seconds while it lasts.
            if waited and (seen == before or waited >= _MOST_POLLS_TO_SETTLE):
                await self._in_worker(self._warm)
                told, waited = seen | {"lock": (await self._versions()).get("lock", "")}, 0
                seen = told
                yield f"event: change\ndata: {_json(told)}\n\n"

    def _warm(self) -> None:
        """Which locks are watched depends on the view model, so a new one is made before the event goes."""
        with suppress(DeedError):
            self._views.graph()

    async def _versions(self) -> dict[str, str]:
        try:
            return await self._in_worker(self._views.versions)
        except DeedError as error:
            return {"error": error.what, "lock": ""}

    async def _in_worker(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._worker, work)


def _moment(request: Request) -> tuple[int | None, int | None]:
    return _revision(request, "at"), _revision(request, "from")


def _revision(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text is None:
        return None
    if not re.fullmatch(r"r?[0-9]{1,15}", text):
        raise InvalidCommand(f"{name}={quote(text)} is not a revision", hint=f"Write it as {name}=r3.")
    return int(text.removeprefix("r"))


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text is not None and not re.fullmatch(r"[0-9]{1,15}", text):
        raise InvalidCommand(f"{name}={quote(text)} is not a number", hint="Take it from an earlier answer.")
    return None if text is None else int(text)


@contextmanager
def _as_bad_request() -> Iterator[None]:
    try:
        yield
    except DeedError as error:
        raise InvalidCommand(error.what, hint=error.hint) from None


def _json(document: Any) -> str:
    return json.dumps(document, separators=(",", ":"), default=datetime.isoformat)
