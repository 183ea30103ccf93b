"""Whether two values are equal: yes, no, or None where that hangs on an unknown. Marks play no part."""

from .numbers import exact, same_number
from .refinements import has_known_length, length_range
from .sets import identity
from .types import COLLECTIONS, KEYED, conforms
from .value import Value


def equal(left: Value, right: Value) -> bool | None:
    if not (left.known and right.known):
        if not (left.known or right.known):
            return None
        return None if (_may_become(right, left) if left.known else _may_become(left, right)) else False
    if left.data is None or right.data is None:
        return left.data is right.data
    if not (left.depth or right.depth):
        if left.kind != right.kind:
            return False
        return same_number(left.data, right.data) if left.kind == "number" else left.data == right.data
    if not (_has_known_type(left) and _has_known_type(right)):
        return None if conforms(left.type, right.type) or conforms(right.type, left.type) else False
    if left.type is not right.type:
        return False
    if left.kind == "set":
        if not all(each.known for each in (*left.data, *right.data)):
            return None
        return left.wholly_known and right.wholly_known and _members(left) == _members(right)
    if len(left.data) != len(right.data):
        return False
    for key in sorted(left.data) if left.kind in KEYED else range(len(left.data)):
        if left.kind == "map" and key not in right.data:
            return False
        if not (answer := equal(left.data[key], right.data[key])):
            return answer
    return True


def _members(value: Value) -> set[object]:
    return set(map(identity, value.data))


def _may_become(pending: Value, value: Value) -> bool:
    facts = pending.data
    if value.data is None:
        return not facts.not_null
    if not conforms(value.type, pending.type):
        return False
    if pending.kind == "string":
        return value.data.startswith(facts.prefix)
    if pending.kind == "number":
        return facts.low <= exact(value.data) <= facts.high
    if pending.kind in COLLECTIONS:
        low, high = length_range(pending)
        return low <= len(value.data) and (len(value.data) if has_known_length(value) else 1) <= high
    return True


def _has_known_type(value: Value) -> bool:
    if not value.known:
        return not value.type.has_dynamic
    return value.wholly_known or all(map(_has_known_type, value.parts()))
