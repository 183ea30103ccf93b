"""Spec files that a directory has and a revision lacks. Left in place, they would join its spec."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from ... import spec
from ...domain.config.nodes import Snapshot
from ...domain.errors import DeedError, KeyUnavailable
from ...domain.text_input import decoded
from ...spec.cue.embedding import held_content
from ...spec.cue.packages import is_loaded
from ...store.blobs import Blobs
from ...store.files import real_path
from ...store.history_queries import Filter
from ...store.store import Store
from ..project.terraform_checkout import module_files_in


def files_beside(snapshot: Snapshot, root: Path) -> set[str]:
    """The files in the directory that a plan would load, and that the snapshot lacks."""
    cue_files = _cue_files_in(root) if snapshot.language == "cue" else set()
    return (cue_files | module_files_in(snapshot, root)) - snapshot.files.keys()


def _cue_files_in(directory: Path) -> set[str]:
    """Where its imports cannot be followed, those of the root package alone."""
    try:
        return set(spec.read_files(directory))
    except DeedError:
        names = (path.name for path in directory.glob("*.cue") if path.is_file())
        return {name for name in names if is_loaded(name) and not name.endswith(".lock.cue")}


def revisions_holding(store: Store, directory: Path, names: Collection[str]) -> dict[str, str]:
    """For each file that may be removed, the newest revision from which `checkout` gives it back."""
    wanted: dict[bytes, list[str]] = {}
    for name in names:
        # Through a link, a package may belong to other projects too.
        if real_path((directory / name).parent).is_relative_to(real_path(directory)):
            wanted.setdefault(_as_held(directory / name), []).append(name)
    found: dict[str, str] = {}
    for revision, content in _applied_contents(store) if wanted else ():
        found |= dict.fromkeys(wanted.pop(content, ()), f"r{revision}")
        if not wanted:
            break
    return found


def _as_held(path: Path) -> bytes:
    content = path.read_bytes()
    with suppress(DeedError):
        return decoded(content, path.name).encode() if path.suffix == ".cue" else content
    return content


def _applied_contents(store: Store) -> Iterable[tuple[int, bytes]]:
    blobs, seen = Blobs(store), set[str]()
    for row in store.history.transactions(Filter(with_revision=True)):
        snapshot = row.explained_by or row.snapshot
        if row.revision is None or snapshot is None or snapshot in seen:
            continue
        seen.add(snapshot)
        with suppress(KeyUnavailable):
            for digest in set(blobs.file_digests(snapshot)) - seen:
                seen.add(digest)
                yield row.revision, held_content(blobs.get(digest).decode(errors="surrogatepass"))
