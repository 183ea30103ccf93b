"""Bringing back the values that an earlier declaration does not bring back by itself."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from ..domain.address import format_address
from ..domain.config.nodes import Node, Results
from ..domain.plans.drift import drifted_attributes
from ..domain.plans.earlier_object import EarlierObject
from ..domain.plans.plan import Action
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.drafts import chosen_by_others, draft, first_draft, is_zero, removable
from ..domain.values.schema import Block
from ..domain.values.schema_flags import without
from ..domain.values.value import (
    Attributes,
    Marked,
    Value,
    ValuePath,
    is_known,
    leaves,
    same,
    untyped,
    value_at,
)
from .configuration import Configuration
from .minimal_config import Trials
from .objects import Decision
from .run import Run


class Restoring:
    """Each method gives the node to plan in place of the declared one."""

    def __init__(
        self,
        run: Run,
        node: Node,
        config: Configuration,
        earlier: EarlierObject,
        former_ids: Collection[Value],
    ) -> None:
        """`former_ids` are those of the earlier objects that no record holds now."""
        assert isinstance(config.written.value, dict)
        self._run, self._node, self._block, self._earlier = run, node, config.block, earlier
        self._written: Attributes = config.written.value
        self._former_ids = former_ids
        self._then = earlier.object.object.attributes

    def is_as_it_was(self, found: RemoteObject) -> bool:
        """For one that is declared by value, which then needs no configuration at all."""
        differing = {
            *self._differing(self._then, found.attributes),
            *self._missed(found.attributes),
        }
        return differing <= self._earlier.owned_by_others

    async def from_values(self, prior: RemoteObject | None) -> Node:
        """Recorded values are seldom valid together: a name conflicts with the prefix that it came from."""
        trials, block, owned = await self._trials(), self._block, self._earlier.owned_by_others
        full = draft(block, self._written, "all")
        left_out = chosen_by_others(block, self._written, owned)
        first = first_draft(block, self._written, left_out)

        async def missed_by(settings: Attributes) -> list[str]:
            decision = await trials.decision(settings, prior)
            if decision is None:
                return list(self._written)
            planned = decision.planned.attributes
            stays = prior.attributes if prior and decision.action is not Action.REPLACE else None
            return [
                name
                for name in sorted(self._missed(planned))
                if name in full and (stays or is_known(planned[name]))
                # What the provider chose then, or others manage, it may keep as it is or choose again.
                if name not in left_out or not same(planned[name], (stays or {}).get(name))
            ]

        settings = await trials.completed(await trials.made_valid(first), self._written, missed_by)
        has_now = prior.attributes if prior else {}
        self._warn_of(
            [
                (name,)
                for name in await missed_by(settings)
                if name not in settings and not (is_zero(self._written[name]) and is_zero(has_now.get(name)))
            ]
        )

        def configure(results: Results) -> Marked:
            written = self._node.configure(results)
            return replace(written, value=_shaped_like(settings, written.value))

        return replace(self._node, configure=configure)

    async def with_lingering_values(self, prior: RemoteObject | None, decision: Decision) -> Node | None:
        """A computed attribute keeps what any spec last set, though the earlier spec says nothing of it."""
        kept = prior if decision.action in (Action.NOOP, Action.UPDATE) else None
        lingering = [
            path
            for path in self._set_by_other_specs()
            if self._differs_at(path, decision.planned.attributes)
            if kept is None or self._differs_at(path, kept.attributes)
        ]
        if not lingering:
            return None
        trials, values = await self._trials(), draft(self._block, self._then, "all")
        pinned: dict[ValuePath, Value] = {}
        for path in lingering:
            if (value := value_at(values, path)) is not None and not self._names_what_is_gone(value):
                # A block that was off may hold zeros that cannot be written, such as a period of 0 days.
                valid = await trials.made_valid(_with_values(self._written, pinned | {path: value}))
                settings = _with_values(self._written, pinned | {path: (value := value_at(valid, path))})
                is_valid = value is not None and not await trials.problems(settings)
                tried = await trials.decision(settings, kept) if is_valid else None
                # A value that the provider once chose is not worth the object's data.
                pinned |= {path: value} if tried and tried.action is not Action.REPLACE else {}
        self._warn_of([path for path in lingering if kept and path not in pinned])
        secret = {each for each in self._earlier.object.secret if each[:1] in {path[:1] for path in pinned}}

        def configure(results: Results) -> Marked:
            written = self._node.configure(results)
            return replace(written, value=_with_values(written.value, pinned), secret=written.secret | secret)

        return replace(self._node, configure=configure) if pinned else None

    def _set_by_other_specs(self) -> list[ValuePath]:
        ignored = self._node.lifecycle.ignore_changes
        paths = {path for config in self._earlier.configs for path in _set_in(self._block, config)}
        return [
            path
            for path in sorted(paths, key=str)
            if value_at(self._written, path) is None and isinstance(value_at(self._written, path[:-1]), dict)
            if not any(path[: len(each)] == each for each in ignored)
        ]

    def _missed(self, attributes: Attributes) -> set[str]:
        """The written values that they do not have."""
        settable = without(self._block, attributes, lambda each: not (each.required or each.optional))
        return self._differing(self._written, untyped(settable))

    def _differs_at(self, path: ValuePath, attributes: Attributes) -> bool:
        name = str(path[0])
        with_then = _with_values(attributes, {path: value_at(self._then, path)})
        return name in self._differing(with_then, attributes)

    def _differing(self, wanted: Attributes, found: Attributes) -> set[str]:
        unknown = {name for name in wanted if not (is_known(wanted[name]) and is_known(found.get(name)))}
        known = [{name: each.get(name) for name in wanted.keys() - unknown} for each in (wanted, found)]
        unsaid = {name for name, value in wanted.items() if value is None and self._is_computed(name)}
        are_both_unknown = {name for name in unknown if same(wanted[name], found.get(name))}
        return {*drifted_attributes(self._block, *known), *unknown} - unsaid - are_both_unknown

    def _is_computed(self, name: str) -> bool:
        return name in self._block.attributes and self._block.attributes[name].computed

    def _names_what_is_gone(self, value: Value) -> bool:
        return any(isinstance(leaf, str) and leaf in self._former_ids for _, leaf in leaves(value))

    def _warn_of(self, paths: list[ValuePath]) -> None:
        if paths:
            names = ", ".join(map(format_address, paths))
            self._run.warn(f"{self._node.address}: its provider cannot bring back {names} in place.")

    async def _trials(self) -> Trials:
        run, node = self._run, self._node
        assert node.provider is not None
        provider = await run.provider(
            node.provider.address, f"{node.address} on trial", keeps_validation=True
        )
        return Trials(run, provider, node.address, run.binding(node.provider.address, node.type), self._block)


def _set_in(block: Block, config: Attributes) -> Iterator[ValuePath]:
    """Not within one of several elements, whose order may have changed."""
    for path, _ in removable(block, config):
        lists = (value_at(config, path[:at]) for at, step in enumerate(path) if isinstance(step, int))
        is_absent_block = value_at(config, path) == [] and path[0] in block.blocks
        has_one_place = all(isinstance(each, list) and len(each) == 1 for each in lists)
        if value_at(config, path) is not None and has_one_place and not is_absent_block:
            yield path


def _with_values(value: Any, values: dict[ValuePath, Value]) -> Any:
    if () in values:
        return values[()]

    def below(step: str | int) -> dict[ValuePath, Value]:
        return {path[1:]: each for path, each in values.items() if path[0] == step}

    if values and isinstance(value, dict):
        keys = dict.fromkeys([*value, *(str(path[0]) for path in values)])
        return {key: _with_values(value.get(key), below(key)) for key in keys}
    if values and isinstance(value, list):
        return [_with_values(item, below(index)) for index, item in enumerate(value)]
    return value


def _shaped_like(model: Value, value: Any) -> Any:
    """The value, without the parts that the model lacks."""
    if isinstance(model, dict) and isinstance(value, dict):
        return {key: _shaped_like(item, value[key]) for key, item in model.items()}
    if isinstance(model, list) and isinstance(value, list):
        return [_shaped_like(*pair) for pair in zip(model, value, strict=True)]
    return value
