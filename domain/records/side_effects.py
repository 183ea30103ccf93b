"""What a transaction's changes did to a resource that they only depend on."""

from dataclasses import replace
from typing import Any

from ..address import Address
from ..immutable import immutable
from ..values.value import Attributes, same
from .record import ResourceObject

_TANGLED: Any = object()


@immutable
class ObservedEffect:
    """One object, read before the changes that hang on it and after them."""

    resource: str
    origin: str
    before: Attributes
    after: ResourceObject
    attributes: tuple[str, ...]  # those that differ
    causes: tuple[Address, ...]

    def applied_to(self, recorded: ResourceObject) -> ResourceObject:
        """Only the difference is taken in, so that a change by hand is still found by the next read."""
        attributes, secret = dict(recorded.object.attributes), set(recorded.secret)
        for name in self.attributes:
            found = self.after.object.attributes.get(name)
            merged = _merged(attributes.get(name), self.before.get(name), found)
            if merged is _TANGLED:
                continue
            attributes[name] = merged
            below = {path for path in (*secret, *self.after.secret) if path[:1] == (name,)}
            secret |= below if same(merged, found) or not below else {(name,)}  # its elements have moved
        return replace(
            recorded, object=replace(recorded.object, attributes=attributes), secret=frozenset(secret)
        )


def _merged(recorded: Any, before: Any, after: Any) -> Any:
    """`recorded`, changed as `before` became `after`. Tangled, if someone else changed that very part."""
    if same(before, after):
        return recorded
    if same(recorded, before) or not (recorded or before):
        return after
    sides = [each for each in (recorded, before, after) if each is not None]
    if all(isinstance(each, dict) for each in sides):
        recorded, before, after = recorded or {}, before or {}, after or {}
        parts = {key: _merged(recorded.get(key), before.get(key), after.get(key)) for key in recorded | after}
        kept = {key: part for key, part in parts.items() if part is not None or key in after}
        return _TANGLED if any(part is _TANGLED for part in parts.values()) else kept
    if all(isinstance(each, list) for each in sides):
        recorded, before, after = recorded or [], before or [], after or []
        gone = _without(before, after)
        if not _without(gone, recorded):
            return [*_without(recorded, gone), *_without(_without(after, before), _without(recorded, before))]
    return _TANGLED


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    left = list(items)
    for other in others:
        index = next((index for index, item in enumerate(left) if same(item, other)), None)
        if index is not None:
            del left[index]
    return left
