"""`.terraform/modules/modules.json`: what `tofu init` installed in the directory that deed shares with it."""

import json
import posixpath
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ....domain.config.terraform_inputs import MODULES_DIRECTORY, package_directory
from ....domain.errors import InvalidSpec
from ....domain.providers.sources import DEFAULT_HOST, PUBLIC_HOSTS
from ..cache import write_whole
from .sources import Package, RegistrySource, parse_source

_FILE = f"{MODULES_DIRECTORY}/modules.json"


class InstalledByTofu(NamedTuple):
    version: str | None
    directory: str  # of the module, within the package


def installed_by_tofu(root: Path, key: str, source: str) -> InstalledByTofu | None:
    for entry in _entries(root):
        with suppress(InvalidSpec):
            is_it = entry["Key"] == key and _identity(entry["Source"]) == _identity(source)
            directory = posixpath.relpath(entry["Dir"], package_directory(key))
            if is_it and (root / entry["Dir"]).is_dir() and not directory.startswith(".."):
                return InstalledByTofu(entry.get("Version") or None, directory)
    return None


def disown(root: Path, key: str) -> None:
    """tofu then asks for `tofu init`, and does not take other files for the version that it put there."""
    entries = _entries(root)
    if (kept := [each for each in entries if not f"{each['Key']}.".startswith(f"{key}.")]) != entries:
        write_whole(root / _FILE, json.dumps({"Modules": kept}).encode())


def _entries(root: Path) -> list[dict[str, Any]]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        entries = json.loads((root / _FILE).read_bytes())["Modules"]
        if all(isinstance(value, str) for each in entries for value in each.values()):
            return [each for each in entries if each.keys() >= {"Key", "Source", "Dir"} and each["Dir"]]
    return []


def _identity(source: str) -> tuple[Package, str]:
    package, directory = parse_source(source)
    is_public = isinstance(package, RegistrySource) and package.host in PUBLIC_HOSTS
    return replace(package, host=DEFAULT_HOST) if is_public else package, directory
