"""The answer to a CUE expression."""

from dataclasses import dataclass

from ...domain.values.value import Value


@dataclass(frozen=True, slots=True)
class Evaluated:
    text: str  # as CUE
    value: Value

    @property
    def raw(self) -> Value:
        return self.value
