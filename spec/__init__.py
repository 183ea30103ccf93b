"""CUE text to declared nodes. Names are imported on first use, so a command pays only for what it runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .display import Shown, query
    from .files import has_files, read_files
    from .generated import builtin_package, describe_type, generated_package
    from .loader import Spec, load, state_path
    from .policies import policy_from_file
    from .provider_imports import package_directory
    from .required import requirements

__all__ = [
    "Shown",
    "Spec",
    "builtin_package",
    "describe_type",
    "generated_package",
    "has_files",
    "load",
    "package_directory",
    "policy_from_file",
    "query",
    "read_files",
    "requirements",
    "state_path",
]

_MODULES = {
    "Shown": "display",
    "Spec": "loader",
    "builtin_package": "generated",
    "describe_type": "generated",
    "generated_package": "generated",
    "has_files": "files",
    "load": "loader",
    "package_directory": "provider_imports",
    "policy_from_file": "policies",
    "query": "display",
    "read_files": "files",
    "requirements": "required",
    "state_path": "loader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
