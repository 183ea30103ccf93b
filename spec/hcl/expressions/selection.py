"""Taking an attribute or an element from a value."""

from collections.abc import Iterable

from ....domain.address import quote
from ..errors import Pos, near
from ..values.conversion import convert
from ..values.numbers import whole
from ..values.types import INDEXED, KEYED, NUMBER, SEQUENCES, STRING, described
from ..values.value import DYNAMIC_UNKNOWN, Misfit, Value, unknown
from .scope import Scope


def attribute(value: Value, name: str, pos: Pos, scope: Scope) -> Value:
    if value.data is None:
        return scope.fail(pos, f"this value is null, so it has no attribute {name}")
    if value.kind in KEYED:
        found = _member(value, name)
        return _absent(value, name, True, pos, scope) if found is None else found.marked(value.marks)
    if value.kind == "dynamic":
        return value
    hint = f"For that attribute of each element, write [*].{name}." if value.kind in SEQUENCES else None
    return scope.fail(pos, f"{described(value.type)} has no attributes, so none is named {name}", hint)


def index(value: Value, key: Value, pos: Pos, scope: Scope) -> Value:
    if value.data is None or key.data is None:
        return scope.fail(
            pos, "this value is null, so it has no elements" if value.is_null else "the index is null"
        )
    if value.kind == "dynamic" or key.kind == "dynamic":
        return DYNAMIC_UNKNOWN.marked(value.marks)
    if value.kind not in INDEXED and value.kind not in KEYED:
        hint = (
            "Convert it with tolist(), or take its only element with one()." if value.kind == "set" else None
        )
        return scope.fail(pos, f"{described(value.type)} cannot be indexed", hint)
    try:
        key = convert(key, STRING if value.kind in KEYED else NUMBER)
    except Misfit as misfit:
        return scope.misfit(pos, f"invalid index of {described(value.type)}", misfit)
    is_collection = value.kind in ("list", "map")
    if not key.known or not (value.known or value.kind == "tuple"):
        return unknown(value.type.element if is_collection else DYNAMIC_UNKNOWN.type).marked(value.marks)
    if value.kind in KEYED:
        if (found := _member(value, key.data)) is None:
            return _absent(value, key.data, not (key.marks or scope.secret_loops), pos, scope)
        return found.marked(value.marks | key.marks if is_collection else value.marks)
    at, length = whole(key.data), len(value.data if value.known else value.type.elements)
    if at is None or not 0 <= at < length:
        which = "this index" if at is None or key.marks or scope.secret_loops else f"the index {at}"
        size = "" if value.marks else f", whose length is {length}"
        return scope.fail(pos, f"{which} is not in the {value.kind}{size}")
    found = value.data[at] if value.known else unknown(value.type.elements[at])
    return found.marked(value.marks | key.marks)


def _member(value: Value, name: str) -> Value | None:
    if value.known:
        return value.data.get(name)
    type = value.type.element if value.kind == "map" else value.type.attributes.get(name)
    return type and unknown(type)


def _absent(value: Value, name: str, is_shown: bool, pos: Pos, scope: Scope) -> Value:
    noun = "key" if value.kind == "map" else "attribute"
    if not is_shown:
        return scope.fail(pos, f"this {value.kind} has no such {noun}")
    names: Iterable[str] = value.data if value.known else value.type.attributes
    others = () if value.marks or scope.secret_loops else names
    return scope.fail(pos, f"this {value.kind} has no {noun} {quote(name)}", lambda: near(name, others))
