"""`deed checkout`: write out the spec as it was at a revision."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from ...domain.address import Address
from ...domain.config.nodes import Snapshot
from ...domain.errors import BrokenLog, NotFound, Refused
from ...domain.secrets.redaction import HIDDEN
from ...spec.cue.embedding import held_content
from ...store.blobs import Blobs
from ...store.files import make_private_directory, real_path
from ...store.store import Store
from ..documents import to_json
from ..operations.left_over_files import files_beside, revisions_holding
from ..options import Command, Flag, Reveal
from ..project.session import Session
from ..project.settings import FILE_NAME, read_settings
from ..project.terraform_checkout import place_files, write_inputs
from ..queries.revisions import revision_of

INPUTS_FILE = ".deed/inputs.json"  # where git will not see it, since a tag can hold a secret


class Checkout(Command, Reveal):
    moment: str
    directory: Path
    force: Annotated[bool, Flag("Overwrite files that differ, and remove those that it lacks.")] = False


@dataclass(frozen=True, slots=True)
class CheckedOut:
    revision: str
    whole: bool
    directory: Path
    files: tuple[str, ...]
    tags: Mapping[str, str]  # a tag can hold a secret, so values are hidden unless revealed
    env: Mapping[str, str]
    inputs_file: Path | None  # has their values
    unexplained: tuple[Address, ...]
    left_over: tuple[str, ...]  # spec files that are still in the directory, and are no part of it
    var_file: Path | None = None  # has the values that Terraform's variables were given
    removed: Mapping[str, str] = field(default_factory=dict)  # each with a revision that has it


def checkout(session: Session, command: Checkout) -> CheckedOut:
    store = session.open_existing()
    revision = revision_of(store, command.moment)
    digest, whole = spec_of(store, revision)
    snapshot, directory = Blobs(store).snapshot(digest), command.directory.absolute()
    contents = {name: held_content(text) for name, text in snapshot.files.items()}
    root, contents = place_files(snapshot, contents, directory, session.root)
    _refuse_another_estates(root, session, store)
    _refuse_to_overwrite(directory, contents, force=command.force)
    there = files_beside(snapshot, root)
    for name, content in contents.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith((".tfvars", ".tfvars.json")):  # which often hold secrets
            (directory / name).touch(0o600)
        (directory / name).write_bytes(content)
    directory = root
    removed = _remove_what_the_log_holds(store, snapshot, root, there) if command.force else {}
    if not (directory / FILE_NAME).exists():
        # Tied to this estate, an apply there can never take it for a new project and make everything again.
        (directory / FILE_NAME).write_text(f'estate = "{store.log.estate}"\n')
    var_file = write_inputs(snapshot, directory)
    inputs = {"tags": dict(snapshot.tags), "env": dict(snapshot.env), "system": dict(snapshot.system)}
    inputs_file = directory / INPUTS_FILE
    if any(inputs.values()):
        make_private_directory(inputs_file.parent)
        with open(inputs_file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(to_json(inputs) + "\n")

    def shown(values: Mapping[str, str]) -> dict[str, str]:
        return dict(values) if command.reveal_sensitive else dict.fromkeys(values, HIDDEN)

    return CheckedOut(
        f"r{revision}",
        whole,
        directory,
        tuple(sorted(contents)),
        shown(snapshot.tags),
        shown(snapshot.env),
        inputs_file if any(inputs.values()) else None,
        () if whole else _unexplained(store, revision, digest),
        tuple(sorted(files_beside(snapshot, root))),
        var_file,
        removed,
    )


def _remove_what_the_log_holds(
    store: Store, snapshot: Snapshot, root: Path, there: set[str]
) -> dict[str, str]:
    removed: dict[str, str] = {}
    # A file that is taken away may have kept the rest of the spec from being read.
    while found := revisions_holding(store, root, (there | files_beside(snapshot, root)) - removed.keys()):
        for name in found:
            (root / name).unlink()
        removed |= found
    return dict(sorted(removed.items()))


def spec_of(store: Store, revision: int) -> tuple[str, bool]:
    """The snapshot that explains it, or else the last one used before it; and whether it is whole."""
    row = store.history.of_revision(revision)
    digest = store.history.last_snapshot(revision)
    if row is None or digest is None:
        raise NotFound(f"no spec had been applied by r{revision}", hint="`deed log` lists the revisions.")
    return digest, row.explained_by is not None


def _unexplained(store: Store, revision: int, digest: str) -> tuple[Address, ...]:
    """A record is explained if this spec wrote it, or left it alone in a revision that is whole."""
    confirmed = store.history.last_revision_explained_by(digest, revision)
    return tuple(
        sorted(
            step.event.address
            for step in store.history.versions_at(revision)
            if (metadata := step.event.metadata)
            and (step.revision or 0) > confirmed
            and (metadata.snapshot != digest or metadata.renamed or metadata.tainted)
        )
    )


def _refuse_another_estates(directory: Path, session: Session, store: Store) -> None:
    """Even with --force: the next apply there would replace that estate's resources with these."""
    if real_path(directory) == session.root or not (directory / FILE_NAME).is_file():
        return
    settings = read_settings(directory)
    estates = {settings.estate, *(each.estate for each in settings.env.values())} - {None}
    if estates and store.log.estate not in estates:
        raise Refused(
            f"{directory} is the project of another estate",
            hint=f"Nothing was written. Name an empty directory, or this project's own: {session.root}",
        )


def _refuse_to_overwrite(directory: Path, contents: Mapping[str, bytes], *, force: bool) -> None:
    for name, content in contents.items():
        path = directory / name
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise BrokenLog(
                f"the snapshot names a file outside its project: {name}", hint="Run `deed verify`."
            )
        if not force and path.exists() and path.read_bytes() != content:
            raise Refused(
                f"{path} exists and differs",
                hint="Nothing was written. Name an empty directory, or pass --force.",
            )
