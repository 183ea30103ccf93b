"""Inputs from the command line: `@tag` on fields and `@if` on files."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ...domain.address import quote
from ...domain.errors import did_you_mean
from . import limits
from .attributes import arguments_of
from .errors import CueError, error_at
from .operators import negate
from .parser import parse_expression, parse_literal
from .source import Pos, Source
from .syntax import Atom, Binary, Conjunction, Expr, Field, File, Name, Unary
from .vertex import UnsetTag

SYSTEM_VARIABLES = ("now", "os", "arch", "cwd", "username", "hostname", "rand")
_TYPES = ("string", "int", "number", "bool")
_BOOLS = {
    **dict.fromkeys(["1", "t", "T", "true", "TRUE", "True"], True),
    **dict.fromkeys(["0", "f", "F", "false", "FALSE", "False"], False),
}


class Tags:
    """A tag that was given without a value, as `-t prod`, has the empty string."""

    def __init__(
        self, values: Mapping[str, str] | None = None, system: Mapping[str, str] | None = None
    ) -> None:
        self.values = values or {}
        self.system = system or {}
        self.declared: set[str] = set()

    def is_on(self, name: str) -> bool:
        self.declared.add(name)
        return name in self.values and _BOOLS.get(self.values[name], True)

    def inject(self, field: Field, *, is_root: bool) -> None:
        for attribute in field.attributes:
            if attribute.name != "tag" or not is_root:
                continue
            bare, named = arguments_of(attribute)
            kind, variable, pos = named.get("type", "string"), named.get("var"), attribute.pos
            if not bare:
                raise error_at(pos, "@tag needs a name", "Write @tag(name).")
            if kind not in _TYPES:
                raise error_at(
                    pos, f"invalid type {quote(kind)} for a tag", f"Use one of {', '.join(_TYPES)}."
                )
            name, shorts = bare[0], list(filter(None, named.get("short", "").split("|")))
            self.declared.update([name, *shorts])
            texts = [short for short in shorts if self.values.get(short) == ""]
            texts += [self.values[name]] if name in self.values else []
            terms: list[Expr] = [Atom(pos, _typed(text, kind, name, pos)) for text in texts]
            if not terms and variable and self.system and variable not in SYSTEM_VARIABLES:
                hint = f"Use one of {', '.join(SYSTEM_VARIABLES)}, or give the tag with -t."
                raise error_at(pos, f"there is no tag variable {quote(variable)}", hint)
            if not terms and variable and variable in self.system:
                value = _typed(self.system[variable], "int" if variable == "rand" else "string", name, pos)
                terms = [Atom(pos, value)]
            field.value = Conjunction(field.value.pos, [field.value, *(terms or [UnsetTag(pos, name)])])

    def check_all_used(self) -> None:
        for name in self.values:
            if name not in self.declared:
                hint = did_you_mean(name, self.declared) or "Declare it on a field: name: string @tag(name)."
                raise CueError(f"no field takes the tag {quote(name)}", hint=hint)


def _typed(text: str, kind: str, name: str, pos: Pos) -> Any:
    if kind == "string":
        return text
    if kind == "bool":
        value = _BOOLS.get(text)
    else:
        literal = parse_literal(text.removeprefix("-"))
        value = literal.value if literal else None
        if type(value) not in ((int,) if kind == "int" else (int, Decimal)):
            value = None
        elif value is not None and text.startswith("-"):
            value = negate(value)
    if value is None:
        example = "true" if kind == "bool" else "3"
        raise error_at(
            pos, f"the value of the tag {name} is not of type {kind}", f"For example: -t {name}={example}"
        )
    return value


def is_included(header: File, tags: Tags) -> bool:
    for attribute in header.attributes:
        if attribute.name == "ignore":
            return False
        if attribute.name == "if":
            try:
                with limits.deep_calls():
                    return _holds(parse_expression(Source("", attribute.body, generated=True)), tags)
            except CueError:
                what = "@if takes tag names joined by !, && and ||"
                raise error_at(attribute.pos, what, "For example: @if(prod && !debug)") from None
    return True


def _holds(condition: Expr, tags: Tags) -> bool:
    if isinstance(condition, Name):
        return tags.is_on(condition.name)
    if isinstance(condition, Unary) and condition.operator == "!":
        return not _holds(condition.operand, tags)
    if isinstance(condition, Binary) and condition.operator in ("&&", "||"):
        sides = _holds(condition.left, tags), _holds(condition.right, tags)
        return all(sides) if condition.operator == "&&" else any(sides)
    raise CueError("not a condition")
