"""What a checkout must do for a snapshot with .tf files in it."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from ...domain.config.nodes import Snapshot
from ...domain.config.terraform_inputs import package_directory
from ...domain.errors import Refused, some_of
from ...spec import hcl
from ...store.files import make_private_directory, real_path, write_durably
from .lockfile import read_module_pins, read_pins, write_pins
from .settings import read_settings, write_language

VARIABLES_FILE = ".deed/inputs.tfvars.json"  # where git will not see it, and tofu will not read it unasked


def place_files(
    snapshot: Snapshot, contents: Mapping[str, bytes], directory: Path, project: Path
) -> tuple[Path, dict[str, bytes]]:
    """The root of the checkout, and the files to write by their paths from `directory`. None leaves that."""
    if snapshot.terraform is None:
        return directory, dict(contents)
    above = {name: each for name, each in contents.items() if name.startswith("../")}
    depth = max((name.split("/").count("..") for name in above), default=0)
    if real_path(directory) == project:
        differing = [name for name, each in above.items() if not _holds(directory / name, each)]
        if differing:
            raise Refused(
                f"files outside the project differ, and other roots may share them: {some_of(differing, 3)}",
                hint="Nothing was written. Name an empty directory, and copy what you want from there.",
            )
        contents, depth = {name: each for name, each in contents.items() if name not in above}, 0
    names = ("root",) * depth + project.parts[1:]
    within = "/".join(names[len(names) - depth :]) or "."
    # An installed package is put back whole, from its pin, by the next command that needs it.
    packages = map(package_directory, snapshot.terraform.modules)
    installed = tuple(f"{each}/" for each in packages if (directory / within / each).exists())
    return directory / within, {
        posixpath.normpath(f"{within}/{name}"): each
        for name, each in contents.items()
        if not name.startswith(installed)
    }


def write_inputs(snapshot: Snapshot, root: Path) -> Path | None:
    """Its language, its modules' pins and its variables. Gives the file of the last, if it had any."""
    stored = snapshot.terraform
    if read_settings(root).language not in (snapshot.language, None if snapshot.language == "cue" else "hcl"):
        write_language(root, snapshot.language)
    if stored and stored.modules != read_module_pins(root):
        write_pins(root, read_pins(root), stored.modules)
    if not (stored and stored.variables):
        return None
    make_private_directory((root / VARIABLES_FILE).parent)
    write_durably(root / VARIABLES_FILE, f"{stored.variables_document}\n".encode())
    return root / VARIABLES_FILE


def module_files_in(snapshot: Snapshot, root: Path) -> set[str]:
    """The files of Terraform's language that a plan there would load beside the snapshot's own."""
    names = (name for name in snapshot.files if hcl.is_module_file(posixpath.basename(name)))
    found = (
        posixpath.join(directory, path.name)
        for directory in {posixpath.dirname(name) for name in names if not name.startswith(".terraform/")}
        for path in (root / directory).glob("*")
    )
    return {name for name in found if hcl.is_module_file(posixpath.basename(name))}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
