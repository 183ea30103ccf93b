"""What can go wrong, and where in a command."""

from dataclasses import dataclass
from random import Random
from typing import Literal

Site = Literal["commit", "change", "read", "prompt"]  # `read` is any provider call that changes nothing

_AT_ANY_SITE = {"death": 3, "pause": 4, "fallback": 3, "cancel": 1}
_WEIGHTS: dict[Site, dict[str, int]] = {
    "commit": _AT_ANY_SITE | {"pause": 1, "full disk": 3, "lost connection": 4},
    "change": _AT_ANY_SITE | {"pause": 8, "cancel": 4, "error": 4, "no answer": 3},
    "read": _AT_ANY_SITE | {"error": 2, "no answer": 1},
    "prompt": _AT_ANY_SITE | {"decline": 4},
}
_VARIANTS = {
    "cancel": ("once", "twice", "twice, and the provider returns the object", "three times"),
    "fallback": (
        "in place",
        "in place, with the keyring",
        "replaced",
        "replaced, with the keyring",
        "removed",
    ),
    "full disk": ("for a moment", "for good", "for good, the project's disk too"),
    "lost connection": ("for a moment", "for good"),
}


@dataclass(frozen=True)
class Fault:
    kind: str
    site: Site
    number: int  # it strikes the command's nth commit, change, read or prompt
    takes_effect: bool  # the commit or call goes through first
    variant: str = ""
    depth: int = 1  # how many commits a fallback loses

    def __str__(self) -> str:
        detail = [self.variant] * bool(self.variant) + [f"{self.depth} back"] * (self.kind == "fallback")
        when = f"{'after' if self.takes_effect else 'before'} {self.site} {self.number}"
        return f"{self.kind} ({', '.join(detail)}) {when}" if detail else f"{self.kind} {when}"


def draw_fault(random: Random, sites: tuple[Site, ...]) -> Fault:
    site = random.choice(sites)
    kind = random.choices(list(_WEIGHTS[site]), list(_WEIGHTS[site].values()))[0]
    number = random.choice(
        {"commit": (1, 2, 2, 3, 3, 4, 5, 7), "prompt": (1, 2, 2)}.get(site, (1, 1, 1, 2, 3))
    )
    variant = random.choice(_VARIANTS.get(kind, ("",)))
    return Fault(kind, site, number, random.random() < 0.6, variant, random.choice((1, 1, 2, 3, 4, 6, 10)))
