"""Reading from disk the files that a spec is made of."""

import errno
import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from ..domain.address import HALF_CHARACTER, quote
from ..domain.errors import InvalidSpec
from ..domain.limits import SPEC_FILE, WHOLE_SPEC
from ..domain.text_input import bytes_within, decoded
from .cue.embedding import Embed, embed_of, held_text
from .cue.errors import error_at
from .cue.packages import MODULE_FILE, is_loaded, module_path
from .cue.parser import parse_header
from .cue.scanner import scan
from .cue.source import NOWHERE, Pos, Source
from .cue.syntax import Attribute, File
from .imports import reached_headers

_LOCK_FILES = ("deed.lock.cue", "pravo.lock.cue")
_NOT_PLAIN = {stat.S_IFIFO: "a pipe", stat.S_IFDIR: "a directory", stat.S_IFSOCK: "a socket"}


def has_files(root: Path) -> bool:
    """Whether there is a spec to read."""
    return bool(_Disk(root).cue_files("", NOWHERE))


def read_files(root: Path) -> dict[str, str]:
    """The root package, all that it imports and all that those embed, by path from the root."""
    disk = _Disk(root)
    loaded: dict[str, str] = {}
    embedded: dict[str, str] = {}
    if disk.has(MODULE_FILE, NOWHERE):
        loaded[MODULE_FILE] = disk.cue(MODULE_FILE, NOWHERE)
    if not disk.cue_files("", NOWHERE):
        raise InvalidSpec(
            f"there is no .cue file in {root}",
            hint="Write a spec there, such as main.cue, or name its directory with -C DIR.",
        )
    for header in reached_headers(module_path(loaded.get(MODULE_FILE)), disk.headers):
        loaded[header.source.name] = header.source.text
        for attribute in _embed_attributes(header):
            for path in disk.named_by(embed_of(attribute), attribute.pos):
                if path not in embedded:
                    embedded[path] = held_text(disk.read(path, attribute.pos))
    return dict(sorted((embedded | loaded).items()))


def _embed_attributes(header: File) -> Iterator[Attribute]:
    if any(attribute.name == "extern" for attribute in header.attributes):
        for token in scan(header.source):
            if token.kind == "attribute" and token.value[0] == "embed":
                yield Attribute("embed", token.value[1], Pos(header.source, token.offset))


class _Disk:
    """Paths start at the root, and `pos` is the import or embed that asks.

    Only what is surely absent is passed over, since an apply destroys whatever a lost file declared.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._sizes: dict[str, int] = {}
        self._total = 0
        self._headers: dict[str, list[File]] = {}

    def headers(self, directory: str, pos: Pos) -> list[File]:
        """A directory is asked again for each package below it."""
        if directory not in self._headers:
            paths = self.cue_files(directory, pos)
            self._headers[directory] = [parse_header(Source(path, self.cue(path, pos))) for path in paths]
        return self._headers[directory]

    def cue_files(self, directory: str, pos: Pos) -> list[str]:
        names = [name for name in self._names(directory, pos) if is_loaded(name) and name not in _LOCK_FILES]
        paths = [posixpath.join(directory, name) for name in names]
        return [path for path in paths if not self._is_directory(path, pos)]

    def named_by(self, embed: Embed, pos: Pos) -> list[str]:
        paths = [embed.directory]
        for step in embed.steps:
            if step.wildcard is None:
                paths = [posixpath.join(path, step.text) for path in paths]
                continue
            for path in paths:
                self._refuse_loop(path, embed.directory, pos)
            paths = [posixpath.join(p, n) for p in paths for n in self._names(p, pos) if step.matches(n)]
        found = [path for path in paths if self.has(path, pos)]
        return [path for path in found if not (embed.is_glob and self._is_directory(path, pos))]

    def has(self, path: str, pos: Pos) -> bool:
        """A broken link counts, so that reading it says what is wrong."""
        return self._stat(path, pos, follow_symlinks=False) is not None

    def cue(self, path: str, pos: Pos) -> str:
        return decoded(self.read(path, pos), path, InvalidSpec)

    def read(self, path: str, pos: Pos) -> bytes:
        if HALF_CHARACTER.search(path):
            raise error_at(pos, f"the name {quote(path)} is not UTF-8", "Rename the file.")
        file = self._root / path
        try:
            mode = file.stat().st_mode
            if not stat.S_ISREG(mode):  # opening a pipe or a terminal would wait for a writer
                kind = _NOT_PLAIN.get(stat.S_IFMT(mode), "a device")
                raise error_at(pos, f"cannot read {path}: it is {kind}", "It must be a plain file.")
            with file.open("rb") as opened:
                content = bytes_within(SPEC_FILE, opened, path, InvalidSpec)
        except OSError as error:
            raise self._unreadable(path, error, pos) from None
        self._total += len(content) - self._sizes.get(path, 0)
        self._sizes[path] = len(content)
        if self._total > WHOLE_SPEC.size:
            what = WHOLE_SPEC.passed_by(f"with {path}, the spec")
            raise error_at(pos, what, "Embed fewer or smaller files.")
        return content

    def _names(self, directory: str, pos: Pos) -> list[str]:
        try:
            return sorted(os.listdir(self._root / directory)) if self._is_directory(directory, pos) else []
        except OSError as error:
            raise self._unreadable(directory, error, pos) from None

    def _refuse_loop(self, directory: str, start: str, pos: Pos) -> None:
        """Through a link back, each wildcard would multiply the same files."""
        if (own := self._stat(directory, pos)) is None or not stat.S_ISDIR(own.st_mode):
            return
        outer = directory
        while outer != start:
            outer = posixpath.dirname(outer)
            if (other := self._stat(outer, pos)) is not None and os.path.samestat(own, other):
                hint = "Remove the link, or write a glob that passes it by."
                raise error_at(pos, f"cannot read {directory}: it links to a directory that holds it", hint)

    def _is_directory(self, path: str, pos: Pos) -> bool:
        found = self._stat(path, pos)
        return found is not None and stat.S_ISDIR(found.st_mode)

    def _stat(self, path: str, pos: Pos, *, follow_symlinks: bool = True) -> os.stat_result | None:
        try:
            return (self._root / path).stat(follow_symlinks=follow_symlinks)
        except (FileNotFoundError, NotADirectoryError, ValueError):  # no name holds a zero byte
            return None
        except OSError as error:
            raise self._unreadable(path, error, pos) from None

    def _unreadable(self, path: str, error: OSError, pos: Pos) -> InvalidSpec:
        hint = "Check its permissions and, if it is a link, its target."
        if error.errno == errno.ENAMETOOLONG:
            hint = "Check the name: no file here can have it."
        return error_at(pos, f"cannot read {path or self._root}: {error.strerror}", hint)
