"""The spec as the working tree has it, with its tags."""

import os
import platform
import secrets
import socket
import sys
from datetime import UTC, datetime

from ... import spec
from ...domain.config.nodes import Snapshot
from ...domain.errors import InvalidSpec, Refused
from ..options import SpecInputs
from .caller import os_user
from .provider_resolver import ProviderResolver
from .session import Session


def has_spec(session: Session) -> bool:
    return spec.has_files(session.root)


def working_snapshot(session: Session, inputs: SpecInputs) -> Snapshot:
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
    session: Session, inputs: SpecInputs, resolver: ProviderResolver
) -> tuple[Snapshot, "spec.Spec"]:
    snapshot = working_snapshot(session, inputs)
    if not any(text.strip() for name, text in snapshot.files.items() if "/" not in name):
        # More likely a file that was cut short than a wish to destroy everything.
        raise InvalidSpec(
            "the spec's files are empty",
            hint="To delete all that is recorded, remove them and run `deed destroy`.",
        )
    resolver.require(spec.requirements(snapshot))
    return snapshot, spec.load(snapshot, resolver.providers.schema)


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
