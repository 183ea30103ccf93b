"""Telling whether two descriptions are of one real object.

An id alone does not say: every `random_password` has the id "none", two files with one content share theirs,
and a name is an id in each account that uses it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Generic, Literal, TypeAlias, TypeVar

from ..providers.remote_object import RemoteObject
from ..values.value import Value, ValuePath, same, untyped, value_at
from .record import Binding, Record, ResourceObject

# `same`: what names them is equal. `alike`: nothing tells them apart, which may be chance.
Likeness: TypeAlias = Literal["same", "alike"]
Owner = TypeVar("Owner")

_WORLDWIDE: tuple[ValuePath, ...] = (("arn",), ("self_link",), ("metadata", 0, "uid"))
_PLACING = ("filename", "region", "project")
_NO_ID = (None, "", "none", "-")
_DRAWING = ("/hashicorp/random", "/hashicorp/time")
_FILES = "/hashicorp/local"
_DRAWN_ONCE_LENGTH = 12  # a shorter value that was drawn may well be drawn again


def likeness(source: str, one: RemoteObject, other: RemoteObject) -> Likeness | None:
    """For two objects of one type, which one configuration of the provider `source` reaches."""
    if (worldwide := _by_worldwide_name(one, other)) is not None:
        return "same" if worldwide else None
    if any(_agree(one, other, (name,)) is False for name in _PLACING):
        return None
    name = _name_of(one)
    may_be_chance = source.endswith(_DRAWING) and len(str(name)) < _DRAWN_ONCE_LENGTH
    if name is not None and not may_be_chance:
        return "same" if same(name, _name_of(other)) else None
    return "alike" if same(one.attributes, other.attributes) else None


def are_surely_one(one: ResourceObject, other: ResourceObject) -> bool:
    if one.binding.instance.source != other.binding.instance.source:
        return False
    if one.binding.instance.source.endswith(_FILES):  # whose ids are digests of their contents
        return bool(_agree(one.object, other.object, ("filename",)))
    return one.binding.type == other.binding.type and bool(_by_worldwide_name(one.object, other.object))


def may_be_one(one: ResourceObject, other: ResourceObject) -> bool:
    """Whether they have one name, and stand for something outside their records."""
    source = one.binding.instance.source
    is_real = one.binding.type == other.binding.type and not source.endswith(_DRAWING)
    return is_real and likeness(source, one.object, other.object) == "same"


def place_names(obj: ResourceObject) -> list[str]:
    """Two objects that are one share one of these."""
    if obj.binding.instance.source.endswith(_FILES):
        return [str(obj.object.attributes.get("filename"))]
    return sorted(_names(obj.object) - {"None"})


class ObjectIndex(Generic[Owner]):
    """Finds an object's other descriptions without comparing it with each."""

    def __init__(self) -> None:
        self._by_name: dict[tuple[str, ...], list[tuple[RemoteObject, Owner]]] = defaultdict(list)

    def add(self, source: str, type_name: str, found: RemoteObject, owner: Owner) -> None:
        for name in _names(found):
            self._by_name[source, type_name, name].append((found, owner))

    def find(self, source: str, type_name: str, found: RemoteObject) -> Iterator[tuple[Owner, Likeness]]:
        """An owner comes once for each name that it shares."""
        for name in _names(found):
            for other, owner in self._by_name.get((source, type_name, name), ()):
                if how := likeness(source, found, other):
                    yield owner, how


class ObjectOwners:
    """Which records hold an object already."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._index = ObjectIndex[tuple[str, ResourceObject]]()
        for record in records:
            for obj in record.objects if record.metadata.mode == "managed" else ():
                self.add(record.address, obj)

    def add(self, address: str, obj: ResourceObject) -> None:
        self._index.add(obj.binding.instance.source, obj.binding.type, obj.object, (address, obj))

    def of(self, obj: ResourceObject) -> dict[str, Likeness]:
        binding = obj.binding
        return {
            address: how
            for (address, other), how in self._index.find(binding.instance.source, binding.type, obj.object)
            if _reach_one_place(binding, other.binding) or _by_worldwide_name(obj.object, other.object)
        }


class SharedObjects:
    """Asks for more than `same` says, since some ids are unique only within a parent.

    It looks across types too, since a provider may offer one kind of object under two names.
    """

    def __init__(self, objects: Iterable[tuple[str, ResourceObject]]) -> None:
        self._index = ObjectIndex[tuple[str, ResourceObject]]()
        for address, obj in objects:
            self._index.add(obj.binding.instance.source, "", obj.object, (address, obj))

    def holders_of(self, obj: ResourceObject) -> list[str]:
        found = self._index.find(obj.binding.instance.source, "", obj.object)
        return sorted({at for (at, other), how in found if how == "same" and _is_certainly(obj, other)})


def _is_certainly(one: ResourceObject, other: ResourceObject) -> bool:
    if one.binding.instance.source.endswith(_DRAWING):  # which stand for nothing outside their records
        return False
    if one.binding.type == other.binding.type and _by_worldwide_name(one.object, other.object):
        return True
    return _reach_one_place(one.binding, other.binding) and same(
        one.object.attributes, other.object.attributes
    )


def _reach_one_place(one: Binding, other: Binding) -> bool:
    if one.instance.address == other.instance.address:
        return True
    return not (one.withheld or other.withheld) and same(one.config, other.config)


def _by_worldwide_name(one: RemoteObject, other: RemoteObject) -> bool | None:
    verdicts = (_agree(one, other, path) for path in _WORLDWIDE)
    return next((verdict for verdict in verdicts if verdict is not None), None)


def _agree(one: RemoteObject, other: RemoteObject, path: ValuePath) -> bool | None:
    """None unless both have a value there."""
    left, right = value_at(one.attributes, path), value_at(other.attributes, path)
    return same(left, right) if left and right else None


def _name_of(found: RemoteObject) -> Value:
    choices = (found.attributes.get("id"), found.identity, found.attributes.get("result"))
    return next((untyped(name) for name in choices if name not in _NO_ID), None)


def _names(found: RemoteObject) -> set[str]:
    name = _name_of(found)
    worldwide = filter(None, (value_at(found.attributes, path) for path in _WORLDWIDE))
    return {str(sorted(name.items()) if isinstance(name, dict) else name), *map(str, worldwide)}
