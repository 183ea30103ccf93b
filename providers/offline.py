"""Providers that are never configured, so that a plan against a capture asks no API."""

from collections.abc import Sequence
from typing import Any

from ..domain.providers.contract import changed_attributes
from ..domain.providers.remote_object import RemoteObject
from ..domain.values.schema import Family, ProviderSchema
from ..domain.values.schema_flags import without_write_only
from ..domain.values.value import UNKNOWN
from .call_log import Relay, unknown_ephemeral
from .interface import Answer, CannotSay, Provider, Providers


class OfflineProviders:
    def __init__(self, inner: Providers) -> None:
        self._inner = inner

    def schema(self, source: str) -> ProviderSchema:
        return self._inner.schema(source)

    async def start(self, source: str) -> Provider:
        return _OfflineProvider(await self._inner.start(source))


class _OfflineProvider(Relay):
    def __init__(self, inner: Provider) -> None:
        self._inner = inner
        # A plugin that has settings may need them to plan, and may call its API as it takes them on.
        self._plans = (
            getattr(inner, "plans_unconfigured", False) or not inner.schema.configuration().attributes
        )

    @property
    def schema(self) -> ProviderSchema:
        return self._inner.schema

    async def _passing(self, method: str, *arguments: Any) -> Any:
        if method == "open_ephemeral":
            return unknown_ephemeral(self.schema, arguments[0])
        if method in ("validate", "close"):
            return await getattr(self._inner, method)(*arguments)
        return Answer()

    async def _kept(self, method: str, *arguments: Any) -> Answer:
        if method == "plan" and not self._plans:
            return self._plan_alone(arguments)
        if method not in ("plan", "call"):
            raise CannotSay(f"its provider's `{method}` would ask the API")
        return await getattr(self._inner, method)(*arguments)

    def _plan_alone(self, arguments: Sequence[Any]) -> Answer:
        type_name, prior, proposed = arguments[:3]
        block = self.schema.of_type(Family.RESOURCE, type_name).block
        proposed = without_write_only(block, proposed)
        if prior is None:
            unset = (
                name for name, each in block.attributes.items() if each.computed and proposed[name] is None
            )
            return Answer(RemoteObject(proposed | dict.fromkeys(unset, UNKNOWN)), legacy=True)
        if differing := changed_attributes(block, prior.attributes, proposed):
            raise CannotSay(
                f"the spec and the capture differ in {', '.join(differing)}, and only a configured provider"
                " can say whether that is an update or a replacement",
                hint="Plan it without --against recorded.",
            )
        return Answer(prior, legacy=True)
