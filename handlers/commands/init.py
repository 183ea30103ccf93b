"""`deed init`: install and pin providers, write their packages for editors, and make the log."""

import re
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ... import spec
from ...domain.config.nodes import Snapshot
from ...domain.errors import DeedError, InvalidSpec, StoreError
from ...domain.providers.sources import short_source
from ...domain.values.schema import Family, ProviderSchema
from ...store.log import Log
from ..options import AuditedCommand, Command, Flag, SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.terraform_root import NEW_ESTATE
from ..project.working_spec import cannot_load, has_spec, language_of, pin_modules, working_snapshot

_MODULE_FILE = "cue.mod/module.cue"
_BUILTIN_DIRECTORY = "cue.mod/gen/pravo.dev/pravo"


class Init(Command, SpecInputs):
    upgrade: Annotated[bool, Flag("Choose providers' and modules' versions again.")] = False
    new_estate: Annotated[
        bool, Flag("Start an empty log, though deed.toml names one or tofu has a state.")
    ] = False


@dataclass(frozen=True, slots=True)
class InitialisedProvider:
    name: str
    source: str
    version: str
    directory: str  # of its CUE package; empty in a root of .tf files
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
    resolver = ProviderResolver(session, upgrade=command.upgrade)
    is_hcl = language_of(session) == "hcl"
    snapshot = _install(session, command, resolver, only_warns=is_hcl) if has_spec(session) else None
    if command.new_estate:
        _start_new_estate(session, may_have_an_empty_log=is_hcl)
    store = session.open_for_writing()
    if command.new_estate and is_hcl:
        session.transaction(NEW_ESTATE, AuditedCommand(), store.position()).record([], "succeeded")
    created = [] if is_hcl else _write_module(session.root)
    schemas = [resolver.providers.schema(source) for source in sorted(resolver)]
    providers = [_described(schema) if is_hcl else _generate(session.root, schema) for schema in schemas]
    if snapshot or not is_hcl:
        records = (row.step.event.metadata for row in store.state.records())
        resolver.pin(keep={metadata.provider for metadata in records if metadata})
    if snapshot:
        pin_modules(session, snapshot)
    return InitResult(store.position().estate, tuple(created), tuple(providers))


def _install(
    session: Session, command: Init, resolver: ProviderResolver, *, only_warns: bool
) -> Snapshot | None:
    """.tf files may be there only to be imported with --generate, so deed need not be able to load them."""
    try:
        snapshot = working_snapshot(session, command, upgrade=command.upgrade, repair=True)
        resolver.require_for(snapshot)
    except DeedError as error:
        if not only_warns or (session.settings.language and not isinstance(error, InvalidSpec)):
            raise
        session.note(f"Warning: {cannot_load(error)}")
        return None
    return snapshot


def _write_module(root: Path) -> list[str]:
    """Gives the files that it created."""
    _replace_package(root / _BUILTIN_DIRECTORY, spec.builtin_package())
    if (root / _MODULE_FILE).exists():
        return []
    name = re.sub(r"[^a-z0-9]+", "-", root.name.lower()).strip("-") or "estate"
    _write_package(
        root / "cue.mod", {"module.cue": f'module: "deed.local/{name}"\nlanguage: version: "v0.16.0"\n'}
    )
    return [_MODULE_FILE]


def _start_new_estate(session: Session, *, may_have_an_empty_log: bool) -> None:
    with suppress(StoreError):
        if (
            may_have_an_empty_log
            and (store := session.open_for_reading())
            and not store.state.last_revision()
        ):
            return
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
    return _described(schema, directory, generated=generated)


def _described(
    schema: ProviderSchema, directory: str = "", *, generated: bool = False
) -> InitialisedProvider:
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
