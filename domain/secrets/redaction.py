"""Values as they may be shown."""

from typing import Any

from ..values.value import Paths, Value, ValuePath, replace_at, untyped

HIDDEN = "(sensitive value)"


def masked(value: Value, secret: Paths, *, reveal: bool = False) -> Any:
    """The value as it may be shown."""
    return untyped(value if reveal else replace_at(value, secret, HIDDEN))


def up_to_secret(path: ValuePath, secret: Paths) -> ValuePath:
    """The keys within a secret are secret too."""
    return next((path[:length] for length in range(1, len(path)) if path[:length] in secret), path)
