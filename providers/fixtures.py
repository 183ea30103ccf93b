"""Providers whose exchanges go to a file, or come from one. A plugin's exchange is one call."""

import base64
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from ..domain.errors import ProviderError
from ..domain.secrets.credentials import credentials_in
from ..domain.values.schema import ProviderSchema
from ..domain.values.value import UNKNOWN, Typed
from .call_log import RecordedProvider, RecordingProvider, Relay
from .exchanges import ExchangeRecorder, Fixtures, Request, Response
from .interface import Answer, Provider
from .pool import ProviderPool


class ExchangingProviders:
    def __init__(self, pool: ProviderPool, exchanges: Fixtures | ExchangeRecorder) -> None:
        self._pool, self._exchanges = pool, exchanges

    def schema(self, source: str) -> ProviderSchema:
        return self._pool.schema(source)

    async def start(self, source: str) -> Provider:
        exchanges, calls = self._exchanges, _Calls(source, self._exchanges)
        if self._pool.is_python(source):
            from .python.api import Wiring
            from .python.transports import FixtureTransport, RecordingTransport

            wiring = Wiring()
            wiring.waits = isinstance(exchanges, ExchangeRecorder)
            wiring.transport = lambda: (
                FixtureTransport(exchanges)
                if isinstance(exchanges, Fixtures)
                else RecordingTransport(exchanges)
            )
            python = self._pool.python_provider(source, wiring)
            return _Instance(python, exchanges, lambda step, scrub: python)
        if isinstance(exchanges, Fixtures):
            schema = self.schema(source)
            return _Instance(
                RecordedProvider(schema, "", calls),
                exchanges,
                lambda step, scrub: RecordedProvider(schema, step, calls),
            )
        plugin = await self._pool.start(source)
        return _Instance(plugin, exchanges, lambda step, scrub: RecordingProvider(plugin, step, scrub, calls))


class _Instance(Relay):
    def __init__(
        self,
        inner: Provider,
        exchanges: Fixtures | ExchangeRecorder,
        for_step: Callable[[str, Callable[[str], str]], Provider],
    ) -> None:
        self._inner, self._exchanges = inner, exchanges
        self.for_step = (
            for_step  # two resources may ask the very same thing, and each must get its own answer
        )
        self.plans_unconfigured = getattr(inner, "plans_unconfigured", False)

    @property
    def schema(self) -> ProviderSchema:
        return self._inner.schema

    async def _passing(self, method: str, *arguments: Any) -> Any:
        if method == "configure" and isinstance(self._exchanges, ExchangeRecorder):
            self._exchanges.guard(credentials_in(self.schema.configuration(), arguments[0]))
        return await getattr(self._inner, method)(*arguments)

    async def _kept(self, method: str, *arguments: Any) -> Answer:
        return await self._passing(method, *arguments)


class _Calls:
    def __init__(self, source: str, exchanges: Fixtures | ExchangeRecorder) -> None:
        self._path, self._exchanges = f"/{source.partition('/')[2]}", exchanges

    def keep(self, place: str, method: str, request: bytes, answer: Any) -> None:
        assert isinstance(self._exchanges, ExchangeRecorder)
        response = Response(status=500 if "raised" in answer else 200, body=_to_json(answer))
        self._exchanges.add(self._request(place, method, request), response)

    def answer(self, place: str, method: str, request: bytes) -> Any:
        assert isinstance(self._exchanges, Fixtures)
        asked = self._request(place, method, request)
        response = self._exchanges.answer(asked)
        if response is None and method == "apply":
            return {"errors": [self._exchanges.lacks(asked)]}  # it was never sent, so nothing is in doubt
        if response is None:
            raise ProviderError(self._exchanges.lacks(asked), hint="Record it with DEED_RECORD.")
        try:
            return dict(_from_json(response.body))
        except (ValueError, TypeError, ArithmeticError):
            raise ProviderError(f"{self._exchanges.name}: the answer to {asked} is damaged") from None

    def _request(self, place: str, method: str, request: bytes) -> Request:
        return Request(method=method, path=self._path, query=[("for", place), ("digest", request.hex())])


def _to_json(data: Any) -> Any:
    if isinstance(data, dict):
        members = {key: _to_json(item) for key, item in data.items()}
        return {"$struct": members} if len(data) == 1 and next(iter(data)).startswith("$") else members
    if isinstance(data, list | tuple):
        return [_to_json(item) for item in data]
    if isinstance(data, bytes):
        return {"$bytes": base64.b64encode(data).decode()}
    if isinstance(data, Decimal):
        return {"$number": str(data)}
    if isinstance(data, Typed):
        return {"$typed": [data.type, _to_json(data.value)]}
    return {"$unknown": True} if data is UNKNOWN else data


def _from_json(data: Any) -> Any:
    if isinstance(data, Sequence) and not isinstance(data, str):
        return [_from_json(item) for item in data]
    if not isinstance(data, dict):
        return data
    match data if len(data) == 1 else None:
        case {"$unknown": _}:
            return UNKNOWN
        case {"$bytes": text}:
            return base64.b64decode(text)
        case {"$number": text}:
            return Decimal(text)
        case {"$typed": [form, value]}:
            return Typed(form, _from_json(value))
        case {"$struct": members}:
            data = members
    return {key: _from_json(item) for key, item in data.items()}
