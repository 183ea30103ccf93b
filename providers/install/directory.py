"""A mirror directory: archives, which are unpacked into the cache, or files, which run where they are."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from .archive import archive_hash, files_hash, unpack
from .cache import Shelf, write_whole
from .origin import Build, ProviderName, Unavailable, Wanted, find_executable


class MirrorDirectory:
    def __init__(self, name: str, directory: Path, cache: Path) -> None:
        self.name = name
        self._directory = directory
        self._digests = cache / "digests"
        self._shelf = Shelf(cache, name, identity=str(directory))

    def at_hand(self, wanted: Wanted) -> Build | None:
        with contextlib.suppress(Unavailable):
            return self.fetch(wanted)
        return None

    def fetch(self, wanted: Wanted) -> Build:
        if not self._directory.is_dir():
            raise Unavailable("is not a directory")
        offered = self._offered(wanted)
        version = wanted.choose(offered)
        found, name = offered[version]
        if found.suffix != ".zip":
            key, digest = wanted.mirrored_key(name, "/unpacked"), self._remembered(files_hash, found.parent)
            wanted.check(version, key, digest, self.name)
            return Build(version, found, key, {key: digest})

        key = wanted.mirrored_key(name)

        def make(scratch: Path) -> tuple[Path, dict[str, str]]:
            return unpack(found, scratch, wanted.name, str(found)), {key: archive_hash(found)}

        return self._shelf.obtain(wanted, version, key, self._remembered(archive_hash, found), make)

    def _offered(self, wanted: Wanted) -> dict[str, tuple[Path, ProviderName]]:
        """Each version's archive, or else its executable, with the name that it is kept under."""
        offered: dict[str, tuple[Path, ProviderName]] = {}
        prefix, suffix = f"{wanted.name.program}_", f"_{wanted.platform}.zip"
        for name in wanted.name.aliases:
            place = self._directory / str(name)
            for archive in place.glob(f"{prefix}*{suffix}"):
                offered.setdefault(archive.name.removeprefix(prefix).removesuffix(suffix), (archive, name))
            for files in place.glob(f"*/{wanted.platform}"):
                if executable := find_executable(files, wanted.name):
                    offered.setdefault(files.parent.name, (executable, name))
        return offered

    def _remembered(self, hash_of: Callable[[Path], str], path: Path) -> str:
        """Hashing a large provider takes seconds, so it is done again only when a file has been touched."""
        statuses = [(str(file), file.stat()) for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
        state = [(file, s.st_size, s.st_mtime_ns, s.st_ctime_ns, s.st_ino) for file, s in statuses]
        note = self._digests / hashlib.sha256(os.fsencode(repr(state))).hexdigest()
        with contextlib.suppress(OSError):
            if digest := note.read_text():
                return digest
        digest = hash_of(path)
        with contextlib.suppress(OSError):
            write_whole(note, digest.encode())
        return digest
