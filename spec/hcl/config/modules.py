"""From a directory's files to a module."""

import posixpath

from ....domain.config.terraform_inputs import MODULE_ENDINGS
from ....domain.errors import InvalidSpec, SourcePosition
from .. import is_module_file
from ..errors import Pos, Source, error_at
from ..files import ProjectFiles
from ..syntax.json_syntax import parse_json_file
from ..syntax.parser import parse_file
from ..syntax.scanner import is_name
from ..syntax.tree import Block, Body
from . import decoding
from .blocks import Check, Module
from .constants import text
from .contents import at_most_one, only, shown
from .overrides import overridden
from .settings import take_settings

_TOP_LEVEL = {
    **dict.fromkeys(("terraform", "locals", "moved", "removed", "import"), 0),
    **dict.fromkeys(("variable", "output", "module", "provider", "check"), 1),
    **dict.fromkeys(("resource", "data", "ephemeral"), 2),
}


def module_files(files: ProjectFiles, directory: str) -> list[str]:
    """In order. `x.tofu` hides `x.tf`."""
    found = dict.fromkeys(files.files_ending_in(directory, MODULE_ENDINGS))
    return [
        path for path in found if is_module_file(posixpath.basename(path)) and _twin_of(path) not in found
    ]


def _twin_of(path: str) -> str | None:
    stem, is_json = path.removesuffix(".json"), path.endswith(".json")
    return f"{stem.removesuffix('.tf')}.tofu{'.json' * is_json}" if stem.endswith(".tf") else None


def _is_override(path: str) -> bool:
    stem = posixpath.basename(path).removesuffix(".json").rpartition(".")[0]
    return stem == "override" or stem.endswith("_override")


def file_text(files: ProjectFiles, path: str) -> str:
    if (content := files.read(path)) is None:
        raise InvalidSpec(
            f"cannot read {shown_path(path)}: it is not a plain file",
            hint="If it is a link, check its target.",
        )
    return text_of_file(content, path)


def text_of_file(content: bytes, path: str) -> str:
    """Line ends stay as they are, since a heredoc's are part of its value."""
    try:
        return content.decode()
    except UnicodeDecodeError as fault:
        where = [SourcePosition(path, content.count(b"\n", 0, fault.start) + 1, 1)]
        raise InvalidSpec(
            f"{shown_path(path)} is not UTF-8 text", where=where, hint="Save it with the encoding UTF-8."
        ) from None


def shown_path(path: str) -> str:
    return path if path.isprintable() else shown(path)


def parse_body(source: Source) -> Body:
    return parse_json_file(source) if source.name.endswith(".json") else parse_file(source)


def read_module(files: ProjectFiles, directory: str, paths: list[str]) -> Module:
    reader = _Reader(Module(directory))
    for path in sorted(paths, key=_is_override):
        source, overrides = Source(path, file_text(files, path)), _is_override(path)
        for block in only(Block("a file", [], parse_body(source), Pos(source, 0)), (), _TOP_LEVEL).blocks:
            reader.take(block, overrides=overrides)
    return reader.finished()


class _Reader:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._named: dict[tuple[str, ...], Block] = {}

    def take(self, block: Block, *, overrides: bool) -> None:
        module = self._module
        if overrides and block.type in ("moved", "removed", "import", "check"):
            raise error_at(
                block.pos, f"{block.type} cannot be in an override file", "Move it to another file."
            )
        match block.type:
            case "terraform":
                take_settings(module, block, overrides=overrides)
            case "locals":
                self._take_locals(block, overrides=overrides)
            case "moved":
                module.moved.append(decoding.moved(block))
            case "removed":
                module.removed.append(decoding.removed(block))
            case "import":
                module.imports.append(decoding.import_block(block))
            case _:
                self._take_named(block, overrides=overrides)

    def _take_named(self, block: Block, *, overrides: bool) -> None:
        alias = text(block.body.attributes.get("alias")) if block.type == "provider" else ""
        name = (block.type, *block.labels, alias) if alias else (block.type, *block.labels)
        base = self._named.get(name)
        # A provider with no block is as one with an empty block, so that can be overridden too.
        if (base is None) == overrides and not (overrides and block.type == "provider" and not alias):
            raise _clash(f"{block.type} {'.'.join(map(shown, name[1:]))}", block.pos, base and base.pos)
        self._named[name] = overridden(base, block) if base else block

    def _take_locals(self, block: Block, *, overrides: bool) -> None:
        for name, attribute in only(block, block.body.attributes).attributes.items():
            base = self._module.locals.get(name)
            if (base is None) == overrides:
                raise _clash(f"local.{shown(name)}", attribute.pos, base and base.pos)
            if not is_name(name):
                raise error_at(attribute.pos, f"{shown(name)} is not a valid name")
            self._module.locals[name] = attribute

    def finished(self) -> Module:
        module = self._module
        for block in self._named.values():
            match block.type:
                case "resource" | "data" | "ephemeral":
                    resource = decoding.resource(block, block.type)
                    module.resources[".".join(resource.steps)] = resource
                case "variable":
                    module.variables[block.labels[0]] = decoding.variable(block)
                case "output":
                    module.outputs[block.labels[0]] = decoding.output(block)
                case "module":
                    module.calls[block.labels[0]] = decoding.module_call(block)
                case "provider":
                    provider = decoding.provider_block(block)
                    module.providers[provider.name] = provider
        for block in self._named.values():
            if block.type == "check":
                self._take_check(block)
        return module

    def _take_check(self, block: Block) -> None:
        body, name = only(block, (), {"data": 2, "assert": 0}), decoding.name_of(block)
        if not (assertions := decoding.conditions(body.blocks, "assert")):
            raise error_at(block.pos, "a check needs an assert block")
        self._module.checks.append(Check(name, block.pos, assertions))
        if written := at_most_one(body.blocks, "data"):
            data = decoding.resource(written, "data")
            data.check, address = name, ".".join(data.steps)
            if data.repetition:
                raise error_at(
                    data.repetition.expression.pos,
                    f"a data source in a check cannot have {data.repetition.kind}",
                )
            if (other := self._module.resources.setdefault(address, data)) is not data:
                raise _clash(address, data.pos, other.pos)


def _clash(name: str, pos: Pos, first: Pos | None) -> InvalidSpec:
    if first is None:
        return error_at(pos, f"there is no {name} to override", "Declare it in a file that is no override.")
    return error_at(pos, f"{name} is declared twice", "Rename one of the two.", also=[first])
