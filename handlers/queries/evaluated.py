"""The answer to a CUE expression."""

from dataclasses import dataclass

from ...domain.secrets.redaction import Redacted


@dataclass(frozen=True, slots=True)
class Evaluated:
    text: str  # as CUE
    value: Redacted

    @property
    def raw(self) -> Redacted:
        return self.value
