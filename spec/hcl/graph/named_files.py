"""Files that a module names outright."""

import posixpath
from contextlib import suppress

from ....domain.errors import InvalidSpec
from ..errors import Refusal
from ..files import ProjectFiles
from ..syntax.tree import Call, Expression, Literal, Reference, Template


def read_ahead(call: Call, directory: str, files: ProjectFiles) -> None:
    """The snapshot is complete before the apply, and a call in a loop over an unknown is first made there."""
    name = call.name.removeprefix("core::")
    if not (name.startswith("file") or name == "templatefile") or name == "fileset" or not call.arguments:
        return
    written = call.arguments[0]
    parts = [
        _text(each, directory) for each in (written.parts if isinstance(written, Template) else [written])
    ]
    if None not in parts and files.holds(path := posixpath.normpath("".join(filter(None, parts)))):
        with suppress(InvalidSpec, Refusal):  # that is for the call to say, if it is ever made
            files.kind(path) if name == "fileexists" else files.read(path)


def _text(part: Expression, directory: str) -> str | None:
    if isinstance(part, Literal) and isinstance(part.value.data, str):
        return part.value.data
    if isinstance(part, Reference) and part.name == "path" and part.steps in (["module"], ["root"]):
        return directory if part.steps == ["module"] else "."
    return None
