"""One configured provider, served by a succession of processes.

Providers grow with every call, so a process that has served many is exchanged for a fresh one.
"""

import asyncio
import contextlib
from typing import TYPE_CHECKING, Any

from ...domain.errors import ProviderError
from .diagnostics import warnings_or_raise
from .logs import HOLD_SECONDS, ProviderLog
from .process import Process, Program

if TYPE_CHECKING:
    from .connection import Connection

CALLS_PER_PROCESS = 2000  # half as many for a small program, which is cheap to start and grows faster
DEFAULT_TIMEOUT_SECONDS = 1800.0  # for all but an apply, which may rightly take hours
_LULL_SECONDS = 0.25  # how long new calls are held back so that running ones can end
_STOP_SECONDS = 10.0


class NotSent(ProviderError):
    """The provider had gone before the request was made, so nothing came of it."""


class PluginSession:
    def __init__(self, program: Program, *, needs_schema_call: bool, timeout: float | None) -> None:
        self.program = program
        self.leases = 0  # ephemeral resources that are open, and live in the process
        self._needs_schema_call = needs_schema_call
        self._timeout = timeout
        self._connection: Connection | None = None
        self._setup: list[tuple[str, dict[str, Any]]] = []  # what a successor must be told
        self._calls_left = self._calls_a_process = CALLS_PER_PROCESS // (2 if program.is_small else 1)
        self._running = 0
        self._idle = asyncio.Event()
        self._exchange: asyncio.Task[None] | None = None
        self._closing: list[asyncio.Task[None]] = []
        self._interrupted = False
        self._logging: asyncio.Task[None] | None = None

    async def open(self) -> None:
        self._logging = self.program.log and asyncio.create_task(_keep_passing_on(self.program.log))
        try:
            self._connection = await self._start()
        except BaseException:
            self._end_logging()
            raise

    async def set_up(self, method: str, **fields: Any) -> tuple[str, ...]:
        """A call that every later process gets too. Gives its warnings."""
        warnings = warnings_or_raise(await self.call(method, **fields))
        self._setup.append((method, fields))
        return warnings

    async def call(self, method: str, **fields: Any) -> Any:
        if self._calls_left <= 0 and not (self._exchange or self.leases or self._interrupted):
            self._exchange = asyncio.create_task(self._exchange_process())
        if self._exchange:
            await asyncio.wait([self._exchange])
            if self._interrupted and method == "apply":
                raise NotSent(f"{self.program} was asked to stop before this change began")
        connection = self._connection
        if connection is None:
            raise NotSent(f"{self.program} has been closed")
        if connection.process.has_ended:
            raise NotSent(
                f"{self.program} {connection.process.fate()} before it could be asked",
                excerpt=connection.process.output.excerpt(),
                hint=connection.process.advice(),
            )
        self._calls_left -= 1
        self._running += 1
        try:
            return await connection.call(method, fields, self._timeout_for(method))
        finally:
            self._running -= 1
            if not self._running:
                self._idle.set()

    async def interrupt(self) -> None:
        self._interrupted = True
        if self._connection:
            with contextlib.suppress(ProviderError):
                await self._connection.call("stop", {}, _STOP_SECONDS)

    async def close(self) -> None:
        if exchange := self._exchange:
            exchange.cancel()
            await asyncio.wait([exchange])
        connection, self._connection = self._connection, None
        try:
            await asyncio.gather(*self._closing, *([connection.close()] if connection else []))
        finally:
            self._end_logging()

    def _end_logging(self) -> None:
        if self._logging and self.program.log:
            self._logging.cancel()
            self.program.log.pass_on(everything=True)

    def _timeout_for(self, method: str) -> float | None:
        return self._timeout or (None if method == "apply" else DEFAULT_TIMEOUT_SECONDS)

    async def _start(self) -> "Connection":
        process = Process(self.program)
        try:
            from .connection import Connection  # gRPC loads while the provider starts

            connection = Connection(process, await asyncio.to_thread(process.handshake))
        except BaseException:
            process.end(grace=0)
            raise
        try:
            for method, fields in [("schema", {})] * self._needs_schema_call + self._setup:
                warnings_or_raise(await connection.call(method, fields, self._timeout_for(method)))
        except BaseException:
            await connection.close()
            raise
        return connection

    async def _exchange_process(self) -> None:
        # Two processes never work at once: a provider's own locks would not hold between them.
        self._calls_left = self._calls_a_process // 4  # when to try again, if this comes to nothing
        try:
            if self._running:
                self._idle.clear()
                await asyncio.wait_for(self._idle.wait(), _LULL_SECONDS)
            old = self._connection
            if old and not self.leases and not old.process.has_ended:
                self._connection = await self._start()
                self._calls_left = self._calls_a_process
                self._closing.append(asyncio.create_task(old.close()))  # it is idle, so no call need wait
        except (TimeoutError, ProviderError):
            pass  # a long call, or credentials that no longer configure a process: the old one serves on
        finally:
            self._exchange = None


async def _keep_passing_on(log: ProviderLog) -> None:
    while True:
        await asyncio.sleep(HOLD_SECONDS / 4)
        log.pass_on()
