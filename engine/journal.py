"""Handing events to the caller, with concurrent steps sharing a commit."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from ..domain.events import Event


class Journal:
    def __init__(
        self,
        write: Callable[[list[Event]], None],
        unwritten: list[Event] | None = None,
        *,
        keep: Callable[[], None] = lambda: None,
        also: Callable[[], list[Event]] = list,
    ) -> None:
        """`write` returns once the events are durable. After it has failed, `keep` is told of each new one.

        `also` gives events that are to go with the next commit.
        """
        self.failure: Exception | None = None
        self.unwritten = [] if unwritten is None else unwritten
        self._write, self._keep, self._also = write, keep, also
        self._batch: asyncio.Task[None] | None = None  # the commit that new events will join
        self._last_batch: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    def add(self, events: Iterable[Event]) -> None:
        """For events that nothing real waits on: they go with the next commit."""
        self.unwritten += events

    async def commit(self, events: Iterable[Event]) -> bool:
        """Whether they are durable. If not, `failure` says why, and nothing more will be."""
        self.add(events)
        if self._batch is None:
            self._batch = self._last_batch = asyncio.create_task(self._write_batch())
        await asyncio.shield(self._batch)
        return self.failure is None

    async def drained(self) -> None:
        """Not even the last interrupt ends this: a commit left halfway would be written twice."""
        while self._last_batch and not self._last_batch.done():
            with suppress(asyncio.CancelledError):
                await asyncio.shield(self._last_batch)

    async def _write_batch(self) -> None:
        async with self._turn:
            self._batch = None
            self.add(self._also())
            batch = self.unwritten[:]
            if self.failure is None:
                try:
                    # On a thread, so that provider calls go on while the disk syncs.
                    await asyncio.to_thread(self._write, batch)
                except Exception as error:
                    self.failure = error
                else:
                    del self.unwritten[: len(batch)]
            if self.failure:
                await asyncio.to_thread(self._keep)
