"""`@embed`: the content of other files, as the value of a field."""

import posixpath
import re
from base64 import b64decode
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ...domain.address import quote
from ...domain.saved_text import decoded
from .attributes import arguments_of
from .calls import Function
from .errors import CueError, error_at
from .source import Pos
from .stdlib import PACKAGES, package_members
from .syntax import Atom, Attribute, Call, Conjunction, Expr, Field, File
from .vertex import Data

_EXTENSIONS = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".txt": "text"}
# A file that is not UTF-8 is held as this, and then its bytes in base64.
BINARY_PREFIX = "\0base64:"


class Embed(NamedTuple):
    directory: str  # of the file that asks
    pattern: str  # from that directory
    is_glob: bool
    type: str | None
    allow_empty: bool

    def matching(self, paths: Iterable[str]) -> list[str]:
        """Those of the paths, which start at the root, that it names."""
        wanted = posixpath.join(self.directory, self.pattern)
        if not self.is_glob:
            return [wanted] if wanted in paths else []
        return sorted(path for path in paths if _matches(path.split("/"), wanted.split("/")))


def _matches(steps: list[str], patterns: list[str]) -> bool:
    return len(steps) == len(patterns) and all(
        fnmatchcase(step, pattern) and (step[0] != "." or pattern[0] == ".")
        for step, pattern in zip(steps, patterns, strict=True)
    )


def embed_of(attribute: Attribute) -> Embed:
    bare, named = arguments_of(attribute)
    if ("file" in named) == ("glob" in named):
        raise error_at(attribute.pos, "@embed needs either file= or glob=", 'Write @embed(file="a.json").')
    pattern = named.get("file", named.get("glob", ""))
    if any(step in ("", ".", "..") for step in pattern.split("/")) or re.search(r"\\|\*\*|\0", pattern):
        hint = "Name a file at or below this file's directory, without ./, ../ or **."
        raise error_at(attribute.pos, f"@embed cannot read {quote(pattern)}", hint)
    directory = posixpath.dirname(attribute.pos.source.name)
    return Embed(directory, pattern, "glob" in named, named.get("type"), "allowEmptyGlob" in bare)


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
        values = {
            posixpath.relpath(path, wanted.directory or "."): _decoded(path, files[path], wanted.type, pos)
            for path in paths
        }
        value = Data(pos, values) if wanted.is_glob else values[wanted.pattern]
        field.value = Conjunction(field.value.pos, [field.value, value])


def _decoded(path: str, text: str, kind: str | None, pos: Pos) -> Expr:
    kind = kind or _EXTENSIONS.get(posixpath.splitext(path)[1])
    is_binary = text.startswith(BINARY_PREFIX)
    content = b64decode(text.removeprefix(BINARY_PREFIX)) if is_binary else text.encode()
    if kind == "binary":
        return Atom(pos, content)
    if is_binary and kind not in ("json", "yaml", "toml"):
        raise error_at(pos, f"{quote(path)} is not UTF-8 text", "Embed it with type=binary.")
    if kind == "text":
        return Atom(pos, text)
    if kind not in ("json", "yaml", "toml") or f"encoding/{kind}" not in PACKAGES:
        hint = "Add type=json, yaml, toml, text or binary."
        raise error_at(pos, f"@embed cannot tell how to read {quote(path)}", hint)
    unmarshal: Any = package_members(f"encoding/{kind}")["Unmarshal"]
    return Call(pos, Function(pos, unmarshal.builtin), [Atom(pos, decoded(content, path, CueError))])
