"""What can be asked of a snapshot, in whichever language it is."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..domain.config.nodes import Declaration, Requirement, Results, Snapshot
from ..domain.plans.plan import PLANNER_VERSION
from ..domain.values.schema import ProviderSchema
from . import hcl
from .files import has_files, read_files

if TYPE_CHECKING:
    from .display import Shown

_CUE_MODULE_FILE = "cue.mod/module.cue"


class Spec(Protocol):
    @property
    def declaration(self) -> Declaration: ...

    @property
    def package_name(self) -> str | None: ...

    def evaluate(
        self,
        expression: str | None,
        results: Results,
        *,
        concrete: bool = False,
        optional: bool = False,
        reveal: bool = False,
    ) -> "Shown":
        """The spec, or one expression in its scope, with these results filled in."""
        ...


def has_hcl_files(root: Path) -> bool:
    return any(hcl.is_module_file(name) and not (root / name).is_dir() for name in os.listdir(root))


def requirements(snapshot: Snapshot) -> list[Requirement]:
    if snapshot.language == "hcl":
        return hcl.requirements(hcl.configuration_of(snapshot))
    from .required import requirements

    return requirements(snapshot)


def load(
    snapshot: Snapshot, schema_of: Callable[[str], ProviderSchema], planner_version: int = PLANNER_VERSION
) -> Spec:
    """Reads nothing but its arguments, so an old snapshot means what it meant."""
    if snapshot.language == "hcl":
        return hcl.load(hcl.configuration_of(snapshot), schema_of)
    from .loader import CueSpec

    return CueSpec(snapshot, schema_of, planner_version)


def changed_files(snapshot: Snapshot, root: Path) -> list[str]:
    """The paths at which the working tree differs from the snapshot."""
    now = read_files(root) if snapshot.language == "cue" and has_files(root) else {}
    changed = {name for name, text in now.items() if snapshot.files.get(name) != text}
    # `init` may write the module's file after a plan, and it means the same as none.
    changed -= {_CUE_MODULE_FILE} - snapshot.files.keys()
    if snapshot.terraform:
        return sorted(changed | hcl.changed_paths(snapshot, root, now))
    return sorted(changed | (snapshot.files.keys() - now.keys()))
