"""Word of work under way, for whoever is waiting."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .address import Address


@dataclass(frozen=True, slots=True)
class Progress:
    """`started` and `finished` bracket work on one address; `counted` says how far the whole has come."""

    kind: Literal["started", "finished", "counted", "note"]
    text: str
    address: Address | None = None
    done: int = 0
    total: int = 0

    def __str__(self) -> str:
        if self.kind == "counted":
            return f"{self.text}: {self.done} of {self.total}"
        return f"{self.address}: {self.text}" if self.address else self.text


ProgressCallback: TypeAlias = Callable[[Progress], None]
