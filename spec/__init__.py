"""CUE or HCL to declared nodes. Names are imported on first use, so a command pays only for what it runs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .display import Shown, query
    from .files import has_files, read_files
    from .generated import builtin_package, describe_type, generated_package
    from .languages import Spec, changed_files, has_hcl_files, load, requirements
    from .loader import state_path
    from .policies import policy_from_file
    from .provider_imports import package_directory

__all__ = [
    "Shown",
    "Spec",
    "builtin_package",
    "changed_files",
    "describe_type",
    "generated_package",
    "has_files",
    "has_hcl_files",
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
    "Spec": "languages",
    "builtin_package": "generated",
    "describe_type": "generated",
    "generated_package": "generated",
    "has_files": "files",
    "has_hcl_files": "languages",
    "changed_files": "languages",
    "load": "languages",
    "package_directory": "provider_imports",
    "policy_from_file": "policies",
    "query": "display",
    "read_files": "files",
    "requirements": "languages",
    "state_path": "loader",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
