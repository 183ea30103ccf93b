"""The one policy on what may leave deed.

Every value in a command's result is of the type `Redacted`, and only this module makes one. So a command that
forgets to hide a secret does not pass the type checker.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Final, cast

from ..values.shapes import Shape, attribute_at, block_of, member
from ..values.value import Paths, Typed, Value, ValuePath, replace_at, untyped
from .names import looks_secret


class Hidden(str):
    """It reads as text, and `is` tells it from a value that happens to say the same."""

    __slots__ = ()

    def __reduce__(self) -> str:
        return "HIDDEN"  # a copy is the same object


HIDDEN: Final = Hidden("(sensitive value)")

if TYPE_CHECKING:
    # It can be used as any value can, but no other value can be used as it.
    class Redacted(Any): ...
else:

    class Redacted:
        """Plain data, with `HIDDEN` for each secret that the caller did not ask to see."""


def redact(value: Value, secret: Paths, *, reveal: bool = False) -> Redacted:
    return cast(Redacted, untyped(value if reveal else replace_at(value, secret, HIDDEN)))


def up_to_secret(path: ValuePath, secret: Paths) -> ValuePath:
    """The keys within a secret are secret too."""
    return next((path[:length] for length in range(1, len(path)) if path[:length] in secret), path)


def suspect_paths(shape: Shape | None, value: Value, path: ValuePath = ()) -> Iterator[tuple[ValuePath, str]]:
    """What the viewer withholds besides, for its place alone, and why: a page is shared more freely."""
    if isinstance(value, Typed):
        yield from suspect_paths(shape, value.value, path)
    elif isinstance(value, dict | list):
        block = block_of(shape) if shape else None
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if item is None:
                continue
            attribute = attribute_at(shape, step) if shape else None
            if shape is None or (block and not attribute and step not in block.blocks):
                yield (*path, step), "schema"
            elif attribute and (attribute.write_only or attribute.sensitive):
                yield (*path, step), "write-only" if attribute.write_only else "sensitive"
            elif isinstance(step, str) and looks_secret(step):
                yield (*path, step), "name"
            elif isinstance(item, dict | list | Typed):
                yield from suspect_paths(member(shape, step), item, (*path, step))
