"""deed makes real infrastructure match a CUE specification, and keeps every step in a log."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .domain.diff import AttributeChange, Diff, ResourceDiff
    from .domain.errors import (
        BrokenLog,
        DeedError,
        Interrupted,
        InvalidCommand,
        InvalidSpec,
        KeyUnavailable,
        Locked,
        NotFound,
        ProviderError,
        Refused,
        StalePlan,
        StoreError,
    )
    from .domain.progress import Progress
    from .domain.values.value import UNKNOWN, Typed
    from .handlers.documents import to_document
    from .handlers.estate import Estate
    from .handlers.operations.apply_result import ApplyFailed, ApplyResult
    from .handlers.operations.approve import Declined
    from .handlers.operations.plan_result import PlanNotKnown, PlanResult, PlanRow

__all__ = [
    "UNKNOWN",
    "ApplyFailed",
    "ApplyResult",
    "AttributeChange",
    "BrokenLog",
    "Declined",
    "DeedError",
    "Diff",
    "Estate",
    "Interrupted",
    "InvalidCommand",
    "InvalidSpec",
    "KeyUnavailable",
    "Locked",
    "NotFound",
    "PlanNotKnown",
    "PlanResult",
    "PlanRow",
    "Progress",
    "ProviderError",
    "Refused",
    "ResourceDiff",
    "StalePlan",
    "StoreError",
    "Typed",
    "to_document",
]

# Cheapest first: a name is looked for in each in turn, so importing `deed` loads nothing that is not used.
_HOMES = (
    "domain.errors",
    "domain.progress",
    "domain.values.value",
    "handlers.estate",
    "handlers.documents",
    "domain.diff",
    "handlers.operations.plan_result",
    "handlers.operations.apply_result",
    "handlers.operations.approve",
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module(".domain.release", __name__).VERSION
    for home in _HOMES if name in __all__ else ():
        module = import_module(f".{home}", __name__)
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
