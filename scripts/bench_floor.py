"""The floor: how long the provider calls alone take, ten at once, with no spec, no log and no output."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from deed.domain.providers.proposed_state import propose
from deed.domain.providers.remote_object import RemoteObject
from deed.domain.values.conform import conform
from deed.domain.values.schema import Family
from deed.providers.interface import Provider
from deed.providers.pool import ProviderPool
from fetch_tools import newest_provider


class _Resource:
    def __init__(self, provider: Provider, type_name: str, written: dict[str, object]) -> None:
        self._provider, self._type = provider, type_name
        self._block = provider.schema.of_type(Family.RESOURCE, type_name).block
        self._config = conform(self._block, written)
        self._object: RemoteObject | None = None

    async def first_plan(self) -> None:
        await self._provider.validate(Family.RESOURCE, self._type, self._config)
        await self._plan()

    async def apply(self) -> None:
        await self.first_plan()
        self._object = (await self._provider.apply(self._type, None, await self._plan(), self._config)).object

    async def no_change(self) -> None:
        assert self._object is not None
        self._object = (await self._provider.read(self._type, self._object)).object
        await self._plan()

    async def _plan(self) -> RemoteObject | None:
        proposed = propose(self._block, self._object and self._object.attributes, self._config)
        return (await self._provider.plan(self._type, self._object, proposed, self._config, b"")).object


def floors(resources: int, root: Path) -> list[float]:
    """Seconds for a first plan, an apply from nothing, and a plan with no change."""
    installed = {each.source: each for each in map(newest_provider, ("random", "local"))}
    return asyncio.run(_floors(ProviderPool(installed, root=root), list(installed), resources))


async def _floors(pool: ProviderPool, sources: list[str], resources: int) -> list[float]:
    random, local = [await pool.start(source) for source in sources]
    try:
        await asyncio.gather(random.configure({}), local.configure({}))
        estate: list[_Resource] = []
        for number in range(resources // 2):
            estate.append(_Resource(random, "random_pet", {"length": 3}))
            estate.append(
                _Resource(local, "local_file", {"filename": f"out/{number}.txt", "content": "a pet"})
            )
        return [
            await _timed(estate, step)
            for step in (_Resource.first_plan, _Resource.apply, _Resource.no_change)
        ]
    finally:
        await asyncio.gather(random.close(), local.close())


async def _timed(estate: list[_Resource], step: Callable[[_Resource], Awaitable[None]]) -> float:
    left, began = iter(estate), time.perf_counter()

    async def work() -> None:
        for resource in left:
            await step(resource)

    await asyncio.gather(*(work() for _ in range(10)))
    return time.perf_counter() - began
