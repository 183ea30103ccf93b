"""Running steps in dependency order, several at once."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from typing import TypeVar

from ..domain.graph import Frontier

Key = TypeVar("Key", bound=Hashable)


async def walk(
    waits_for: Mapping[Key, Iterable[Key]],
    run: Callable[[Key], Awaitable[None]],
    *,
    parallelism: int,
    stopped: Callable[[], bool],
) -> None:
    """Ties go in the mapping's order. Once `stopped`, or once a step raises, nothing new starts.

    Steps that are running are always waited for: their providers may be changing something real.
    """
    keys, frontier = list(waits_for), Frontier.of(waits_for)
    failures: dict[int, Exception] = {}
    running = 0
    moved = asyncio.Condition()

    async def work() -> None:
        nonlocal running
        while not failures and not stopped():
            number = frontier.take()
            if number is None:
                if not running:
                    break
                async with moved:
                    await moved.wait()
                continue
            running += 1
            try:
                await run(keys[number])
                frontier.done(number)
            except Exception as error:
                failures[number] = error
            running -= 1
            async with moved:
                moved.notify_all()

    await asyncio.gather(*(work() for _ in range(min(parallelism, len(keys)))))
    if failures:
        raise failures[min(failures)]
