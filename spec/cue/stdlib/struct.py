"""The package `struct`."""

from ..calls import Incomplete, Invalid, Lazy

__all__ = ["MaxFields", "MinFields"]


def MinFields(fields: dict[str, Lazy], count: int) -> bool:
    if len(fields) < count:
        raise Incomplete(f"len(fields) < MinFields({count}) ({len(fields)} < {count})")
    return True


def MaxFields(fields: dict[str, Lazy], count: int) -> bool:
    if len(fields) > count:
        raise Invalid(f"len(fields) > MaxFields({count}) ({len(fields)} > {count})")
    return True
