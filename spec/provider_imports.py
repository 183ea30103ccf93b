"""How a provider's source, its import path and its package's name follow from each other."""

import re

from ..domain.providers.sources import full_source, public_host_in, short_source
from .cue.errors import error_at
from .cue.syntax import Import

SUPPLIED_PREFIX = "pravo.dev/"
_PREFIX = "pravo.dev/providers/"
_SOURCE = re.compile(r"(?:[a-z0-9][a-z0-9.-]*/)?[a-z0-9][a-z0-9_-]*/[a-z0-9][a-z0-9._-]*")
KEYWORDS = frozenset({"package", "import", "for", "in", "if", "let", "true", "false", "null"})


def parse_source(text: str) -> str | None:
    """`[HOST/]NAMESPACE/TYPE` as `HOST/NAMESPACE/TYPE`."""
    written = text.lower()
    return full_source(written) if _SOURCE.fullmatch(written) else None


def imported_source(wanted: Import) -> str | None:
    """The provider that an import names, if it names one."""
    path, _, qualifier = wanted.path.partition(":")
    if not path.startswith(_PREFIX):
        return None
    source = parse_source(path.removeprefix(_PREFIX))
    if source is None:
        hint = f'Write it as "{_PREFIX}[HOST/]NAMESPACE/TYPE", such as "{_PREFIX}hashicorp/random".'
        raise error_at(wanted.pos, "this import does not name a provider", hint)
    name = package_name(source)
    if qualifier not in ("", name) or not (wanted.alias or qualifier or name == path.rpartition("/")[2]):
        raise error_at(wanted.pos, f"this provider's package is called {name}", f'Import "{path}:{name}".')
    return source


def imported_registry(wanted: Import) -> str | None:
    return public_host_in(wanted.path.removeprefix(_PREFIX))


def package_name(source: str) -> str:
    name = re.sub("[-.]", "_", source.rpartition("/")[2])
    return "p" * name[0].isdigit() + name + "_" * (name in KEYWORDS)


def package_directory(source: str) -> str:
    return f"cue.mod/gen/{_PREFIX}{short_source(source)}"
