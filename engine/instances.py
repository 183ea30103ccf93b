"""The provider instances of one run: each started when first needed, and one for each configuration."""

import asyncio
from collections.abc import Callable

from ..domain.errors import ProviderError
from ..domain.values.packing import fingerprint
from ..domain.values.value import Attributes
from ..providers.interface import Answer, Provider, Providers


class Unconfigurable(ProviderError):
    """The provider runs, but refuses its configuration, as it does without credentials."""


class Unstartable(ProviderError):
    """The provider's program does not run at all."""


class Instances:
    def __init__(self, providers: Providers, add_warnings: Callable[[str, Answer], None]) -> None:
        self._providers = providers
        self._add_warnings = add_warnings
        self._started: list[Provider] = []
        self._instances: dict[tuple[str, bytes], asyncio.Task[Provider]] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    def get(self, source: str, name: str, config: Attributes | None) -> asyncio.Task[Provider]:
        """With no `config`, an instance for validating and for functions."""
        key = source, fingerprint(config)
        if key not in self._instances:
            self._instances[key] = asyncio.create_task(self._start(source, name, config))
        return self._instances[key]

    def interrupt(self) -> None:
        self._stopping.update(asyncio.create_task(provider.interrupt()) for provider in self._started)

    async def close(self) -> None:
        unfinished = [*self._instances.values(), *self._stopping]
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await asyncio.gather(*(provider.close() for provider in self._started))

    async def _start(self, source: str, name: str, config: Attributes | None) -> Provider:
        try:
            provider = await self._providers.start(source)
        except ProviderError as error:
            raise Unstartable(
                error.what, where=error.where, excerpt=error.excerpt, hint=error.hint
            ) from error
        self._started.append(provider)
        if config is not None:
            try:
                self._add_warnings(name, await provider.configure(config))
            except ProviderError as error:
                raise Unconfigurable(
                    f"provider {name} cannot be configured: {error.what}",
                    excerpt=error.excerpt,
                    hint=error.hint or "Check its settings and credentials.",
                ) from error
        return provider
