"""What variables are given, and what they then are."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ....domain.address import format_address
from ....domain.errors import InvalidSpec
from ..errors import Pos, SecretSource, error_at, near, position_of
from ..files import ProjectFiles
from ..functions.encodings import json_text
from ..syntax.parser import parse_expression
from ..syntax.tree import Block
from ..values.types import DYNAMIC, PRIMITIVES
from ..values.value import SENSITIVE_MARKS, Misfit, Value, all_marks, is_ephemeral, null, string, unknown
from .blocks import Module, Variable
from .constants import constant
from .contents import only, shown
from .modules import file_text, parse_body

# No flag or environment variable can hold a zero byte.
NULL_TEXT, UNSET_TEXT = "\0null", "\0unset"

_DEFAULT_FILES = ("terraform.tfvars", "terraform.tfvars.json")
_AUTOMATIC_ENDINGS = (".auto.tfvars", ".auto.tfvars.json")


class Var(NamedTuple):
    """`--var NAME=TEXT`"""

    name: str
    text: str


class VarFile(NamedTuple):
    """`--var-file NAME`"""

    name: str
    text: str


@dataclass(frozen=True, slots=True)
class Inputs:
    """All that a configuration's meaning depends on, apart from files and providers."""

    arguments: tuple[Var | VarFile, ...] = ()  # in the order of the command line, where the last counts
    environment: Mapping[str, str] = field(default_factory=dict)  # only TF_VAR_NAME is read
    workspace: str = "default"
    system: Mapping[str, str] = field(default_factory=dict)  # cwd (the root), home and now
    withheld: frozenset[str] = frozenset()  # ephemeral variables that were given when a snapshot was made
    may_lack_values: bool = False  # a variable with no value is then unknown, and no error
    reads_automatic_files: bool = True  # terraform.tfvars and its like


class Assignment(NamedTuple):
    value: Value
    pos: Pos | None  # None for a flag or the environment


def automatic_files(files: ProjectFiles) -> list[str]:
    found = files.files_ending_in(".", (*_DEFAULT_FILES, *_AUTOMATIC_ENDINGS))
    return [path for path in _DEFAULT_FILES if path in found] + [
        path for path in found if path.endswith(_AUTOMATIC_ENDINGS)
    ]


def root_assignments(
    module: Module, files: ProjectFiles, inputs: Inputs, notes: list[str]
) -> dict[str, Assignment]:
    written: dict[str, Assignment | str] = {
        name: inputs.environment[f"TF_VAR_{name}"]
        for name in module.variables
        if f"TF_VAR_{name}" in inputs.environment
    }
    paths = automatic_files(files) if inputs.reads_automatic_files else []
    for argument in (*(VarFile(path, file_text(files, path)) for path in paths), *inputs.arguments):
        if isinstance(argument, VarFile):
            written |= _from_file(module, argument, notes)
        elif argument.name in module.variables:
            written[argument.name] = argument.text
        else:
            hint = near(argument.name, module.variables, "Declare it in a variable block.")
            raise InvalidSpec(f"--var {shown(argument.name)}: there is no such variable", hint=hint)
    for name, variable in module.variables.items() if inputs.may_lack_values else ():
        if variable.default is None and not variable.ephemeral:
            written.setdefault(name, Assignment(unknown(variable.constraint.type.plain), None))
    return {
        name: from_text(module.variables[name], each) if isinstance(each, str) else each
        for name, each in written.items()
    }


def _from_file(module: Module, file: VarFile, notes: list[str]) -> dict[str, Assignment]:
    source = SecretSource(file.name, file.text)
    body = parse_body(source)
    assigned = {}
    for name, attribute in only(
        Block("a variables file", [], body, Pos(source, 0)), body.attributes
    ).attributes.items():
        if name in module.variables:
            assigned[name] = Assignment(constant(attribute.constant()), attribute.pos)
        else:
            said = f"{position_of(attribute.pos)}: there is no variable named {shown(name)}."
            notes.append(f"{said} {near(name, module.variables, 'It is ignored.')}")
    return assigned


def from_text(variable: Variable, text: str) -> Assignment:
    if text == NULL_TEXT:
        return Assignment(null(DYNAMIC), None)
    try:
        text.encode()
        if variable.is_text:
            return Assignment(string(text), None)
        return Assignment(constant(parse_expression(SecretSource("", text, generated=True))), None)
    except UnicodeEncodeError:
        raise error_at(variable.pos, f"the value given for var.{variable.name} is not UTF-8 text") from None
    except InvalidSpec:
        what = f"the value given for var.{variable.name} is not an HCL value"
        raise error_at(
            variable.pos, what, """Write it as in a file, quoted for the shell: '["a", "b"]'."""
        ) from None


def json_of(name: str, given: Assignment) -> str:
    try:
        return json_text(given.value)
    except Misfit as misfit:
        raise error_at(given.pos, f"invalid value for var.{name}: {misfit.what}") from None


def text_of(variable: Variable, given: Assignment) -> str:
    """As TF_VAR_NAME would give the same value."""
    value = _accepted(variable, given, f"var.{variable.name}")
    if value.is_null:
        return NULL_TEXT
    if variable.is_text and value.kind == "string":
        return value.data
    text = json_of(variable.name, Assignment(value, given.pos))
    if variable.is_text and value.kind not in PRIMITIVES:
        raise error_at(variable.pos, f"var.{variable.name} is ephemeral and has no type", "Declare its type.")
    return text.replace("${", "$${").replace("%{", "%%{")


def final_value(variable: Variable, given: Assignment | None, address: str) -> Value:
    """Converted and marked. `address` is the variable's own, within its module."""
    if given is None:
        if variable.default is None:
            hint = (
                f"Give it with --var {variable.name}=VALUE, in a .tfvars file, or in TF_VAR_{variable.name}."
            )
            raise error_at(variable.pos, f"{address} has no value", hint)
        value = variable.default
    else:
        value = _accepted(variable, given, address)
    if variable.sensitive:
        value = value.marked(SENSITIVE_MARKS)
    return value.marked(frozenset({address})) if variable.ephemeral else value


def _accepted(variable: Variable, given: Assignment, address: str) -> Value:
    is_secret = variable.sensitive or variable.ephemeral
    try:
        if not variable.ephemeral and is_ephemeral(all_marks(given.value)):
            raise Misfit(
                "it is ephemeral, and the variable is not", "Set `ephemeral = true` on the variable."
            )
        value = variable.constraint.apply(given.value)
        if variable.nullable or not value.is_null:
            return value
        if variable.default is None:
            raise Misfit("it is null, and nullable is false")
    except Misfit as misfit:
        place = (
            f" at {format_address(misfit.path)}"
            if misfit.path and not (is_secret or given.value.has_marks)
            else ""
        )
        what = f"invalid value for {address}{place}: {misfit.what}"
        hint = misfit.hint or (
            None if given.pos else f"Check --var {variable.name} and TF_VAR_{variable.name}."
        )
        raise error_at(given.pos, what, hint, also=[variable.pos], hides_literals=is_secret) from None
    return variable.default
