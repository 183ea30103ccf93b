"""Asking a provider which of an object's values a spec must say, to validate and to plan nothing."""

import re
from contextlib import suppress

from ...domain.config.nodes import Node, NodeKind
from ...domain.errors import DeedError, ProviderLost
from ...domain.providers.contract import changed_attributes
from ...domain.providers.remote_object import RemoteObject
from ...domain.terraform.declarations import Composer, StandIn, Subject
from ...domain.terraform.drafts import draft, is_required, is_zero, removable, without
from ...domain.values.conform import conform
from ...domain.values.schema import Family
from ...domain.values.value import NO_PATHS, Attributes, Marked, is_known, leaves, same, value_at
from ...engine.configuration import Configuration
from ...engine.objects import decide
from ...engine.run import Run
from ...providers.interface import Provider

_ROUNDS = 5


class Pruning:
    def __init__(self, run: Run, subject: Subject, provider: Provider, *, configured: bool) -> None:
        """A provider that is not configured can validate, but cannot plan."""
        self._run, self._subject, self._provider, self._configured = run, subject, provider, configured
        self._block, self._recorded = subject.block, subject.held.object

    async def settle(self, composer: Composer) -> None:
        subject = self._subject
        subject.settings = await self._settings()
        for name in composer.unexplained_secrets(subject):
            subject.stand_ins[name] = await self._stand_in(name, composer)

    async def _settings(self) -> Attributes:
        full, filled, telling = (
            draft(self._block, self._recorded.attributes, keeping) for keeping in ("all", "filled", "telling")
        )
        if not self._configured:
            return await self._made_valid(filled)
        settings = await self._without_defaults(await self._made_valid(telling))
        tried = {name: [value] for name, value in settings.items()}
        for _ in range(_ROUNDS):
            # Each setting that the plan would change is put back, a little fuller each time.
            restored = {}
            for name in await self._differences(settings):
                untried = (each[name] for each in (filled, full) if name in each)
                for value in (value for value in untried if value not in tried.setdefault(name, [])):
                    restored[name] = value
                    tried[name].append(value)
                    break
            if not restored:
                break
            settings = await self._made_valid(settings | restored)
        return {name: settings[name] for name in full if name in settings}

    async def _made_valid(self, settings: Attributes) -> Attributes:
        """Drops what the provider complains of: zeros before real values, and its own choices first."""
        problems = await self._problems(settings)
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
                fewer = await self._problems(leaner := without(settings, path))
                if len(fewer) < len(problems):
                    settings, problems = leaner, fewer
                    break
            else:
                break
        return settings

    async def _without_defaults(self, settings: Attributes) -> Attributes:
        """Leaves out what a new object would get anyway."""
        required = {name: value for name, value in settings.items() if is_required(self._block, name)}
        defaults = await self._planned(required, None)
        if defaults is None:
            # Some types plan only with one of several optional settings, and those are seldom numbers.
            required |= {name: value for name, value in settings.items() if not isinstance(value, int)}
            defaults = await self._planned(required, None) or {}
        leaner = {
            name: value
            for name, value in settings.items()
            if name in required or not same(defaults.get(name), self._recorded.attributes.get(name))
        }
        return settings if leaner == settings or await self._problems(leaner) else leaner

    async def _differences(self, settings: Attributes) -> list[str]:
        planned = await self._planned(settings, self._recorded)
        if planned is None:
            return list(self._recorded.attributes)
        changed = changed_attributes(self._block, self._recorded.attributes, planned)
        # Unknown values mostly follow from the known ones that differ.
        return [name for name in changed if is_known(planned[name])] or list(changed)

    async def _stand_in(self, name: str, composer: Composer) -> StandIn:
        settings = self._subject.settings
        blanked = composer.blanked(self._subject, name)
        may_be_absent = not await self._problems(without(settings, (name,)))
        says_more = not all(is_zero(leaf) for _, leaf in leaves(blanked))
        if (says_more or not may_be_absent) and not await self._problems(settings | {name: blanked}):
            return "blank"
        return "absent" if may_be_absent else "required"

    async def _problems(self, settings: Attributes) -> list[str]:
        try:
            config = conform(self._block, settings)
            await self._provider.validate(Family.RESOURCE, self._subject.held.binding.type, config)
        except ProviderLost:
            raise
        except DeedError as error:
            return error.what.splitlines()
        return []

    async def _planned(self, settings: Attributes, prior: RemoteObject | None) -> Attributes | None:
        """None where the provider will not plan it."""
        binding, written = self._subject.held.binding, Marked(settings)
        node = Node(self._subject.address, NodeKind.RESOURCE, lambda results: written, binding.type)
        with suppress(DeedError):
            values = conform(self._block, settings)
            config = Configuration(self._block, values, values, NO_PATHS, written)
            planned = (await decide(self._run, self._provider, node, binding, config, prior)).planned
            return planned.attributes
        return None
