"""What a conditional gives, once its three parts are evaluated."""

from ..values.conversion import convert
from ..values.refinements import is_never_null, length_range, number_range, some, within
from ..values.types import COLLECTIONS, DYNAMIC, NUMBER, Type
from ..values.unification import unify
from ..values.value import Value, element_type_of, null, unknown


def result_type(one: Value, other: Value) -> Type | None:
    """None where they have none in common."""
    for bare, typed in ((one, other), (other, one)):
        if bare.kind == "dynamic" and bare.data is None and not bare.marks:
            return typed.type
    return DYNAMIC if "dynamic" in (one.kind, other.kind) else unify((one.type, other.type))


def as_result(taken: Value, other: Value, type: Type) -> Value:
    """Raises `Misfit`. Beside a collection of any type, a structure's members must be alike already."""
    if (
        taken.depth
        and taken.kind not in COLLECTIONS
        and other.kind in COLLECTIONS
        and type.element is DYNAMIC
    ):
        element_type_of(taken.parts(), DYNAMIC)
    return convert(taken, type)


def either(one: Value, other: Value, type: Type) -> Value:
    """An unknown, with all that is true of both."""
    if one.data is None and other.data is None:
        return null(type)
    is_not_null = is_never_null(one) and is_never_null(other)
    if one.type is other.type and (type is NUMBER or type.kind in COLLECTIONS):
        lows, highs = zip(*map(number_range if type is NUMBER else length_range, (one, other)), strict=True)
        return within(type, min(lows), max(highs), is_not_null=is_not_null)
    return some(type) if is_not_null else unknown(type)
