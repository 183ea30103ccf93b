"""What a snapshot holds for Terraform's language, besides the texts of files."""

import json
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, field
from typing import Any, Literal, Protocol, Self, TypeAlias

from ..immutable import immutable

Language: TypeAlias = Literal["cue", "hcl"]
FileKind: TypeAlias = Literal["file", "directory", "other", "absent"]

MODULE_ENDINGS = ".tf", ".tofu", ".tf.json", ".tofu.json"
MODULES_DIRECTORY = ".terraform/modules"  # as tofu has it, since `path.module` ends up in attributes


@immutable
class ModulePin:
    """Which package a call's source stood for."""

    source: str  # as it is written, less any credentials
    hash: str  # OpenTofu's `h1:` of the package's files
    version: str | None = None  # from a registry
    commit: str | None = None  # from git
    directory: str = "."  # of the module, within the package
    constraints: str | None = None  # the call's `version`


@immutable
class TerraformInputs:
    is_root: bool = False  # the root's .tf files are the spec; or else CUE calls modules
    variables: Mapping[str, str] = field(default_factory=dict)  # the values that were given, as JSON
    withheld: tuple[str, ...] = ()  # the ephemeral variables that were given
    workspace: str = "default"
    modules: Mapping[str, ModulePin] = field(default_factory=dict)  # by the calls' names, with dots between
    kinds: Mapping[str, FileKind] = field(default_factory=dict)  # of paths that were asked about and not read
    listings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    facts: Mapping[str, str] = field(
        default_factory=dict
    )  # cwd, home and now, where a function may read them

    @property
    def variables_document(self) -> str:
        """As a .tfvars.json file."""
        return "{" + ", ".join(f"{json.dumps(name)}: {text}" for name, text in self.variables.items()) + "}"

    def to_data(self) -> dict[str, Any]:
        return {
            name: dict(sorted(each.items())) if isinstance(each, dict) else each
            for name, each in asdict(self).items()
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["is_root"],
            data["variables"],
            tuple(data["withheld"]),
            data["workspace"],
            {key: ModulePin(**each) for key, each in data["modules"].items()},
            data["kinds"],
            {directory: tuple(names) for directory, names in data["listings"].items()},
            data["facts"],
        )


class WorkingFiles(Protocol):
    """The disk behind a snapshot of the working tree. Nothing of it is stored."""

    @property
    def ephemeral_values(self) -> Mapping[str, str]:
        """What flags and files gave ephemeral variables, as TF_VAR_NAME would."""
        ...

    def planning(self) -> AbstractContextManager[None]:
        """Meanwhile, each file that is read joins the snapshot. Afterwards only the snapshot answers."""
        ...


def package_directory(key: str) -> str:
    return f"{MODULES_DIRECTORY}/{key}"
