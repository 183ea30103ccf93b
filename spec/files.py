"""Reading from disk the files that a spec is made of."""

import base64
import glob
import posixpath
from contextlib import suppress
from pathlib import Path

from ..domain.address import HALF_CHARACTER, quote
from ..domain.errors import InvalidSpec
from ..domain.limits import SPEC_FILE, WHOLE_SPEC
from ..domain.saved_text import bytes_within, decoded
from .cue.embedding import BINARY_PREFIX, embed_of
from .cue.packages import MODULE_FILE, directories_of, is_loaded, module_path, split_import
from .cue.parser import parse_header
from .cue.scanner import scan
from .cue.source import Pos, Source
from .cue.syntax import Attribute, File
from .provider_imports import SUPPLIED_PREFIX

_LOCK_FILES = ("deed.lock.cue", "pravo.lock.cue")


def read_files(root: Path) -> dict[str, str]:
    """The root package, all that it imports and all that those embed, by path from the root."""
    files: dict[str, str] = {}
    disk = _Disk(root)
    if (root / MODULE_FILE).is_file():
        files[MODULE_FILE] = disk.cue(MODULE_FILE)
    module = module_path(files.get(MODULE_FILE))
    if not _cue_files(root, ""):
        raise InvalidSpec(
            f"there is no .cue file in {root}",
            hint="Write a spec there, such as main.cue, or name its directory with -C DIR.",
        )
    wanted: list[tuple[str, str | None]] = [("", None)]  # a directory, and a package in it or any
    asked = set(wanted)
    for directory, package in wanted:
        for path in _cue_files(root, directory):
            if path in files:
                continue
            text = disk.cue(path)
            header = parse_header(Source(path, text))
            if package not in (None, header.package):
                continue
            files[path] = text
            files |= {name: disk.embedded(name) for name in _embedded(root, header) if name not in files}
            for each in header.imports:
                path, name = split_import(each.path)
                if not path.startswith(SUPPLIED_PREFIX):
                    new = [(d, name) for d in directories_of(path, module) if (d, name) not in asked]
                    wanted += new
                    asked.update(new)
    return dict(sorted(files.items()))


def _cue_files(root: Path, directory: str) -> list[str]:
    try:
        names = sorted(entry.name for entry in (root / directory).iterdir() if not entry.is_dir())
    except (FileNotFoundError, NotADirectoryError, ValueError):  # no name holds a zero byte
        return []
    except OSError as error:
        raise _unreadable(directory or str(root), error) from None
    return [posixpath.join(directory, name) for name in names if is_loaded(name) and name not in _LOCK_FILES]


def _embedded(root: Path, header: File) -> list[str]:
    if not any(attribute.name == "extern" for attribute in header.attributes):
        return []
    paths = []
    for token in scan(header.source):
        if token.kind == "attribute" and token.value[0] == "embed":
            embed = embed_of(Attribute("embed", token.value[1], Pos(header.source, token.offset)))
            pattern = embed.pattern if embed.is_glob else glob.escape(embed.pattern)
            found = (root / embed.directory).glob(pattern)
            paths += embed.matching([path.relative_to(root).as_posix() for path in found if path.is_file()])
    return paths


class _Disk:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._sizes: dict[str, int] = {}
        self._total = 0

    def cue(self, path: str) -> str:
        return decoded(self._read(path), path, InvalidSpec)

    def embedded(self, path: str) -> str:
        """Byte for byte, since it may become a file again."""
        content = self._read(path)
        with suppress(UnicodeDecodeError):
            if not content.startswith(BINARY_PREFIX.encode()):
                return content.decode()
        return BINARY_PREFIX + base64.b64encode(content).decode()

    def _read(self, path: str) -> bytes:
        file = self._root / path
        if HALF_CHARACTER.search(path):
            raise InvalidSpec(f"the name {quote(path)} is not UTF-8", hint="Rename the file.")
        try:
            if file.is_fifo():  # opening it would wait for a writer
                raise InvalidSpec(f"cannot read {path}: it is a pipe", hint="Save the text in a plain file.")
            with file.open("rb") as opened:
                content = bytes_within(SPEC_FILE, opened, path, InvalidSpec)
        except OSError as error:
            raise _unreadable(path, error) from None
        self._total += len(content) - self._sizes.get(path, 0)
        self._sizes[path] = len(content)
        if self._total > WHOLE_SPEC.size:
            raise InvalidSpec(
                WHOLE_SPEC.passed_by(f"with {path}, the spec"), hint="Embed fewer or smaller files."
            )
        return content


def _unreadable(path: str, error: OSError) -> InvalidSpec:
    return InvalidSpec(
        f"cannot read {path}: {error.strerror}",
        hint="Check its permissions and, if it is a link, its target.",
    )
