"""Asking a provider which of an object's values a configuration must have, to be valid and to give them."""

import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from ..domain.address import Address
from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import DeedError, ProviderLost
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.drafts import draft, is_zero, removable, without
from ..domain.records.record import Binding
from ..domain.values.conform import conform
from ..domain.values.schema import Block, Family
from ..domain.values.value import NO_PATHS, Attributes, Marked, value_at
from ..providers.interface import Provider
from .configuration import Configuration
from .objects import Decision, decide
from .run import Run

_ROUNDS = 5


class Trials:
    """Settings for one resource, tried on its provider. Nothing real changes."""

    def __init__(
        self, run: Run, provider: Provider, address: Address, binding: Binding, block: Block
    ) -> None:
        self._run, self._provider = run, provider
        self._address, self._binding, self._block = address, binding, block

    async def problems(self, settings: Attributes) -> list[str]:
        try:
            await self._provider.validate(Family.RESOURCE, self._binding.type, conform(self._block, settings))
        except ProviderLost:
            raise
        except DeedError as error:
            return error.what.splitlines()
        return []

    async def decision(self, settings: Attributes, prior: RemoteObject | None) -> Decision | None:
        """None where the provider will not plan it."""
        written = Marked(settings)
        node = Node(self._address, NodeKind.RESOURCE, lambda results: written, self._binding.type)
        with suppress(DeedError):
            values = conform(self._block, settings)
            config = Configuration(self._block, values, values, NO_PATHS, written)
            return await decide(self._run, self._provider, node, self._binding, config, prior)
        return None

    async def made_valid(self, settings: Attributes) -> Attributes:
        """Drops what the provider complains of: zeros before real values, and its own choices first."""
        problems = await self.problems(settings)
        while problems:
            named = set(re.findall(r"\w+", "\n".join(problems)))
            suspects = sorted(
                (each for each in removable(self._block, settings) if each[0][-1] in named),
                key=lambda each: (
                    not is_zero(value_at(settings, each[0])),
                    -len(each[0]),
                    not each[1],
                    -len(str(each[0][-1])),
                ),
            )
            for path, _ in suspects:
                fewer = await self.problems(leaner := without(settings, path))
                if len(fewer) < len(problems):
                    settings, problems = leaner, fewer
                    break
            else:
                break
        return settings

    async def completed(
        self,
        settings: Attributes,
        attributes: Attributes,
        missed_by: Callable[[Attributes], Awaitable[Iterable[str]]],
    ) -> Attributes:
        """Each of the attributes that the settings miss is put back, a little fuller each time."""
        full, filled = draft(self._block, attributes, "all"), draft(self._block, attributes, "filled")
        tried = {name: [value] for name, value in settings.items()}
        for _ in range(_ROUNDS):
            restored = {}
            for name in await missed_by(settings):
                untried = (each[name] for each in (filled, full) if name in each)
                for value in (value for value in untried if value not in tried.setdefault(name, [])):
                    restored[name] = value
                    tried[name].append(value)
                    break
            if not restored:
                break
            settings = await self.made_valid(settings | restored)
        return {name: settings[name] for name in full if name in settings}
