"""From the value of `count`, `for_each` or `enabled` to the keys of the instances."""

from collections.abc import Sequence

from .. import limits
from ..config.blocks import Key, Repetition
from ..errors import error_at
from ..values.conversion import convert
from ..values.numbers import whole
from ..values.types import BOOL, DYNAMIC, KEYED, NUMBER, STRING, described
from ..values.value import Misfit, Value, is_ephemeral


def keys_of(repetition: Repetition, value: Value) -> Sequence[Key] | None:
    """None where they are not known yet."""
    try:
        if value.is_null:
            raise Misfit("it is null")
        # A sensitive count gives away only a number, which OpenTofu allows.
        if is_ephemeral(value.marks) or (value.marks and repetition.kind != "count"):
            raise Misfit(
                "it is sensitive or ephemeral, and the instances' addresses would show it",
                "If it is no secret, pass it through nonsensitive().",
            )
        if repetition.kind == "for_each":
            return _for_each_keys(value)
        value = convert(value, BOOL if repetition.kind == "enabled" else NUMBER)
        if not value.known:
            return None
        if repetition.kind == "enabled":
            return [None] * value.data
        if (count := whole(value.data)) is None or count < 0:
            raise Misfit("it must be a whole number, and not negative")
    except Misfit as misfit:
        raise error_at(
            repetition.expression.pos, f"invalid {repetition.kind}: {misfit.what}", misfit.hint
        ) from None
    return range(min(count, limits.INSTANCES + 1))


def _for_each_keys(value: Value) -> list[str] | None:
    if value.kind in KEYED or value.kind == "dynamic":
        return sorted(value.data) if value.known else None
    if value.kind != "set" or value.type.element not in (STRING, DYNAMIC):
        hint = "Convert it with toset()." if value.kind in ("list", "tuple") else None
        raise Misfit(f"a map or a set of strings is required, not {described(value.type)}", hint)
    if not value.wholly_known:
        return None
    if any(each.is_null for each in value.data):
        raise Misfit("the set holds a null")
    return [each.data for each in value.data]
