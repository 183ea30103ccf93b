"""Credentials for the wrong account make everything look deleted."""

from collections import Counter
from dataclasses import dataclass

from .plan import Plan

_FEWEST = 3  # one or two may well have been deleted by hand


@dataclass(frozen=True, slots=True)
class Vanishing:
    provider: str
    gone: int
    read: int

    def __str__(self) -> str:
        return (
            f"{self.gone} of the {self.read} records read through provider {self.provider} are gone at once:"
            " its credentials may be for another account"
        )


def vanishings(plan: Plan) -> tuple[Vanishing, ...]:
    read, gone = Counter[str](), Counter[str]()
    for change in plan.changes:
        if change.reading and change.reading.was_read and (record := plan.records.get(change.address)):
            read[record.metadata.provider_key] += 1
            gone[record.metadata.provider_key] += change.reading.found is None
    return tuple(
        Vanishing(provider, count, read[provider])
        for provider, count in sorted(gone.items())
        if count >= _FEWEST and 2 * count > read[provider]
    )
