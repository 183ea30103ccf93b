"""Reading from disk the files that a spec is made of."""

import base64
import codecs
import glob
import posixpath
from pathlib import Path

from ..domain.errors import InvalidSpec, SourcePosition
from .cue.embedding import BINARY_PREFIX, embed_of
from .cue.packages import MODULE_FILE, directories_of, is_loaded, module_path, split_import
from .cue.parser import parse_header
from .cue.scanner import scan
from .cue.source import Pos, Source
from .cue.syntax import Attribute, File
from .provider_imports import SUPPLIED_PREFIX

_LOCK_FILES = ("deed.lock.cue", "pravo.lock.cue")
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def read_files(root: Path) -> dict[str, str]:
    """The root package, all that it imports and all that those embed, by path from the root."""
    files: dict[str, str] = {}
    if (root / MODULE_FILE).is_file():
        files[MODULE_FILE] = _read_cue(root, MODULE_FILE)
    module = module_path(files.get(MODULE_FILE))
    if not _cue_files(root, ""):
        raise InvalidSpec(
            f"there is no .cue file in {root}",
            hint="Write a spec there, such as main.cue, or name its directory with -C DIR.",
        )
    wanted: list[tuple[str, str | None]] = [("", None)]  # a directory, and a package in it or any
    for directory, package in wanted:
        for path in _cue_files(root, directory):
            if path in files:
                continue
            text = _read_cue(root, path)
            header = parse_header(Source(path, text))
            if package not in (None, header.package):
                continue
            files[path] = text
            files |= {
                name: _read_embedded(root, name) for name in _embedded(root, header) if name not in files
            }
            for each in header.imports:
                path, name = split_import(each.path)
                if not path.startswith(SUPPLIED_PREFIX):
                    wanted += [(d, name) for d in directories_of(path, module) if (d, name) not in wanted]
    return dict(sorted(files.items()))


def _cue_files(root: Path, directory: str) -> list[str]:
    try:
        names = sorted(entry.name for entry in (root / directory).iterdir() if not entry.is_dir())
    except (FileNotFoundError, NotADirectoryError):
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


def _read_bytes(root: Path, path: str) -> bytes:
    try:
        return (root / path).read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: str, error: OSError) -> InvalidSpec:
    return InvalidSpec(
        f"cannot read {path}: {error.strerror}",
        hint="Check its permissions and, if it is a link, its target.",
    )


def _read_embedded(root: Path, path: str) -> str:
    content = _read_bytes(root, path)
    try:
        if not content.startswith(BINARY_PREFIX.encode()):
            return content.decode()
    except UnicodeDecodeError:
        pass
    return BINARY_PREFIX + base64.b64encode(content).decode()


def _read_cue(root: Path, path: str) -> str:
    content = _read_bytes(root, path)
    encoding = next((name for mark, name in _WIDE_ENCODINGS.items() if content.startswith(mark)), "utf-8-sig")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise _not_text(path, content, error.start) from None
    if "\0" in text:
        raise _not_text(path, content, content.index(b"\0"))
    return text.replace("\r\n", "\n")


def _not_text(path: str, content: bytes, offset: int) -> InvalidSpec:
    position = SourcePosition(
        path, content.count(b"\n", 0, offset) + 1, offset - content.rfind(b"\n", 0, offset)
    )
    return InvalidSpec(f"{path} is not UTF-8 text", where=[position], hint="Save it with the encoding UTF-8.")
