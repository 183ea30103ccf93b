"""`@embed`: the content of other files, as the value of a field."""

import posixpath
import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ...domain.address import quote
from ...domain.text_input import decoded
from . import limits
from .attributes import arguments_of
from .calls import Function
from .errors import CueError, error_at
from .source import Pos
from .stdlib import package_members
from .stdlib.path import compiled_glob
from .syntax import Atom, Attribute, Call, Conjunction, Expr, Field, File
from .vertex import Data

_EXTENSIONS = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".txt": "text"}
_ENCODINGS = ("json", "yaml", "toml")
# A file that is not UTF-8 is held as this, and then its bytes in base64.
BINARY_PREFIX = "\0base64:"


def held_text(content: bytes) -> str:
    """An embedded file as a snapshot holds it: byte for byte, since it may become a file again."""
    with suppress(UnicodeDecodeError):
        if not content.startswith(BINARY_PREFIX.encode()):
            return content.decode()
    return BINARY_PREFIX + b64encode(content).decode()


def held_content(text: str) -> bytes:
    return b64decode(text.removeprefix(BINARY_PREFIX)) if text.startswith(BINARY_PREFIX) else text.encode()


class Step(NamedTuple):
    """What stands between two slashes."""

    text: str
    wildcard: Any = None  # compiled, if it has one

    def matches(self, name: str) -> bool:
        if self.wildcard is None:
            return name == self.text
        is_hidden = name[0] == "." and self.text[0] != "."
        return not is_hidden and self.wildcard.fullmatch(name.encode(errors="replace").decode()) is not None


class Embed(NamedTuple):
    directory: str  # of the file that asks
    pattern: str  # from that directory
    steps: list[Step]  # of the pattern
    is_glob: bool
    type: str | None
    allow_empty: bool

    def matching(self, paths: Collection[str]) -> dict[str, str]:
        """Those of the paths, which start at the root, that it names: each by its path from the directory."""
        prefix = posixpath.join(self.directory, "")
        if not self.is_glob:
            return {self.pattern: prefix + self.pattern} if prefix + self.pattern in paths else {}
        below = {path.removeprefix(prefix): path for path in paths if path.startswith(prefix)}
        return {name: below[name] for name in sorted(name for name in below if self._matches(name))}

    def _matches(self, path: str) -> bool:
        names = path.split("/")
        return len(names) == len(self.steps) and all(map(Step.matches, self.steps, names))


def embed_of(attribute: Attribute) -> Embed:
    pos, (bare, named) = attribute.pos, arguments_of(attribute)
    is_glob, allow_empty = "glob" in named, "allowEmptyGlob" in bare
    if ("file" in named) == is_glob:
        raise error_at(pos, "@embed needs either file= or glob=", 'Write @embed(file="a.json").')
    if allow_empty and not is_glob:
        raise error_at(pos, "allowEmptyGlob is only for glob=", "Remove it, or write glob= for file=.")
    pattern = named["glob" if is_glob else "file"]
    parts = pattern.split("/")
    if any(part in ("", ".", "..") for part in parts) or re.search(r"\\|\*\*|[\0\ud800-\udfff]", pattern):
        hint = "Name a file at or below this file's directory, without ./, ../ or **."
        raise error_at(pos, f"@embed cannot read {quote(pattern)}", hint)
    if len(pattern) > limits.PATH_LENGTH:
        what = f"the path in @embed passes the limit of {limits.PATH_LENGTH:,} characters"
        raise error_at(pos, what, "Check that it is a path, and not the file's content.")
    try:
        steps = [Step(p, compiled_glob(p) if is_glob and re.search(r"[*?\[]", p) else None) for p in parts]
    except ValueError:
        hint = "A glob has *, ?, [a-z] and [^a-z]. Write [[] for a plain [."
        raise error_at(pos, f"the glob {quote(pattern)} is not well formed", hint) from None
    return Embed(posixpath.dirname(pos.source.name), pattern, steps, is_glob, named.get("type"), allow_empty)


def embed(field: Field, file: File, files: Mapping[str, str]) -> None:
    for attribute in field.attributes:
        if attribute.name != "embed":
            continue
        pos = attribute.pos
        if not any(each.name == "extern" and each.body.strip('" ') == "embed" for each in file.attributes):
            raise error_at(
                pos, "@embed is not turned on in this file", "Put @extern(embed) on its first line."
            )
        wanted = embed_of(attribute)
        paths = wanted.matching(files)
        if not paths and not wanted.allow_empty:
            raise error_at(pos, f"@embed found no file {quote(wanted.pattern)}", "Check the path.")
        values = {name: _decoded(path, files[path], wanted.type, pos) for name, path in paths.items()}
        value = Data(pos, values) if wanted.is_glob else values[wanted.pattern]
        field.value = Conjunction(field.value.pos, [field.value, value])


def _decoded(path: str, text: str, kind: str | None, pos: Pos) -> Expr:
    kind = kind or _EXTENSIONS.get(posixpath.splitext(path)[1])
    content = held_content(text)
    if kind == "binary":
        return Atom(pos, content)
    if text.startswith(BINARY_PREFIX) and kind not in _ENCODINGS:
        raise error_at(pos, f"{quote(path)} is not UTF-8 text", "Embed it with type=binary.")
    if kind == "text":
        return Atom(pos, text)
    if kind not in _ENCODINGS:
        hint = "Add type=json, yaml, toml, text or binary."
        raise error_at(pos, f"@embed cannot tell how to read {quote(path)}", hint)
    unmarshal: Any = package_members(f"encoding/{kind}")["Unmarshal"]
    return Call(pos, Function(pos, unmarshal.builtin), [Atom(pos, decoded(content, path, CueError))])
