"""A snapshot as a CUE program, with the packages that deed supplies."""

from collections.abc import Callable

from ..domain.config.nodes import Snapshot
from .builtin import BUILTIN_IMPORT, builtin_text
from .cue.errors import error_at
from .cue.packages import Program, split_import
from .cue.source import NOWHERE, Source
from .cue.syntax import Expr, Import
from .cue.tags import Tags
from .provider_imports import SUPPLIED_PREFIX, imported_source

HEADING = "evaluating .:\n"  # of an error that stops the load


def program_of(snapshot: Snapshot, provider_package: Callable[[str], Expr]) -> Program:
    packages: dict[str, Expr] = {}

    def supplied(wanted: Import) -> Expr | Source | None:
        if (source := imported_source(wanted)) is not None:
            return packages.get(source) or packages.setdefault(source, provider_package(source))
        if split_import(wanted.path) == (BUILTIN_IMPORT, "pravo"):
            return Source("pravo.cue", builtin_text(), generated=True)
        if wanted.path.startswith(SUPPLIED_PREFIX):
            hint = f'deed supplies "{BUILTIN_IMPORT}" and "{SUPPLIED_PREFIX}providers/NAMESPACE/TYPE".'
            raise error_at(wanted.pos, f'cannot find package "{wanted.path}"', hint)
        return None

    program = Program(snapshot.files, Tags(snapshot.tags, snapshot.system), supplied)
    program.import_package(Import(NOWHERE, BUILTIN_IMPORT, None))  # providers' types refer to it
    return program
