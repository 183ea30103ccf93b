"""What differs between two objects, with the secrets of both hidden."""

from typing import Any

from ..diff import AttributeChange, attribute_changes
from ..values.schema import Block
from ..values.value import NO_PATHS, Marked, ValuePath
from .record import ResourceObject


def changes_between(
    before: ResourceObject | None,
    after: ResourceObject | None,
    *,
    reveal: bool,
    block: Block | None = None,
    forcing: tuple[ValuePath, ...] = (),
) -> tuple[AttributeChange, ...]:
    marked = before and before.marked, after and after.marked
    return differences(*marked, reveal=reveal, block=block, forcing=forcing)


def differences(
    before: Marked | None,
    after: Marked | None,
    *,
    reveal: bool,
    block: Block | None = None,
    forcing: tuple[ValuePath, ...] = (),
) -> tuple[AttributeChange, ...]:
    secret = (before.secret if before else NO_PATHS) | (after.secret if after else NO_PATHS)
    sides: tuple[Any, Any] = before and before.value, after and after.value
    found = attribute_changes(*sides, block=block, secret=secret, forcing=forcing, reveal=reveal)
    # Null against empty is noise beside other changes, but where it is all there is, it is the answer.
    return found or attribute_changes(*sides, block=block, secret=secret, reveal=reveal, exact=True)
