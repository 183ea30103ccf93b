"""`deed.lock.cue`: the providers and modules that a project is pinned to."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, StringConstraints, ValidationError

from ...domain.address import format_address, quote
from ...domain.config.terraform_inputs import ModulePin
from ...domain.errors import DeedError
from ...domain.limits import LOCK_FILE
from ...domain.model import Model
from ...domain.providers.pins import Pin
from ...domain.providers.sources import full_source, short_source
from ...spec import hcl
from ...spec.cue import CueError, export_json
from ...store.files import real_path, write_durably
from .text_files import check_format, read_text

FILE_NAME = "deed.lock.cue"
LOCK_FORMAT = 1
_PRAVO_FILE_NAME = "pravo.lock.cue"
_TOFU_FILE_NAME = ".terraform.lock.hcl"
_HINT = "Put it back from git, or delete it and run `deed init`."


def _within_package(directory: str) -> str:
    if directory.startswith("/") or ".." in directory.split("/"):
        raise ValueError("it leaves the package")
    return directory


class _Entry(Model):
    version: str
    constraints: str | None = None
    hashes: dict[str, str] = {}


class _ModuleEntry(Model):
    source: str
    hash: Annotated[str, StringConstraints(min_length=1)]
    version: str | None = None
    constraints: str | None = None
    commit: str | None = None
    directory: Annotated[str, AfterValidator(_within_package)] = "."


class _LockFile(Model, extra="ignore"):
    providers: dict[str, _Entry] = {}
    modules: dict[str, _ModuleEntry] = {}


def read_pins(root: Path) -> dict[str, Pin]:
    return {
        full_source(source): Pin(each.version, each.constraints, each.hashes)
        for source, each in _read(root).providers.items()
    }


def read_module_pins(root: Path) -> dict[str, ModulePin]:
    return {key: ModulePin(**dict(each)) for key, each in _read(root).modules.items()}


def tofus_pins(root: Path) -> dict[str, Pin]:
    """The versions that tofu was held to, for as long as deed has no lock file of its own."""
    text = None if (root / FILE_NAME).exists() else read_text(root / _TOFU_FILE_NAME, LOCK_FILE)
    versions = hcl.locked_versions(_TOFU_FILE_NAME, text) if text else {}
    return {source: Pin(version) for source, version in versions.items()}


def _read(root: Path) -> _LockFile:
    name = FILE_NAME if (root / FILE_NAME).exists() else _PRAVO_FILE_NAME
    text = read_text(root / name, LOCK_FILE)
    if text is None:
        return _LockFile()
    try:
        document = json.loads(export_json({"lock.cue": text}))
        if document == {} and name == FILE_NAME:  # to read it as no pins would accept any build
            raise DeedError(f"{name} is empty", hint=_HINT)
        if isinstance(document, dict) and "format" in document:  # pravo's has none
            check_format(name, document["format"], LOCK_FORMAT, _HINT)
        return _LockFile.model_validate(document)
    except CueError as error:
        line = f", line {error.where[0].line}" if error.where else ""
        raise DeedError(f"{name}{line}: {error.what}", hint=_HINT) from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = format_address(problem["loc"]) or "the file"
        raise DeedError(f"{name}: {place}: {problem['msg']}", hint=_HINT) from None


def write_pins(root: Path, pins: Mapping[str, Pin], modules: Mapping[str, ModulePin] | None = None) -> None:
    """Without `modules`, the file keeps those that it has."""
    modules = read_module_pins(root) if modules is None else modules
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
    for key, module in sorted(modules.items()):
        fields = [
            f"\t{name}: {quote(each)}" for name, each in asdict(module).items() if each not in (None, ".")
        ]
        lines += ["", f"modules: {quote(key)}: {{", *fields, "}"]
    write_durably(real_path(root / FILE_NAME), "\n".join([*lines, ""]).encode(), mode=0o644)
