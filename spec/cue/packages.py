"""Packages: which files make one, and how they become a vertex."""

import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from ...domain.errors import did_you_mean
from . import limits
from .compiler import Compiler
from .embedding import embed
from .errors import CueError, error_at
from .evaluator import Evaluator
from .parser import parse_expression, parse_file, parse_header
from .source import Pos, Source
from .stdlib import PACKAGES
from .syntax import Atom, Expr, Field, File, Import, Label, StructLit
from .tags import Tags, is_included
from .vertex import DIRECT, NO_ENV, Env, Vertex

MODULE_FILE = "cue.mod/module.cue"
VENDORED = ("cue.mod/gen", "cue.mod/pkg", "cue.mod/usr")


def is_loaded(name: str) -> bool:
    """Whether a file of this name, without its directory, is part of a package."""
    return name.endswith(".cue") and name[0] not in "._" and not name.endswith(("_tool.cue", "_test.cue"))


def loaded_by_directory(paths: Iterable[str]) -> dict[str, list[str]]:
    directories: dict[str, list[str]] = {}
    for path in sorted(paths):
        directory, name = posixpath.split(path)
        if is_loaded(name):
            directories.setdefault(directory, []).append(path)
    return directories


def module_path(text: str | None) -> str | None:
    """From the text of `cue.mod/module.cue`, without its major version."""
    if text is None:
        return None
    for declaration in parse_file(Source(MODULE_FILE, text)).body.declarations:
        if isinstance(declaration, Field) and declaration.label == "module":
            value = declaration.value
            if isinstance(value, Atom) and isinstance(value.value, str):
                return value.value.partition("@")[0] or None
    return None


def split_import(written: str) -> tuple[str, str]:
    """The path without its version, and the package's name."""
    path, _, name = written.partition(":")
    path = path.partition("@")[0]
    return path, name or path.rpartition("/")[2]


def directories_of(path: str, module: str | None) -> list[str]:
    """Where an imported package's files may be. In the module, those of its parents count too."""
    if len(path) > limits.PATH_LENGTH or "\\" in path or {"", ".", ".."}.intersection(path.split("/")):
        return []
    if module is not None and (path == module or path.startswith(module + "/")):
        steps = path[len(module) :].split("/")[1:]
        return ["/".join(steps[:length]) for length in range(len(steps) + 1)]
    return [f"{base}/{path}" for base in VENDORED]


@dataclass
class Package:
    key: str
    root: Vertex
    files: list[File] = field(default_factory=list)
    fields: dict[str, Label] = field(default_factory=dict)


class Program:
    """A root package and all that it imports.

    `supplied` gives the package at an import path where the host has one: an expression, or CUE text.
    `sources` are the root package's, where they are not among `files`.
    """

    def __init__(
        self,
        files: Mapping[str, str],
        tags: Tags | None = None,
        supplied: Callable[[Import], Expr | Source | None] = lambda _: None,
        sources: list[Source] | None = None,
    ) -> None:
        self.files = files
        self.tags = tags or Tags()
        self.supplied = supplied
        self.module = module_path(files.get(MODULE_FILE))
        self.packages: dict[str, Package] = {}
        self.importing: list[str] = []
        self.evaluator = Evaluator(lambda key: self.packages[key].root)
        self.directories = loaded_by_directory(files)
        self._included: dict[str, list[File]] = {}
        with self.evaluator.running():
            self.main = self._build("", sources or self._root_sources())
        self.tags.check_all_used()

    @property
    def root(self) -> Vertex:
        return self.main.root

    @property
    def package_name(self) -> str | None:
        """None where the root's files have no package clause."""
        return next((file.package for file in self.main.files), None)

    def expression(self, text: str) -> Vertex:
        """An expression in the root package's scope. The standard library needs no import there."""
        expr = parse_expression(Source("expression", text, generated=True))
        library = {path.rpartition("/")[2]: path for path in PACKAGES}
        imports = {name: path for name, path in library.items() if name not in self.main.fields}
        compiled = Compiler(self.main.fields, imports).free_expression(expr)
        return self.evaluator.anonymous(compiled, Env(NO_ENV, self.evaluator.default(self.root)))

    def _headers(self, directory: str) -> list[File]:
        """A directory is asked again for each package below it."""
        if directory not in self._included:
            headers = (
                parse_header(Source(path, self.files[path])) for path in self.directories.get(directory, ())
            )
            self._included[directory] = [header for header in headers if is_included(header, self.tags)]
        return self._included[directory]

    def _root_sources(self) -> list[Source]:
        headers = self._headers("")
        if not headers and (paths := self.directories.get("")):
            raise CueError(
                "every .cue file in the directory is left out by its @if or @ignore",
                where=[Pos(Source(path, self.files[path]), 0).resolved() for path in paths],
                hint="Set the tag that it asks for, as in -t prod.",
            )
        named = {header.package: header for header in headers if header.package not in (None, "_")}
        if len(named) > 1:
            raise CueError(
                f"the directory holds more than one package: {', '.join(map(str, named))}",
                where=[Pos(header.source, 0).resolved() for header in named.values()],
                hint="Give every .cue file in the directory the same package clause.",
            )
        loose = [header for header in headers if header.package not in named]
        if named and loose:
            raise CueError(
                f"{loose[0].source.name} has no package clause, so it would be left out",
                where=[Pos(loose[0].source, 0).resolved()],
                hint=f"Begin it with `package {next(iter(named))}`, or its name with _ to leave it out.",
            )
        return [header.source for header in headers]

    def _build(self, key: str, sources: list[Source]) -> Package:
        package = Package(key, Vertex(None, None, []), [parse_file(source, key) for source in sources])
        self.evaluator.budget.allow(sum(len(source.text) for source in sources) * limits.STEPS_PER_CHARACTER)
        for file in package.files:
            for declaration in file.body.declarations:
                if isinstance(declaration, Field) and declaration.identifier:
                    package.fields[declaration.identifier] = declaration.label
        self.importing.append(key)
        for file in package.files:
            package.root.conjuncts.append((self._compile(package, file), NO_ENV, DIRECT))
        self.importing.pop()
        self.packages[key] = package
        return package

    def _compile(self, package: Package, file: File) -> StructLit:
        names: dict[str, Import] = {}
        declared = {each.identifier for each in file.body.declarations if type(each) is Field}
        for each in file.imports:
            name = each.alias or split_import(each.path)[1]
            if name in names or name in declared:
                raise error_at(
                    each.pos, f"{name} is both an import and another name", "Give the import an alias."
                )
            names[name] = each
        compiler = Compiler(package.fields, {name: self.import_package(each) for name, each in names.items()})
        body = compiler.file(file.body)
        for name, each in names.items():
            if name not in compiler.used:
                raise error_at(each.pos, f'imported and not used: "{each.path}"', "Remove the import.")
        for tagged in compiler.attributed:
            self.tags.inject(tagged, is_root=not package.key)
            embed(tagged, file, self.files)
        return body

    def import_package(self, wanted: Import) -> str:
        path, name = split_import(wanted.path)
        if path in PACKAGES:
            return path
        key = f"{path}:{name}"
        if key in self.importing:
            loop = " -> ".join([*self.importing[self.importing.index(key) :], key])
            raise error_at(wanted.pos, f"import cycle: {loop}", "Move what both need to a third package.")
        if key in self.packages:
            return key
        supplied = self.supplied(wanted)
        if isinstance(supplied, Expr):
            self.packages[key] = Package(key, Vertex(None, None, [(supplied, NO_ENV, DIRECT)]))
        else:
            self._build(key, [supplied] if supplied else self._sources(wanted, path, name))
        return key

    def _sources(self, wanted: Import, path: str, name: str) -> list[Source]:
        directories = directories_of(path, self.module)
        headers = [header for directory in directories for header in self._headers(directory)]
        own = [
            h for h in headers if directories[0] != "" or posixpath.dirname(h.source.name) == directories[-1]
        ]
        if any(header.package == name for header in own):
            return [header.source for header in headers if header.package == name]
        if other := next((header.package for header in own if header.package), None):
            hint = f'That directory holds the package {other}: import "{path}:{other}".'
        elif not re.match(r"[^/]*\.", path):
            what = f'the standard package "{path}" does not exist, or deed does not support it'
            raise error_at(wanted.pos, what, did_you_mean(path, PACKAGES) or "See docs/cue-library.md.")
        elif directories[:1] == [""]:
            hint = f"There is no .cue file in {directories[-1] or '.'}."
        else:
            hint = (
                f"Module registries are not supported: copy the package to cue.mod/pkg/{path}. "
                f"A package of this project is imported under the module path in {MODULE_FILE}."
            )
        raise error_at(wanted.pos, f'cannot find package "{wanted.path}"', hint)
