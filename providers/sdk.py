"""For writing a provider in Python. See docs/python-providers.md."""

from ..domain.errors import ProviderError
from .python.api import Api, ApiError
from .python.base_classes import (
    Computed,
    Dependency,
    Difference,
    Immutable,
    Names,
    Needs,
    Provider,
    Resource,
    Sensitive,
    Verdict,
)

__all__ = [
    "Api",
    "ApiError",
    "Computed",
    "Dependency",
    "Difference",
    "Immutable",
    "Names",
    "Needs",
    "Provider",
    "ProviderError",
    "Resource",
    "Sensitive",
    "Verdict",
]
