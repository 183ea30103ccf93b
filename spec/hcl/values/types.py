"""Types. There is one object for each, so `is` compares them and results about them can be cached."""

import threading
from collections.abc import Hashable, Iterable, Mapping
from typing import Final
from weakref import WeakValueDictionary

PRIMITIVES: Final = frozenset({"string", "number", "bool"})
COLLECTIONS: Final = frozenset({"list", "set", "map"})
SEQUENCES: Final = frozenset({"list", "set", "tuple"})
INDEXED: Final = frozenset({"list", "tuple"})
KEYED: Final = frozenset({"map", "object"})
ITERABLE: Final = SEQUENCES | KEYED


class Type:
    __slots__ = (
        "__weakref__",
        "attributes",
        "element",
        "elements",
        "has_dynamic",
        "kind",
        "optional",
        "plain",
    )

    element: "Type"  # of a list, set or map

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.attributes: dict[str, Type] = {}  # of an object, in the order of their names
        self.elements: tuple[Type, ...] = ()  # of a tuple
        self.optional: frozenset[str] = frozenset()  # attributes that a conversion to it fills with null
        self.has_dynamic = kind == "dynamic"
        self.plain = self  # with nothing optional at any depth, as a value's type always is

    @property
    def members(self) -> list["Type"]:
        return [*self.attributes.values(), *self.elements]

    def __repr__(self) -> str:
        return f"{self.kind} of {self.element}" if self.kind in COLLECTIONS else self.kind


STRING: Final = Type("string")
NUMBER: Final = Type("number")
BOOL: Final = Type("bool")
DYNAMIC: Final = Type("dynamic")  # not known yet, or, of a constraint, any

_made: WeakValueDictionary[Hashable, Type] = WeakValueDictionary()
_making = threading.Lock()


def _the_one(key: Hashable, made: Type) -> Type:
    with _making:
        return _made.setdefault(key, made)


def collection_type(kind: str, element: Type) -> Type:
    if (found := _made.get((kind, element))) is not None:
        return found
    made = Type(kind)
    made.element, made.has_dynamic = element, element.has_dynamic
    if element.plain is not element:
        made.plain = collection_type(kind, element.plain)
    return _the_one((kind, element), made)


def list_type(element: Type) -> Type:
    return collection_type("list", element)


def set_type(element: Type) -> Type:
    return collection_type("set", element)


def map_type(element: Type) -> Type:
    return collection_type("map", element)


def tuple_type(members: Iterable[Type]) -> Type:
    elements = tuple(members)
    if (found := _made.get(elements)) is not None:
        return found
    made = Type("tuple")
    made.elements, made.has_dynamic = elements, any(each.has_dynamic for each in elements)
    if any(each.plain is not each for each in elements):
        made.plain = tuple_type([each.plain for each in elements])
    return _the_one(elements, made)


def object_type(attributes: Mapping[str, Type], optional: frozenset[str] = frozenset()) -> Type:
    key = frozenset(attributes.items()), optional
    if (found := _made.get(key)) is not None:
        return found
    made = Type("object")
    made.attributes, made.optional = {name: attributes[name] for name in sorted(attributes)}, optional
    made.has_dynamic = any(each.has_dynamic for each in attributes.values())
    if optional or any(each.plain is not each for each in attributes.values()):
        made.plain = object_type({name: each.plain for name, each in attributes.items()})
    return _the_one(key, made)


def conforms(given: Type, wanted: Type) -> bool:
    """Whether they are the same wherever `wanted` is not dynamic."""
    if wanted is DYNAMIC or given is wanted:
        return True
    if given.kind != wanted.kind or not wanted.has_dynamic:
        return False
    if given.kind in COLLECTIONS:
        return conforms(given.element, wanted.element)
    is_alike = given.attributes.keys() == wanted.attributes.keys() and len(given.elements) == len(
        wanted.elements
    )
    return is_alike and all(map(conforms, given.members, wanted.members))


def described(type: Type) -> str:
    """For a sentence: "a list of string"."""
    if type is DYNAMIC:
        return "a value of any type"
    return f"{'an' if type.kind == 'object' else 'a'} {type}".removesuffix(" of dynamic")
