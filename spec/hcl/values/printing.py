"""Values and types as text, in the form that `tofu console` gives them."""

from .numbers import number_text
from .text import SPACES, go_quoted
from .types import COLLECTIONS, KEYED, PRIMITIVES, Type
from .value import SENSITIVE, Value


def value_text(value: Value, indent: str = "") -> str:
    if not value.known:
        return "(known after apply)"
    if value.marks:
        return "(sensitive value)" if SENSITIVE in value.marks else "(ephemeral value)"
    if value.data is None:
        return _null_text(value.type)
    if value.kind == "string":
        return _string_text(value.data, indent)
    if value.kind in PRIMITIVES:
        return number_text(value.data) if value.kind == "number" else "true" if value.data else "false"
    inner = indent + "  "
    if value.kind in KEYED:
        lines = [
            f"{_string_text(key, inner)} = {value_text(value.data[key], inner)}" for key in sorted(value.data)
        ]
    else:
        lines = [f"{value_text(each, inner)}," for each in value.data]
    text = _bracketed("{}" if value.kind in KEYED else "[]", lines, indent, inner)
    return f"to{value.kind}({text})" if value.kind in COLLECTIONS else text


def type_text(type: Type, indent: str = "") -> str:
    inner = indent + "    "
    if type.kind == "object":
        lines = [f"{name}: {type_text(each, inner)}," for name, each in type.attributes.items()]
        return f"object({_bracketed('{}', lines, indent, inner)})"
    if type.kind == "tuple":
        lines = [f"{type_text(each, inner)}," for each in type.elements]
        return f"tuple({_bracketed('[]', lines, indent, inner)})"
    if type.kind not in COLLECTIONS:
        return type.kind
    if type.element.kind in ("object", "tuple"):
        return type.kind + _bracketed("()", [f"{type_text(type.element, inner)},"], indent, inner)
    return f"{type.kind}({type_text(type.element, indent)})"


def _bracketed(brackets: str, lines: list[str], indent: str, inner: str) -> str:
    body = "".join([f"\n{inner}{line}" for line in lines])
    return f"{brackets[0]}{body}\n{indent}{brackets[1]}" if lines else brackets


def _null_text(type: Type) -> str:
    if type.kind in PRIMITIVES:
        return f"to{type.kind}(null)"
    if type.kind in COLLECTIONS:
        return f"to{type.kind}(null) /* of {type.element} */"
    return "null" if type.kind == "dynamic" else f"null /* {type} */"


def _string_text(text: str, indent: str) -> str:
    if "\n" not in text:
        return go_quoted(text)
    lines, marker = text.split("\n"), "EOT"
    stripped = {line.strip(SPACES) for line in lines}
    while marker in stripped:
        marker += "_"
    return f"\n{indent}".join([f"{'<<-' if indent else '<<'}{marker}", *lines, marker])
