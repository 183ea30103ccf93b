"""The per-user cache of provider builds.

A build is made in a scratch directory and renamed into place, so it is there whole or not at all.
"""

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from ...domain.providers.versions import in_order
from .origin import Build, Wanted

# Fills a scratch directory. Gives the executable, whose directory is kept, and the hashes.
Maker: TypeAlias = Callable[[Path], tuple[Path, Mapping[str, str]]]


def default_cache() -> Path:
    if chosen := os.environ.get("DEED_CACHE"):
        return Path(os.path.expanduser(chosen)).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("deed")


def write_whole(file: Path, contents: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.urandom(6).hex()}")
    try:
        draft.write_bytes(contents)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


class Shelf:
    """The cached builds of one origin. Those of another never stand in for them."""

    def __init__(self, cache: Path, origin: str, identity: str | None = None) -> None:
        label = (
            origin if identity is None else f"mirror-{hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]}"
        )
        self._directory = cache / "providers" / label
        self._origin = origin

    def best(self, wanted: Wanted) -> Build | None:
        versions = in_order(path.name for path in self._of(wanted).glob("*"))
        builds = (self.find(wanted, version) for version in reversed(versions) if wanted.accepts(version))
        return next(filter(None, builds), None)

    def find(self, wanted: Wanted, version: str, digest: str | None = None) -> Build | None:
        """A build that the lock file allows, and that has this hash if one is given."""
        for place in sorted((self._of(wanted) / version).glob("[!.]*")):
            build = _read(place, version)
            if build is None:
                continue
            found = build.hashes[build.key]
            if digest in (None, found) and wanted.pinned_hash(version, build.key) in (None, found):
                return build
        return None

    def obtain(self, wanted: Wanted, version: str, key: str, digest: str | None, make: Maker) -> Build:
        """The cached build, or else the one that `make` gives. Parallel runs make it only once."""
        if digest:
            wanted.check(version, key, digest, self._origin)
        if build := self.find(wanted, version, digest):
            return build
        with self._scratch(wanted) as scratch:
            if build := self.find(wanted, version, digest):
                return build
            (scratch / "work").mkdir()
            executable, hashes = make(scratch / "work")
            wanted.check(version, key, hashes[key], self._origin)
            executable.chmod(executable.stat().st_mode | 0o111)
            _flush(executable)
            receipt = {"executable": executable.name, "size": executable.stat().st_size, "key": key}
            staged = scratch / "build"
            staged.mkdir()
            executable.parent.rename(staged / "files")
            (staged / "receipt.json").write_text(json.dumps({**receipt, "hashes": dict(hashes)}))
            place = self._of(wanted) / version / hashes[key].partition(":")[2][:16]
            place.parent.mkdir(exist_ok=True)
            shutil.rmtree(place, ignore_errors=True)  # one that was damaged
            staged.rename(place)
            return Build(version, place / "files" / executable.name, key, hashes)

    def _of(self, wanted: Wanted) -> Path:
        return self._directory / str(wanted.name) / wanted.platform

    @contextlib.contextmanager
    def _scratch(self, wanted: Wanted) -> Iterator[Path]:
        from filelock import FileLock

        scratch = self._of(wanted) / ".scratch"
        scratch.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(scratch.with_name(".lock")):
            shutil.rmtree(scratch, ignore_errors=True)  # what a killed run left
            scratch.mkdir()
            try:
                yield scratch
            finally:
                shutil.rmtree(scratch, ignore_errors=True)


def _read(place: Path, version: str) -> Build | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        receipt = json.loads((place / "receipt.json").read_bytes())
        executable = place / "files" / receipt["executable"]
        if executable.stat().st_size == receipt["size"] and receipt["key"] in receipt["hashes"]:
            return Build(version, executable, receipt["key"], receipt["hashes"])
    return None


def _flush(file: Path) -> None:
    # After a power cut, the rename must not have outrun the bytes.
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
