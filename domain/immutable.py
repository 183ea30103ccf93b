"""`dataclass(frozen=True, slots=True)` for inner values, and cheaper to define and to make.

The standard one compiles six methods for each class, which is a quarter of a small plan's time. This one
compiles only `__init__`, and leaves it to the type checker to refuse an assignment.
What the library returns to its callers uses the standard one.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def immutable(cls: type[T]) -> type[T]:
    made: Any = dataclass(slots=True, repr=False, eq=False)(cls)
    compared = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))

    def equals(self: object, other: object) -> bool:
        return compared(self) == compared(other) if type(other) is type(self) else NotImplemented

    shared = {"__eq__": equals, "__hash__": lambda self: hash(compared(self)), "__repr__": _repr}
    for name, method in shared.items():
        if name not in vars(made):
            setattr(made, name, method)
    return made


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
