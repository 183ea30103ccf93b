"""Which of an imported object's values its declaration must say, to validate and to plan nothing."""

from collections.abc import Collection

from ...domain.providers.contract import changed_attributes
from ...domain.records.drafts import chosen_by_others, draft, first_draft, is_required, is_zero, without
from ...domain.terraform.declarations import Composer, StandIn, Subject
from ...domain.values.value import Attributes, is_known, leaves, same
from ...engine.minimal_config import Trials
from ...engine.run import Run
from ...providers.interface import Provider


class Pruning:
    def __init__(
        self, run: Run, subject: Subject, provider: Provider, owned: Collection[str], *, configured: bool
    ) -> None:
        """`owned` names what other resources manage. A provider that is not configured cannot plan."""
        self._subject, self._owned, self._configured = subject, owned, configured
        self._block, self._recorded = subject.block, subject.held.object
        self._trials = Trials(run, provider, subject.address, subject.held.binding, subject.block)

    async def settle(self, composer: Composer) -> None:
        subject = self._subject
        subject.settings = await self._settings()
        for name in composer.unexplained_secrets(subject):
            subject.stand_ins[name] = await self._stand_in(name, composer)

    async def _settings(self) -> Attributes:
        block, attributes, trials = self._block, self._recorded.attributes, self._trials
        first = first_draft(block, attributes, chosen_by_others(block, attributes, self._owned))
        if not self._configured:
            unchosen = draft(block, attributes, "telling").keys() - first.keys()
            filled = draft(block, attributes, "filled")
            return await trials.made_valid({at: each for at, each in filled.items() if at not in unchosen})
        settings = await self._without_defaults(await trials.made_valid(first))
        return await trials.completed(settings, attributes, self._differences)

    async def _without_defaults(self, settings: Attributes) -> Attributes:
        """Leaves out what a new object would get anyway."""
        required = {name: value for name, value in settings.items() if is_required(self._block, name)}
        new = await self._trials.decision(required, None)
        if new is None:
            # Some types plan only with one of several optional settings, and those are seldom numbers.
            required |= {name: value for name, value in settings.items() if not isinstance(value, int)}
            new = await self._trials.decision(required, None)
        defaults = new.planned.attributes if new else {}
        leaner = {
            name: value
            for name, value in settings.items()
            if name in required or not same(defaults.get(name), self._recorded.attributes.get(name))
        }
        return settings if leaner == settings or await self._trials.problems(leaner) else leaner

    async def _differences(self, settings: Attributes) -> list[str]:
        decision = await self._trials.decision(settings, self._recorded)
        if decision is None:
            return list(self._recorded.attributes)
        planned = decision.planned.attributes
        changed = changed_attributes(self._block, self._recorded.attributes, planned)
        # Unknown values mostly follow from the known ones that differ.
        return [name for name in changed if is_known(planned[name])] or list(changed)

    async def _stand_in(self, name: str, composer: Composer) -> StandIn:
        settings, problems = self._subject.settings, self._trials.problems
        blanked = composer.blanked(self._subject, name)
        may_be_absent = not await problems(without(settings, (name,)))
        says_more = not all(is_zero(leaf) for _, leaf in leaves(blanked))
        if (says_more or not may_be_absent) and not await problems(settings | {name: blanked}):
            return "blank"
        return "absent" if may_be_absent else "required"
