"""`deed init`: install and pin providers, write their packages for editors, and make the log."""

import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ... import spec
from ...domain.errors import StoreError
from ...domain.providers.sources import short_source
from ...domain.values.schema import Family, ProviderSchema
from ...store.log import Log
from ..options import Command, Flag, SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import has_spec, working_snapshot

_MODULE_FILE = "cue.mod/module.cue"
_BUILTIN_DIRECTORY = "cue.mod/gen/pravo.dev/pravo"


class Init(Command, SpecInputs):
    upgrade: Annotated[bool, Flag("Choose providers' versions again.")] = False
    new_estate: Annotated[bool, Flag("Start an empty log, though deed.toml names one.")] = False


@dataclass(frozen=True, slots=True)
class InitialisedProvider:
    name: str
    source: str
    version: str
    directory: str
    generated: bool  # False: its package was up to date
    resource_types: int
    data_sources: int
    ephemerals: int
    functions: int


@dataclass(frozen=True, slots=True)
class InitResult:
    estate: str
    created: tuple[str, ...]
    providers: tuple[InitialisedProvider, ...]


def init(session: Session, command: Init) -> InitResult:
    root, created = session.root, []
    resolver = ProviderResolver(session, upgrade=command.upgrade)
    if has_spec(session):
        resolver.require(spec.requirements(working_snapshot(session, command)))
    if command.new_estate:
        _start_new_estate(session)
    store = session.open_for_writing()
    if not (root / _MODULE_FILE).exists():
        name = re.sub(r"[^a-z0-9]+", "-", root.name.lower()).strip("-") or "estate"
        _write_package(
            root / "cue.mod", {"module.cue": f'module: "deed.local/{name}"\nlanguage: version: "v0.16.0"\n'}
        )
        created.append(_MODULE_FILE)
    _replace_package(root / _BUILTIN_DIRECTORY, spec.builtin_package())
    providers = [_generate(root, resolver.providers.schema(source)) for source in sorted(resolver)]
    resolver.pin(
        keep={row.step.event.metadata.provider for row in store.state.records() if row.step.event.metadata}
    )
    return InitResult(store.position().estate, tuple(created), tuple(providers))


def _start_new_estate(session: Session) -> None:
    with closing(session.location.backend(session.estate_id)) as backend:
        estate = Log(backend).estate if backend.exists() else None
        if not backend.exists():
            backend.require_no_hidden_log()
    if estate is not None:
        raise StoreError(
            f"there is a log at {backend.location} already, of estate {estate}",
            hint=f'deed never discards a log. To use it, set estate = "{estate}" in deed.toml;'
            " to start again, move it away first.",
        )
    session.create_log(replacing=session.estate_id)


def _generate(root: Path, schema: ProviderSchema) -> InitialisedProvider:
    directory = spec.package_directory(schema.source)
    generated = _replace_package(root / directory, spec.generated_package(schema))
    counts = [len(schema.names(family)) for family in Family]
    source = short_source(schema.source)
    return InitialisedProvider(
        source.rpartition("/")[2], source, schema.version, directory, generated, *counts
    )


def _replace_package(directory: Path, files: dict[str, str]) -> bool:
    """Whether anything had to change."""
    found = {path.name: path.read_bytes() for path in directory.glob("*.cue")}
    if found == {name: text.encode() for name, text in files.items()}:
        return False
    for name in found:
        (directory / name).unlink()
    _write_package(directory, files)
    return True


def _write_package(directory: Path, files: dict[str, str]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (directory / name).write_bytes(text.encode())
