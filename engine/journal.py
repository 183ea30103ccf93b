"""Handing events to the caller, with concurrent steps sharing a commit."""

import asyncio
from collections.abc import Callable, Iterable

from ..domain.events import Event


class Journal:
    def __init__(
        self,
        write: Callable[[list[Event]], None],
        *,
        keep: Callable[[], None] = lambda: None,
        also: Callable[[], list[Event]] = list,
    ) -> None:
        """`write` returns once the events are durable. After it has failed, `keep` is told of each new one.

        `also` gives events that are to go with the next commit.
        """
        self.failure: Exception | None = None
        self.unwritten: list[Event] = []
        self._write, self._keep, self._also = write, keep, also
        self._batch: asyncio.Task[None] | None = None  # the commit that new events will join
        self._turn = asyncio.Lock()

    def add(self, events: Iterable[Event]) -> None:
        """For events that nothing real waits on: they go with the next commit."""
        self.unwritten += events

    async def commit(self, events: Iterable[Event]) -> None:
        self.add(events)
        if self._batch is None:
            self._batch = asyncio.create_task(self._write_batch())
        await asyncio.shield(self._batch)
        if self.failure:
            raise self.failure

    async def drained(self) -> None:
        if self._batch:
            await self._batch
        async with self._turn:
            pass

    async def _write_batch(self) -> None:
        async with self._turn:
            self._batch = None
            if self.failure:
                await asyncio.to_thread(self._keep)
                return
            self.add(self._also())
            batch = self.unwritten[:]
            try:
                # On a thread, so that provider calls go on while the disk syncs.
                await asyncio.to_thread(self._write, batch)
            except Exception as error:
                self.failure = error
            else:
                del self.unwritten[: len(batch)]
