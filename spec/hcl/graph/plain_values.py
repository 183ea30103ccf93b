"""Between HCL's values and the plain ones that the engine and the providers exchange."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from ....domain.values.shapes import type_from_json
from ....domain.values.value import UNKNOWN, Marked, Typed, ValuePath
from ..values.numbers import is_infinite, number_text, parse_number, whole
from ..values.sets import set_of
from ..values.types import COLLECTIONS, DYNAMIC, KEYED, SEQUENCES, Type
from ..values.value import (
    SENSITIVE,
    SENSITIVE_MARKS,
    Marks,
    Misfit,
    Value,
    boolean,
    list_of,
    map_of,
    null,
    number,
    object_of,
    string,
    tuple_of,
    unknown,
)
from .schemas import type_of


def typed_value(plain: Any, type: Type, secret: Iterable[ValuePath] = ()) -> Value:
    """Where the plain value is not of the type, as an old record may not be, it keeps its own shape."""
    if secret and () in secret:
        return typed_value(plain, type).marked(SENSITIVE_MARKS)
    if plain is None:
        return null(type)
    if isinstance(plain, str):
        return string(plain)
    if isinstance(plain, dict | list):
        return _typed_parts(plain, type, secret)
    if isinstance(plain, bool):
        return boolean(plain)
    if isinstance(plain, Typed):
        return typed_value(plain.value, type_of(type_from_json(plain.type)), secret)
    if plain is UNKNOWN:
        return unknown(type).marked(SENSITIVE_MARKS) if secret else unknown(type)
    amount = parse_number(str(plain).replace("Infinity", "Inf"))
    assert amount is not None
    return number(amount)


def _typed_parts(plain: dict[str, Any] | list[Any], type: Type, secret: Iterable[ValuePath]) -> Value:
    below: dict[str | int, list[ValuePath]] = {}
    for path in secret:
        below.setdefault(path[0], []).append(path[1:])
    if isinstance(plain, dict):
        if type.kind == "object":
            return object_of(
                {
                    name: typed_value(plain.get(name), inner, below.get(name, ()))
                    for name, inner in type.attributes.items()
                }
            )
        inner = type.element if type.kind == "map" else DYNAMIC
        parts = {key: typed_value(each, inner, below.get(key, ())) for key, each in plain.items()}
        return map_of(parts, inner) if type.kind == "map" and _are_alike(parts.values()) else object_of(parts)
    is_collection = type.kind in ("list", "set")
    types = (
        type.elements
        if len(type.elements) == len(plain)
        else [type.element if is_collection else DYNAMIC] * len(plain)
    )
    elements = [typed_value(each, types[at], below.get(at, ())) for at, each in enumerate(plain)]
    if not (is_collection and _are_alike(elements)):
        return tuple_of(elements)
    return (set_of if type.kind == "set" else list_of)(elements, type.element)


def _are_alike(values: Iterable[Value]) -> bool:
    return len({each.type for each in values} - {DYNAMIC}) < 2


class MarkedPaths:
    """Makes plain values, and gathers where their marks were."""

    __slots__ = ("_ephemeral", "_secret")

    def __init__(self) -> None:
        self._secret: set[ValuePath] = set()
        self._ephemeral: dict[ValuePath, str] = {}

    def around(self, plain: Any) -> Marked:
        return Marked(plain, frozenset(self._secret), self._ephemeral)

    def note(self, marks: Marks, path: ValuePath) -> None:
        if SENSITIVE in marks:
            self._secret.add(path)
        if sources := marks - SENSITIVE_MARKS:
            self._ephemeral[path] = min(sources)

    def plain(self, value: Value, declared: Type, path: ValuePath) -> Any:
        """Where the schema allows any type, the value carries its own. Raises `Misfit`."""
        if declared is DYNAMIC and value.kind != "dynamic":
            return Typed(_type_json(value.type), self.plain(value, _SETTLED, path))
        if value.marks:
            self.note(value.marks, path)
        if not value.known:
            return UNKNOWN
        if value.data is None or value.kind in ("string", "bool"):
            return value.data
        if value.kind in KEYED:
            return {
                key: self.plain(value.data[key], _inner(declared, key), (*path, key))
                for key in sorted(value.data)
            }
        if value.kind in SEQUENCES:
            return [self.plain(each, _inner(declared, at), (*path, at)) for at, each in enumerate(value.data)]
        if is_infinite(value.data):
            raise Misfit("a number is infinite")
        amount = Decimal(number_text(value.data))
        return amount if whole(value.data) is None else int(amount)


_SETTLED = Type("settled")  # stands for any type with nothing dynamic in it


def _inner(declared: Type, step: str | int) -> Type:
    if not declared.has_dynamic:
        return _SETTLED
    if declared.kind in COLLECTIONS:
        return declared.element
    return declared.attributes[step] if isinstance(step, str) else declared.elements[step]


def _type_json(type: Type) -> Any:
    if type.kind in COLLECTIONS:
        return [type.kind, _type_json(type.element)]
    if type.kind == "object":
        return ["object", {name: _type_json(each) for name, each in type.attributes.items()}]
    return ["tuple", [_type_json(each) for each in type.elements]] if type.kind == "tuple" else type.kind
