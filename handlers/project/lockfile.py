"""`deed.lock.cue`: the provider versions that a project is pinned to."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from ...domain.address import format_address, quote
from ...domain.errors import DeedError
from ...domain.limits import LOCK_FILE
from ...domain.model import Model
from ...domain.providers.pins import Pin
from ...domain.providers.sources import full_source, short_source
from ...spec.cue import CueError, export_json
from ...store.files import real_path, write_durably
from .text_files import check_format, read_text

FILE_NAME = "deed.lock.cue"
LOCK_FORMAT = 1
_PRAVO_FILE_NAME = "pravo.lock.cue"
_HINT = "Put it back from git, or delete it and run `deed init`."


class _Entry(Model):
    version: str
    constraints: str | None = None
    hashes: dict[str, str] = {}


class _LockFile(Model, extra="ignore"):
    providers: dict[str, _Entry] = {}


def read_pins(root: Path) -> dict[str, Pin]:
    name = FILE_NAME if (root / FILE_NAME).exists() else _PRAVO_FILE_NAME
    text = read_text(root / name, LOCK_FILE)
    if text is None:
        return {}
    try:
        document = json.loads(export_json({"lock.cue": text}))
        if document == {} and name == FILE_NAME:  # to read it as no pins would accept any build
            raise DeedError(f"{name} is empty", hint=_HINT)
        if isinstance(document, dict) and "format" in document:  # pravo's has none
            check_format(name, document["format"], LOCK_FORMAT, _HINT)
        entries = _LockFile.model_validate(document).providers
    except CueError as error:
        line = f", line {error.where[0].line}" if error.where else ""
        raise DeedError(f"{name}{line}: {error.what}", hint=_HINT) from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = format_address(problem["loc"]) or "the file"
        raise DeedError(f"{name}: {place}: {problem['msg']}", hint=_HINT) from None
    return {
        full_source(source): Pin(each.version, each.constraints, each.hashes)
        for source, each in entries.items()
    }


def write_pins(root: Path, pins: Mapping[str, Pin]) -> None:
    lines = [
        "// Written by deed. Commit it; `deed init --upgrade` chooses versions again.",
        f"format: {LOCK_FORMAT}",
    ]
    for source, pin in sorted(pins.items()):
        lines += [
            "",
            f"providers: {quote(short_source(source))}: {{",
            f"\tversion: {quote(pin.version)}",
        ]
        if pin.constraints:
            lines.append(f"\tconstraints: {quote(pin.constraints)}")
        lines += [f"\thashes: {quote(name)}: {quote(digest)}" for name, digest in sorted(pin.hashes.items())]
        lines.append("}")
    write_durably(real_path(root / FILE_NAME), "\n".join([*lines, ""]).encode(), mode=0o644)
