"""Which sources are Python providers: the built-in one, an entry point, or a `$path` that ends in .py."""

from pathlib import Path

from ...domain.address import quote
from ...domain.config.nodes import Requirement
from ...domain.errors import ProviderError
from ...domain.providers.sources import short_source
from ...domain.providers.versions import parse_constraint
from ..install import Installed

ENTRY_POINTS = "deed.providers"
PYTHON = "python"  # the origin of each of them

_REST_VERSION = "1.0.0"


def find_python_provider(requirement: Requirement, root: Path, *, is_pinned: bool) -> Installed | None:
    source, written = requirement.source, requirement.path
    name = short_source(source)
    if written is not None:
        if not written.endswith(".py"):
            return None
        if not (root / written).is_file():
            raise ProviderError(
                f"provider {name}: $path {quote(written)} does not exist",
                where=[requirement.position],
                hint="Give the provider's file, relative to the project's root.",
            )
        return Installed(source, "dev", root / written, PYTHON, None)
    if name == "deed/rest":
        return _importable(requirement, _REST_VERSION, f"{__package__}.rest:Rest")
    # Reading every distribution's metadata is slow, and only a plugin is ever pinned.
    if is_pinned or name.startswith("hashicorp/"):
        return None

    from importlib.metadata import entry_points

    for entry in entry_points(group=ENTRY_POINTS, name=name):
        return _importable(requirement, entry.dist.version if entry.dist else "dev", entry.value)
    return None


def _importable(requirement: Requirement, version: str, reference: str) -> Installed:
    # A record's version has no position, and asks for nothing: the installed one is all there is.
    constraint = parse_constraint(requirement.constraint, requirement.position)
    if requirement.position and constraint.terms and not constraint.allows(version):
        raise ProviderError(
            f"provider {requirement.source} is installed at v{version},"
            f" which does not meet {quote(requirement.constraint or '')}",
            where=[requirement.position],
            hint="Install another version of its Python package, or change $version.",
        )
    return Installed(requirement.source, version, Path(), PYTHON, None, reference=reference)
