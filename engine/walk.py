"""Running steps in dependency order, several at once."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Generic, TypeVar

from ..domain.graph import Frontier

Key = TypeVar("Key", bound=Hashable)


class Walk(Generic[Key]):
    """Ties go in the mapping's order. Once `stopped`, or once a step raises, nothing new starts."""

    def __init__(
        self, waits_for: Mapping[Key, Iterable[Key]], *, parallelism: int, stopped: Callable[[], bool]
    ) -> None:
        self._keys, self._frontier = list(waits_for), Frontier.of(waits_for)
        self._places, self._stopped = parallelism, stopped
        self._is_serial = parallelism == 1
        self._failures: dict[int, Exception] = {}
        self._workers = asyncio.TaskGroup()
        self._is_hiring = False  # a worker has been made and has not begun; it will make the next
        self._take: Callable[[Key], Awaitable[None]]

    async def run(self, take: Callable[[Key], Awaitable[None]]) -> None:
        """Steps that are running are always waited for: their providers may be changing something real."""
        self._take = take
        async with self._workers:
            self._hire()
        if self._failures:
            raise self._failures[min(self._failures)]

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Lends the step's place to another, for when it is done with its provider and only waits."""
        lent = 0 if self._is_serial else 1  # one at a time must mean that each step ends before the next
        self._places += lent
        self._hire()
        try:
            yield
        finally:
            self._places -= lent

    def _may_start(self) -> bool:
        return self._places > 0 and self._frontier.has_ready and not self._failures and not self._stopped()

    def _hire(self) -> None:
        if not self._is_hiring and self._may_start():
            self._is_hiring = True
            self._workers.create_task(self._work())

    async def _work(self) -> None:
        self._is_hiring = False
        while self._may_start() and (number := self._frontier.take()) is not None:
            self._places -= 1
            self._hire()
            try:
                await self._take(self._keys[number])
                self._frontier.done(number)
            except Exception as error:
                self._failures[number] = error
            self._places += 1
