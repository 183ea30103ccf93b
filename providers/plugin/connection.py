"""gRPC calls to one provider process."""

import asyncio
import contextlib
import logging
import os
from typing import Any

# gRPC reads this as it loads, and otherwise logs to our stderr whenever a provider hangs up.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import grpc
import grpc.aio
from google.protobuf.message import DecodeError

from ...domain.errors import ProviderError, ProviderLost
from ...domain.text_output import printable_message
from .process import Endpoint, Process
from .protocol import METHODS, SHUTDOWN, STREAM_OUTPUT, message

SHUTDOWN_SECONDS = 2.0

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_channelz", 0),
    ("grpc.enable_retries", 0),  # an apply must never be sent twice
    ("grpc.default_authority", "localhost"),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.http2.bdp_probe", 0),  # its pings only add wake-ups on a local socket
    ("grpc.http2.lookahead_bytes", 4 * 1024 * 1024),
)


class Unsupported(ProviderError):
    """The provider has no such request, so it did nothing."""


class Connection:
    """Made, used and closed within one event loop."""

    def __init__(self, process: Process, endpoint: Endpoint) -> None:
        self.process = process
        self._channel = grpc.aio.insecure_channel(endpoint.target, _OPTIONS)
        self._stubs = {name: self._channel.unary_unary(m.path(endpoint.major)) for name, m in METHODS.items()}
        self._list = self._channel.unary_stream(METHODS["list"].path(endpoint.major))
        self._draining = asyncio.create_task(self._drain_output())

    async def call(self, method: str, fields: dict[str, Any], timeout: float | None) -> Any:
        request = message(METHODS[method].request)(**fields).SerializeToString()
        try:
            if method == "list":
                stream = self._list(request, timeout=timeout)
                return [_parse(self.process, method, each) async for each in stream]
            reply = await self._stubs[method](request, timeout=timeout)
        except grpc.aio.AioRpcError as error:
            raise await asyncio.to_thread(_explain, self.process, method, error) from None
        return _parse(self.process, method, reply)

    async def close(self) -> None:
        try:
            # A provider that obeys hangs up before it can answer.
            with contextlib.suppress(grpc.RpcError):
                if not self.process.has_ended:
                    await self._channel.unary_unary(SHUTDOWN)(b"", timeout=SHUTDOWN_SECONDS / 2)
            await asyncio.to_thread(self.process.end, SHUTDOWN_SECONDS / 2)
        finally:
            self.process.end(grace=0)
            self._draining.cancel()
            await self._channel.close()

    async def _drain_output(self) -> None:
        # Once it serves, a Go provider sends its own stdout and stderr here, and blocks if nobody listens.
        with contextlib.suppress(grpc.RpcError):
            async for chunk in self._channel.unary_stream(STREAM_OUTPUT)(b""):
                self.process.take_output(STREAM_OUTPUT, message("Output").FromString(chunk).data)


class BlockingConnection:
    """For asking about schemas, which must work with or without an event loop."""

    def __init__(self, process: Process, endpoint: Endpoint) -> None:
        self._process = process
        self._major = endpoint.major
        self._channel = grpc.insecure_channel(endpoint.target, _OPTIONS)

    def ask(self, method: str, timeout: float) -> Any:
        try:
            reply = self._channel.unary_unary(METHODS[method].path(self._major))(b"", timeout=timeout)
        except grpc.RpcError as error:
            raise _explain(self._process, method, error) from None
        return _parse(self._process, method, reply)

    def close(self) -> None:
        with contextlib.suppress(grpc.RpcError):
            self._channel.unary_unary(SHUTDOWN)(b"", timeout=SHUTDOWN_SECONDS / 2)
        self._channel.close()
        self._process.end(SHUTDOWN_SECONDS / 2)


def _parse(process: Process, method: str, reply: bytes) -> Any:
    try:
        return message(METHODS[method].reply).FromString(reply)
    except DecodeError:
        raise ProviderLost(f"{process.program} gave an unreadable answer to {METHODS[method].name}") from None


def _explain(process: Process, method: str, error: Any) -> ProviderError:
    """Blocks for a moment, because a dying process closes its socket before its last words arrive."""
    name, program, code = METHODS[method].name, process.program, error.code()
    if code == grpc.StatusCode.UNIMPLEMENTED:
        return Unsupported(f"{program} does not support {name}", hint="A newer version of it may.")
    if code == grpc.StatusCode.DEADLINE_EXCEEDED:
        return ProviderLost(
            f"{program} did not answer {name} in time",
            excerpt=process.output.excerpt(),
            hint="If it is only slow, set DEED_PROVIDER_TIMEOUT to more seconds.",
        )
    details = printable_message(error.details() or code.name)
    if code == grpc.StatusCode.UNKNOWN and method != "apply" and not process.fate(patience=0.1):
        return ProviderError(f"{program} failed at {name}: {details}")
    fate = process.fate(patience=2)
    return ProviderLost(
        f"{program} {fate} during {name}" if fate else f"{program} gave no answer to {name}: {details}",
        excerpt=process.output.excerpt(),
        hint=process.advice(
            "Unless something else stopped it, the provider is at fault: report it to its authors."
        ),
    )


def _is_worth_logging(record: logging.LogRecord) -> bool:
    # All event loops that use gRPC wake on one socket, and those that come second log a harmless error.
    # So does one that is woken for a loop which has closed meanwhile.
    error = record.exc_info[1] if record.exc_info else None
    is_harmless = isinstance(error, BlockingIOError) or str(error) == "Event loop is closed"
    return not (is_harmless and "PollerCompletionQueue" in record.getMessage())


logging.getLogger("asyncio").addFilter(_is_worth_logging)
