"""The spec as the working tree has it, with its tags."""

import os
import platform
import secrets
import socket
import sys
from datetime import UTC, datetime

from ... import spec
from ...domain.config.nodes import Snapshot
from ...domain.config.terraform_inputs import MODULE_ENDINGS, Language
from ...domain.errors import DeedError, InvalidCommand, InvalidSpec, Refused
from ...domain.providers.versions import parse_constraint
from ...store.blobs import Blobs
from ..options import SpecInputs
from .caller import os_user
from .lockfile import read_module_pins, read_pins, write_pins
from .provider_resolver import ProviderResolver
from .session import Session
from .settings import read_settings, write_language


def language_of(session: Session) -> Language:
    """A stray file of the other language never changes an estate's spec."""
    if session.settings.language:
        return session.settings.language
    if spec.has_files(session.root) or not spec.has_hcl_files(session.root):
        return "cue"
    store = session.open_for_reading(untouched=True)
    if store and (last := store.history.last_snapshot()):
        return Blobs(store).snapshot(last, with_files=False).language
    return "hcl"


def has_spec(session: Session, language: Language | None = None) -> bool:
    is_hcl = (language or language_of(session)) == "hcl"
    return spec.has_hcl_files(session.root) if is_hcl else spec.has_files(session.root)


def working_snapshot(
    session: Session,
    inputs: SpecInputs,
    language: Language | None = None,
    *,
    upgrade: bool = False,
    repair: bool = False,
) -> Snapshot:
    """It installs the modules that are missing. `upgrade` and `repair` are for those that are not."""
    if (language or language_of(session)) == "hcl":
        from .terraform_root import root_snapshot

        return root_snapshot(session, inputs, upgrade=upgrade, repair=repair)
    if inputs.variables or inputs.var_files or session.location.settings.var_files:
        raise InvalidCommand(
            "--var and --var-file are for Terraform's language, and this spec is in CUE",
            hint="Use -t KEY=VALUE, or an environment's tags in deed.toml.",
        )
    snapshot = cue_snapshot(session, inputs)
    if any("#TerraformModule" in text for name, text in snapshot.files.items() if name.endswith(".cue")):
        from .terraform_root import with_modules

        return with_modules(session, snapshot, upgrade=upgrade, repair=repair)
    return snapshot


def cue_snapshot(session: Session, inputs: SpecInputs) -> Snapshot:
    system = _system_tags(session) if inputs.system_tags else {}
    bound = {
        name: str(each).lower() if isinstance(each, bool) else str(each)
        for name, each in session.location.settings.tags.items()
    }
    for name in bound.keys() & inputs.tags:
        if bound[name] != inputs.tags[name]:
            raise Refused(
                f"environment {session.env} sets the tag {name} to something else",
                hint="Drop that -t, or change deed.toml.",
            )
    return Snapshot(spec.read_files(session.root), bound | inputs.tags, system=system)


def load_working_spec(
    session: Session, inputs: SpecInputs, resolver: ProviderResolver, language: Language | None = None
) -> tuple[Snapshot, "spec.Spec"]:
    snapshot = working_snapshot(session, inputs, language)
    return snapshot, load_snapshot(snapshot, resolver)


def load_snapshot(snapshot: Snapshot, resolver: ProviderResolver) -> "spec.Spec":
    endings = MODULE_ENDINGS if snapshot.language == "hcl" else ""
    if not any(
        text.strip() for name, text in snapshot.files.items() if "/" not in name and name.endswith(endings)
    ):
        # More likely a file that was cut short than a wish to destroy everything.
        raise InvalidSpec(
            "the spec's files are empty",
            hint="To delete all that is recorded, remove them and run `deed destroy`.",
        )
    resolver.require_for(snapshot)
    loaded = spec.load(snapshot, resolver.providers.schema)
    if loaded.declaration.unsupported:
        raise loaded.declaration.unsupported
    return loaded


def changes_since(session: Session, snapshot: Snapshot) -> list[str]:
    """The files in which the working tree differs, and the calls that its lock file gives other packages."""
    changed = spec.changed_files(snapshot, session.root)
    locked = read_module_pins(session.root) if snapshot.terraform else {}
    for key, pin in snapshot.terraform.modules.items() if snapshot.terraform else ():
        now = locked.get(key, pin)
        is_allowed = now.version is None or parse_constraint(pin.constraints).allows(now.version)
        changed += [f"module {key}"] * (is_allowed and now.source == pin.source and now.hash != pin.hash)
    return changed


def cannot_load(error: DeedError) -> str:
    place = f"{error.where[0]}: " if error.where else ""
    return f"deed cannot load the .tf files, and goes on without them. {place}{error.what}."


def pin_spec(session: Session, snapshot: Snapshot) -> None:
    """For a spec that is about to be recorded."""
    pin_modules(session, snapshot)
    if snapshot.language == "hcl" and read_settings(session.root).language is None:
        write_language(session.root, "hcl", session.patience)


def pin_modules(session: Session, snapshot: Snapshot) -> None:
    pinned = read_module_pins(session.root)
    modules = snapshot.terraform.modules if snapshot.terraform else {}
    if snapshot.terraform and snapshot.language == "cue":  # whose calls may not all be decided yet
        modules = {**pinned, **modules}
    if modules != pinned:
        write_pins(session.root, read_pins(session.root), modules)


def _system_tags(session: Session) -> dict[str, str]:
    machine = platform.machine().lower()
    return {
        "now": datetime.now(UTC).isoformat().replace("+00:00", "Z"),
        "os": sys.platform,
        "arch": {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine),
        "cwd": os.fspath(session.root),
        "username": os_user(),
        "hostname": socket.gethostname(),
        "rand": secrets.token_hex(16),
    }
