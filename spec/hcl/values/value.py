"""A value, and the ways to make one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

from .. import limits
from .numbers import Exact, Int64, Number
from .text import normalized
from .types import (
    BOOL,
    COLLECTIONS,
    DYNAMIC,
    KEYED,
    NUMBER,
    STRING,
    Type,
    collection_type,
    object_type,
    tuple_type,
)

# SENSITIVE, or the address of what gave an ephemeral value.
Marks: TypeAlias = frozenset[str]

SENSITIVE: Final = "(sensitive)"
NO_MARKS: Final[Marks] = frozenset()
SENSITIVE_MARKS: Final[Marks] = frozenset({SENSITIVE})


class Misfit(Exception):
    """A value is not what its use needs. The message never holds a value, which may be secret."""

    def __init__(self, what: str, hint: str | None = None) -> None:
        super().__init__(what)
        self.what, self.hint = what, hint
        self.path: tuple[str | int, ...] = ()  # the part that is at fault


@dataclass(frozen=True, slots=True)
class Refinement:
    """What is known already of an unknown value."""

    not_null: bool = False
    prefix: str = ""  # of a string
    low: Exact = -math.inf  # of a number, or of a collection's length
    high: Exact = math.inf


UNREFINED: Final = Refinement()


class Value:
    """Never changed once made. `data` is None for a null and a `Refinement` for an unknown, and otherwise
    a `str`, `Number` or `bool`, a list of values, or a dict of them in no order.
    """

    __slots__ = ("_type", "data", "depth", "has_marks", "kind", "known", "marks", "size", "wholly_known")

    def __init__(self, kind: str, type: Type | None, data: Any, known: bool = True, size: int = 1) -> None:
        self.kind = kind
        self._type = type
        self.data = data
        self.known = self.wholly_known = known
        self.marks = NO_MARKS
        self.has_marks = False  # at any depth
        self.size = size
        self.depth = 0

    @property
    def type(self) -> Type:
        """Most tuples and objects are never asked for theirs."""
        if self._type is None:
            if self.kind == "tuple":
                self._type = tuple_type([each.type for each in self.data])
            else:
                self._type = object_type({name: each.type for name, each in self.data.items()})
        return self._type

    @property
    def is_null(self) -> bool:
        return self.data is None

    def marked(self, marks: Marks) -> "Value":
        return self if marks <= self.marks else self.with_only(self.marks | marks)

    def with_only(self, marks: Marks) -> "Value":
        """With these marks in place of its own. Those of its parts stay."""
        if marks == self.marks:
            return self
        copy = Value(self.kind, self._type, self.data, self.known, self.size)
        copy.wholly_known, copy.depth, copy.marks = self.wholly_known, self.depth, marks
        copy.has_marks = bool(marks) or any(each.has_marks for each in self.parts())
        return copy

    def unmarked(self) -> "Value":
        return self.with_only(NO_MARKS) if self.marks else self

    def parts(self) -> Iterable["Value"]:
        return () if not self.depth else self.data.values() if self.kind in KEYED else self.data

    def elements(self) -> list["Value"]:
        """Of a known collection, tuple or object, in order."""
        return [self.data[key] for key in sorted(self.data)] if self.kind in KEYED else self.data

    def keys(self) -> list["Value"]:
        """What a `for` gives beside each of `elements`."""
        if self.kind in KEYED:
            return [Value("string", STRING, key) for key in sorted(self.data)]
        return self.data if self.kind == "set" else [count(index) for index in range(len(self.data))]

    def with_parts(self, parts: list["Value"] | dict[str, "Value"]) -> "Value":
        """The same but for parts of the same types, which a set has in the same order."""
        return container(self.kind, self._type, parts).marked(self.marks)

    def __repr__(self) -> str:
        return f"<{self.type} {'marked' if self.has_marks else repr(self.data)}>"


TRUE: Final = Value("bool", BOOL, True)
FALSE: Final = Value("bool", BOOL, False)
NULL: Final = Value("dynamic", DYNAMIC, None)
DYNAMIC_UNKNOWN: Final = Value("dynamic", DYNAMIC, UNREFINED, known=False)


def string(text: str) -> Value:
    if len(text) < 16:
        return Value("string", STRING, text if text.isascii() else normalized(text))
    limits.check_length(len(text))
    return Value("string", STRING, normalized(text), True, len(text) >> 4)


def number(amount: Number) -> Value:
    return Value("number", NUMBER, amount)


def count(amount: int) -> Value:
    return Value("number", NUMBER, Int64(amount))


def boolean(flag: bool) -> Value:
    return TRUE if flag else FALSE


def null(type: Type) -> Value:
    return Value(type.kind, type, None)


def unknown(type: Type) -> Value:
    return DYNAMIC_UNKNOWN if type is DYNAMIC else Value(type.kind, type, UNREFINED, known=False)


def container(kind: str, type: Type | None, parts: list[Value] | dict[str, Value]) -> Value:
    made = Value(kind, type, parts)
    size, depth = 1, 0
    for part in parts.values() if isinstance(parts, dict) else parts:
        size += part.size
        if part.depth > depth:
            depth = part.depth
        if part.has_marks:
            made.has_marks = True
        if not part.wholly_known:
            made.wholly_known = False
    if size > limits.VALUE_SIZE:
        raise limits.LimitExceeded(limits.VALUE_SIZE, "parts in one value")
    if depth >= limits.VALUE_DEPTH:
        raise limits.LimitExceeded(limits.VALUE_DEPTH, "levels in one value")
    made.size, made.depth = size, depth + 1
    return made


def tuple_of(elements: list[Value]) -> Value:
    return container("tuple", None, elements)


def object_of(attributes: dict[str, Value]) -> Value:
    return container("object", None, attributes)


def element_type_of(elements: Iterable[Value], if_empty: Type) -> Type:
    """The one type that they have. Nulls and unknowns with no type of their own take the others'."""
    types = {each.type for each in elements}
    if len(types) > 1:
        types.discard(DYNAMIC)
    if len(types) > 1:
        raise Misfit("all elements must have the same type")
    return types.pop() if types else if_empty.plain


def typed_as(type: Type, element: Value) -> Value:
    if element.kind != "dynamic" or type is DYNAMIC:
        return element
    return (null(type) if element.known else unknown(type)).marked(element.marks)


def list_of(elements: list[Value], if_empty: Type = DYNAMIC) -> Value:
    type = element_type_of(elements, if_empty)
    return container("list", collection_type("list", type), [typed_as(type, each) for each in elements])


def map_of(elements: dict[str, Value], if_empty: Type = DYNAMIC) -> Value:
    type = element_type_of(elements.values(), if_empty)
    typed = {key: typed_as(type, each) for key, each in elements.items()}
    return container("map", collection_type("map", type), typed)


def empty(type: Type) -> Value:
    assert type.kind in COLLECTIONS
    return container(type.kind, type, {} if type.kind == "map" else [])


def strings(texts: Iterable[str]) -> Value:
    return container("list", collection_type("list", STRING), [string(text) for text in texts])


def all_marks(value: Value) -> Marks:
    if not value.has_marks:
        return NO_MARKS
    return value.marks.union(*[all_marks(each) for each in value.parts() if each.has_marks])


def without_marks(value: Value) -> Value:
    """At any depth."""
    if not value.has_marks:
        return value
    bare = value.unmarked()
    if not bare.has_marks:
        return bare
    if bare.kind in KEYED:
        return bare.with_parts({key: without_marks(each) for key, each in bare.data.items()})
    return bare.with_parts([without_marks(each) for each in bare.data])


def is_ephemeral(marks: Marks) -> bool:
    return not marks <= SENSITIVE_MARKS
