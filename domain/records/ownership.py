"""Attributes that only show what other resources manage, as a security group shows its separate rules.

Declared in both places, such a thing is revoked by one and made again by the other, for ever.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ..address import Address
from ..values.schema import Block
from ..values.value import Value, leaves, untyped
from .drafts import is_required, is_zero
from .record import ResourceObject
from .references import words_of

_NAMING = ("id", "arn", "name", "url")


def owned_by_others(objects: Mapping[Address, tuple[Block, ResourceObject]]) -> dict[Address, frozenset[str]]:
    """For each object that has any, the names of those attributes."""
    named: dict[str, list[Address]] = defaultdict(list)
    for address, (_, obj) in objects.items():
        for text in {text for name in _NAMING if isinstance(text := obj.object.attributes.get(name), str)}:
            named[text].append(address)
    owned: dict[Address, set[str]] = defaultdict(set)
    for _, child in objects.values():
        mentioned = _values_in({at: each for at, each in child.object.attributes.items() if at != "id"})
        for address in {at for text in mentioned if isinstance(text, str) for at in named.get(text, ())}:
            owned[address].update(_managed_by(child, mentioned, *objects[address]))
    return {address: frozenset(names) for address, names in owned.items() if names}


def _managed_by(
    child: ResourceObject, mentioned: set[Value], block: Block, parent: ResourceObject
) -> Iterator[str]:
    own_words, words = _type_words(parent), _type_words(child)
    if child.binding.type == parent.binding.type or own_words.isdisjoint(words):
        return
    for name in parent.object.attributes:
        value = untyped(parent.object.attributes[name])
        if is_zero(value) or not _may_be_left_to_the_provider(block, name):
            continue
        if isinstance(value, list):
            is_named = words_of(name) <= words - own_words or name in mentioned
            if any(_is_part_of(_values_in(element), mentioned, is_named=is_named) for element in value):
                yield name
        elif words_of(name) == words - own_words and name in child.object.attributes:
            yield name  # as a queue's `policy` is its queue_policy's


def _is_part_of(element: set[Value], mentioned: set[Value], *, is_named: bool) -> bool:
    """A cloud may merge several children into one element, or spell one of their values another way."""
    shared = element & mentioned
    return bool(shared) and (shared == element or (is_named and len(shared) > 1))


def _may_be_left_to_the_provider(block: Block, name: str) -> bool:
    """The schema does not say of a block whether it is computed."""
    if name in block.blocks:
        return not is_required(block, name)
    attribute = block.attributes.get(name)
    return attribute is not None and attribute.optional and attribute.computed


def _values_in(value: Value) -> set[Any]:
    found: Iterator[tuple[Any, Any]] = leaves(value)
    return {leaf for _, leaf in found if not (is_zero(leaf) or isinstance(leaf, bool))}


def _type_words(obj: ResourceObject) -> frozenset[str]:
    return words_of(obj.binding.type.partition("_")[2])
