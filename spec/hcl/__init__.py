"""Terraform's language to declared nodes. Names are imported on first use, so a CUE project pays nothing.

files = ProjectFiles.on_disk(root)
configuration = read(files, Inputs(...))     # then install requirements(configuration)
declaration = load(configuration, schema_of).declaration
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ...domain.config.terraform_inputs import MODULE_ENDINGS

if TYPE_CHECKING:
    from .config.lock_file import locked_versions
    from .config.modules import text_of_file
    from .config.tree import Configuration, ModuleLocation, ModuleRequest, ModuleResolver
    from .config.variables import Inputs, Var, VarFile
    from .errors import Unsupported
    from .files import FileRecord, ProjectFiles
    from .loading import Spec, load, read, requirements
    from .snapshots import (
        ModuleInstaller,
        backend_of,
        changed_paths,
        configuration_of,
        read_root,
        with_modules,
    )

__all__ = [
    "Configuration",
    "FileRecord",
    "Inputs",
    "ModuleInstaller",
    "ModuleLocation",
    "ModuleRequest",
    "ModuleResolver",
    "ProjectFiles",
    "Spec",
    "Unsupported",
    "Var",
    "VarFile",
    "backend_of",
    "changed_paths",
    "configuration_of",
    "is_module_file",
    "load",
    "locked_versions",
    "read",
    "read_root",
    "requirements",
    "text_of_file",
    "with_modules",
]

_MODULES = {
    **dict.fromkeys(("Configuration", "ModuleLocation", "ModuleRequest", "ModuleResolver"), "config.tree"),
    **dict.fromkeys(("Inputs", "Var", "VarFile"), "config.variables"),
    **dict.fromkeys(("FileRecord", "ProjectFiles"), "files"),
    **dict.fromkeys(("Spec", "load", "read", "requirements"), "loading"),
    **dict.fromkeys(
        ("ModuleInstaller", "backend_of", "changed_paths", "configuration_of", "read_root", "with_modules"),
        "snapshots",
    ),
    "locked_versions": "config.lock_file",
    "text_of_file": "config.modules",
    "Unsupported": "errors",
}


def is_module_file(name: str) -> bool:
    """By its name alone, so that a project's language can be told with nothing imported."""
    return name.endswith(MODULE_ENDINGS) and not name.startswith(".")


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
