"""The `Provider` interface, over an author's classes. Their methods block, so each runs on a thread."""

import asyncio
import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from pydantic import ValidationError

from ...domain.errors import DeedError, ProviderError, ProviderLost
from ...domain.providers.contract import changed_attributes
from ...domain.providers.remote_object import RemoteObject
from ...domain.text_output import printable_message
from ...domain.values.schema import Block, Family
from ...domain.values.value import UNKNOWN, Attributes, Value, is_known
from ..interface import Answer, ChangingDependency
from .api import ApiError, Wiring
from .base_classes import Dependency, Difference, Mark, Resource, implements
from .describe import marks_of
from .loader import PythonSchema, failure_of
from .models import as_value, attributes_of, loosely, problems_of, validated

Result = TypeVar("Result")


class _Crashed(ProviderError):
    """The author's code raised, perhaps after it had changed something."""


class PythonProvider:
    plans_unconfigured = True

    def __init__(self, schema: PythonSchema, wiring: Wiring) -> None:
        self.schema = schema
        self._wiring = wiring
        self._api: Any = None

    async def configure(self, config: Attributes) -> Answer:
        def connect() -> Any:
            settings = validated(self.schema.provider, config)
            vars(settings)["wiring"] = self._wiring
            return settings.connect()

        self._api = await _on_a_thread(connect)
        return Answer()

    async def validate(self, family: Family, type_name: str, config: Attributes) -> Answer:
        if is_known(config):
            _guarded(lambda: validated(self._type(type_name)[0], config))
        return Answer()

    async def upgrade(self, type_name: str, stored: RemoteObject) -> Answer:
        names = self._type(type_name)[1].attributes
        return Answer(RemoteObject({name: stored.attributes.get(name) for name in names}))

    async def read(self, type_name: str, current: RemoteObject) -> Answer:
        resource, block = self._type(type_name)

        def read() -> Answer:
            found = loosely(resource, current.attributes).read(self._api)
            if found is None:
                return Answer()
            attributes = _attributes(found, resource, block)
            # APIs seldom give a secret back, and that says nothing about whether it changed.
            for name, attribute in block.attributes.items():
                if attributes[name] is None and (attribute.sensitive or name == "id"):
                    attributes[name] = current.attributes.get(name)
            return Answer(RemoteObject(attributes))

        return await _on_a_thread(read)

    async def plan(
        self,
        type_name: str,
        prior: RemoteObject | None,
        proposed: Attributes,
        config: Attributes,
        private: bytes,
        dependencies: Sequence[ChangingDependency] = (),
    ) -> Answer:
        resource, block = self._type(type_name)
        marks = {name: marks_of(field) for name, field in resource.model_fields.items()}
        computed = [name for name in marks if Mark.COMPUTED in marks[name]]
        wanted = _with_defaults(resource, block, config)
        if prior is None:
            return Answer(RemoteObject(wanted | dict.fromkeys(computed, UNKNOWN)), legacy=True)

        wanted |= {name: prior.attributes.get(name) for name in computed}
        differing = changed_attributes(block, prior.attributes, wanted)
        if not differing and not dependencies:
            return Answer(prior)
        can_update = implements(resource, "update")
        fixed = {name for name in marks if name == "id" or Mark.IMMUTABLE in marks[name]}
        forcing = [name for name in differing if name in fixed or not can_update]
        usual = "replace" if forcing else "update" if differing else "unchanged"
        told = tuple(Dependency(*each) for each in dependencies)
        old = _guarded(lambda: loosely(resource, prior.attributes))
        difference = Difference(old, frozenset(differing), told, usual)
        verdict = _guarded(lambda: loosely(resource, wanted).decide(difference))
        if verdict not in ("unchanged", "update", "replace") or (verdict == "update" and not can_update):
            raise ProviderError(f"{resource.__name__}.decide gave {verdict!r}, which it cannot carry out")
        if verdict == "unchanged" and is_known(wanted):
            return Answer(prior, legacy=True)
        verdict = usual if verdict == "unchanged" else verdict
        return Answer(
            RemoteObject(wanted | {name: UNKNOWN for name in computed if name not in fixed}),
            value=verdict,
            requires_replace=tuple((name,) for name in forcing) if verdict == "replace" else (),
            legacy=True,  # a model's validators may respell what was configured
        )

    async def plan_delete(self, type_name: str, prior: RemoteObject) -> Answer:
        return Answer(prior)

    async def apply(
        self,
        type_name: str,
        prior: RemoteObject | None,
        planned: RemoteObject | None,
        config: Attributes | None,
    ) -> Answer:
        resource, block = self._type(type_name)

        def apply() -> Answer:
            old = prior and loosely(resource, prior.attributes)
            if planned is None:
                assert old is not None
                old.delete(self._api)
                return Answer()
            known = {name: each for name, each in planned.attributes.items() if each is not UNKNOWN}
            new = validated(resource, known)
            result = new.update(self._api, old) if old else self._created(new)
            attributes = _attributes(result, resource, block) | known
            if attributes["id"] is None:
                raise _Crashed(f"{resource.__name__}.create gave an object with no id")
            return Answer(RemoteObject(attributes))

        try:
            return await _on_a_thread(apply)
        except ProviderError as error:
            if isinstance(error, ProviderLost) or (isinstance(error, _Crashed) and prior is None):
                raise
            return Answer(prior, errors=(error.what,), hint=error.hint)

    def _created(self, new: Resource) -> Resource:
        try:
            return new.create(self._api)
        except ApiError as error:
            if written := getattr(self._wiring.call, "written", None):  # so the object may exist
                raise ProviderLost(f"{error.what}, after {written} had succeeded", hint=error.hint) from None
            raise

    async def import_object(self, type_name: str, id_or_identity: str | Attributes) -> Answer:
        if not isinstance(id_or_identity, str):
            raise ProviderError(f"{type_name} has no identity to import by", hint="Give its id, as a string.")
        names = self._type(type_name)[1].attributes
        return Answer(RemoteObject(dict.fromkeys(names) | {"id": id_or_identity}))

    async def list_objects(self, type_name: str, config: Attributes) -> Answer:
        resource = self._type(type_name)[0]

        def ids() -> Answer:
            scope = resource.Scope and validated(resource.Scope, config)
            return Answer(value=[str(each) for each in resource.list_ids(self._api, scope)])

        return await _on_a_thread(ids)

    async def move(self, type_name: str, source: str, source_type: str, stored: RemoteObject) -> Answer:
        raise ProviderError(
            f"{self.schema.source} cannot turn a {source_type} into a {type_name}",
            hint="Forget the record with `deed state rm`, then import the object under its new type.",
        )

    async def read_data(self, type_name: str, config: Attributes) -> Answer:
        raise self._lacks(type_name)

    async def open_ephemeral(self, type_name: str, config: Attributes) -> Answer:
        raise self._lacks(type_name)

    async def renew_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        raise self._lacks(type_name)

    async def close_ephemeral(self, type_name: str, opened: RemoteObject) -> Answer:
        raise self._lacks(type_name)

    async def call(self, function: str, arguments: Sequence[Value]) -> Answer:
        raise self._lacks(function)

    async def interrupt(self) -> None:
        self._wiring.stopping.set()

    async def close(self) -> None:
        with contextlib.suppress(Exception):
            self._wiring.close()

    def _type(self, name: str) -> tuple[type[Resource], Block]:
        if name not in self.schema.resources:
            raise self._lacks(name)
        return self.schema.resources[name], self.schema.of_type(Family.RESOURCE, name).block

    def _lacks(self, name: str) -> ProviderError:
        return ProviderError(f"{self.schema.source} has no {name}")


def _with_defaults(resource: type[Resource], block: Block, config: Attributes) -> Attributes:
    if is_known(config):
        return _guarded(lambda: attributes_of(validated(resource, config), block))
    return {
        name: as_value(field.get_default(call_default_factory=True)) if config[name] is None else config[name]
        for name, field in resource.model_fields.items()
    }


def _attributes(found: object, resource: type[Resource], block: Block) -> Attributes:
    if not isinstance(found, resource):
        raise _Crashed(f"a method of {resource.__name__} gave a {type(found).__name__}, not its own type")
    try:
        return attributes_of(found, block)
    except ProviderError as error:
        raise _Crashed(error.what) from None


def _guarded(work: Callable[[], Result]) -> Result:
    try:
        return work()
    except DeedError as error:
        # Never the author's own subclass, which may not take these arguments.
        kind = next((each for each in (ProviderLost, _Crashed) if isinstance(error, each)), ProviderError)
        raise kind(printable_message(str(error.what)), hint=error.hint and str(error.hint)) from None
    except ValidationError as error:
        raise _Crashed(
            printable_message(f"the reply does not fit {error.title}: {problems_of(error)}")
        ) from None
    except (Exception, SystemExit) as error:
        raise _Crashed(printable_message(failure_of(error))) from None


async def _on_a_thread(work: Callable[[], Result]) -> Result:
    """A thread of its own, so that a call that hangs holds up neither the log's writes nor the exit."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(_guarded(work))
        except ProviderError as error:
            outcome.set_exception(error)
        except BaseException as error:
            outcome.set_exception(_Crashed(f"the provider raised {type(error).__name__}"))

    threading.Thread(target=run, name="deed provider", daemon=True).start()
    return await asyncio.wrap_future(outcome)
