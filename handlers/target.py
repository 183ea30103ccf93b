"""The declared side of a plan, and where it came from."""

import os
import platform
import secrets
import socket
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from .. import spec
from ..domain.address import Address
from ..domain.errors import InvalidSpec, Refused
from ..domain.events import ChangeStarted
from ..domain.ledger import Staging
from ..domain.nodes import Declaration, Node, NodeKind, Snapshot
from ..domain.plans import PlanOptions
from ..domain.recording import Provenance
from ..domain.records import Binding, Output
from ..domain.values import Marked
from ..store.store import Store
from .command import SpecInputs
from .session import Session, os_user
from .toolbox import Toolbox

if TYPE_CHECKING:
    from ..domain.capture import Capture

NOTHING_DECLARED = Declaration({})


@dataclass
class Target:
    declaration: Declaration
    options: PlanOptions
    snapshot: Snapshot | None = None  # the working tree, if that is the source
    staging: Staging = field(default_factory=Staging)
    capture: "Capture | None" = None  # stands in for every read
    reads_all: bool = False  # whatever ages the spec declares
    # The rest is for going back, where nodes come from snapshots that the log holds already.
    recipe: dict[str, Any] = field(default_factory=dict)  # how a replay arrives at this target again
    provenance: Callable[[Address], Provenance] | None = None
    variables: Callable[[Address], Mapping[str, str]] | None = None  # what each `#Env` node read then
    explained_by: str | None = None
    undoes: tuple[int, ...] = ()
    outputs: Mapping[Address, Output] | None = None  # set where only the records go back, and no plan is made


def working_snapshot(session: Session, inputs: SpecInputs) -> Snapshot:
    system = _system_tags(session) if inputs.system_tags else {}
    bound = {
        name: str(each).lower() if isinstance(each, bool) else str(each)
        for name, each in session.location.binding.tags.items()
    }
    for name in bound.keys() & inputs.tags:
        if bound[name] != inputs.tags[name]:
            raise Refused(
                f"environment {session.env} sets the tag {name} to something else",
                hint="Drop that -t, or change deed.toml.",
            )
    return Snapshot(spec.read_files(session.root), bound | inputs.tags, system=system)


def load_working_spec(session: Session, inputs: SpecInputs, toolbox: Toolbox) -> tuple[Snapshot, "spec.Spec"]:
    snapshot = working_snapshot(session, inputs)
    if not any(text.strip() for name, text in snapshot.files.items() if "/" not in name):
        # More likely a file that was cut short than a wish to destroy everything.
        raise InvalidSpec(
            "the spec's files are empty",
            hint="To delete all that is recorded, remove them and run `deed destroy`.",
        )
    toolbox.require(spec.requirements(snapshot))
    return snapshot, spec.load(snapshot, toolbox.providers.schema)


def adoption_target(store: Store, started: ChangeStarted, import_id: str) -> tuple[Target, Binding]:
    """Just the resource whose creation is in doubt, reached as it was then. It needs no spec."""
    binding = Binding.from_data(store.open(started.payload)["binding"])
    instance, settings = binding.instance, Marked(binding.config, binding.config_secret)
    nodes = (
        Node(instance.address, NodeKind.PROVIDER, lambda results: settings, provider=instance),
        Node(
            started.address,
            NodeKind.RESOURCE,
            lambda results: Marked({}),
            binding.type,
            instance,
            (instance.address,),
        ),
    )
    options = PlanOptions("import", imports=((started.address, import_id),))
    recipe = {"adopt": [started.txn, started.resource]}
    return Target(Declaration({node.address: node for node in nodes}), options, recipe=recipe), binding


def has_spec(session: Session) -> bool:
    return any(
        not path.name.startswith((".", "_")) and not path.name.endswith(".lock.cue")
        for path in session.root.glob("*.cue")
    )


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
