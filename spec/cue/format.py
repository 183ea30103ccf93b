"""Values as CUE text."""

import re
from decimal import Decimal
from typing import Any

from ...domain.address import format_label, quote
from ...domain.secrets.redaction import HIDDEN
from .calls import Convert, Lazy, Validator
from .errors import Key, Text
from .kinds import ANY, ATOM_KINDS, INT, LIST, NULL, NUMBER, kind_names
from .operators import number_text
from .scalars import Bound, Constraint
from .syntax import ABSENT, Atom, Label, ListLit, Special
from .vertex import NO_ATOM, Data, Vertex

_BYTE_ESCAPES = {
    7: "\\a",
    8: "\\b",
    9: "\\t",
    10: "\\n",
    11: "\\v",
    12: "\\f",
    13: "\\r",
    39: "\\'",
    92: "\\\\",
}
_LONGEST = 80


def atom_text(atom: Any) -> str:
    if isinstance(atom, str):
        return quote(atom)
    if isinstance(atom, bytes):
        chars = (_BYTE_ESCAPES.get(b) or (chr(b) if 32 <= b < 127 else f"\\x{b:02x}") for b in atom)
        return f"'{''.join(chars)}'"
    if isinstance(atom, bool):
        return "true" if atom else "false"
    return number_text(atom) if isinstance(atom, int | Decimal) else "null"


def block_text(text: str, indent: str) -> str:
    """A string of several lines, as `cue` prints one."""
    lines = [
        re.sub(r"\\(.)", _kept_escape, quote(line)[1:-1]).replace('"""', '\\"""') for line in text.split("\n")
    ]
    return '"""\n' + "".join(f"{indent}{line}\n" if line else "\n" for line in lines) + indent + '"""'


def _kept_escape(escape: re.Match[str]) -> str:
    return '"' if escape[1] == '"' else escape[0]


def label_text(label: Label) -> str:
    return label.name if isinstance(label, Special) else format_label(str(label))


def path_text(vertex: Vertex) -> str:
    """A key that was made from a secret is hidden."""
    steps = []
    at: Vertex | None = vertex
    while at is not None:
        if isinstance(at.label, int):
            steps.append(f"[{at.label}]")
        elif at.label is not None:
            steps.append("." + (HIDDEN if at.has_marked_label() else label_text(at.label)))
        at = at.parent
    return "".join(reversed(steps)).removeprefix(".")


def check_text(check: Bound | Validator) -> str:
    if isinstance(check, Bound):
        return check.operator + atom_text(check.limit)
    arguments = map(_argument_text, check.arguments, check.builtin.parameters[1:])
    return f"{check.builtin.name}({', '.join(arguments)})"


def _argument_text(argument: Vertex, parameter: tuple[int, Convert]) -> str:
    if parameter[1] is Lazy:  # it may or may not have been evaluated, which must not show
        expr = argument.conjuncts[0][0] if len(argument.conjuncts) == 1 and argument.label is None else None
        return brief(expr.value) if type(expr) is Atom else brief(expr) if type(expr) is Constraint else "…"
    # An argument may hold this very check, so only its outline is shown.
    return "…" if argument.checks or argument.disjuncts else brief(argument)


def constraint_text(kinds: int, checks: Any) -> str:
    implied = ANY
    for check in checks:
        if not isinstance(check, Bound):
            implied &= check.builtin.parameters[0][0]
        elif check.limit is None:
            implied &= ~NULL
        else:
            limit = ATOM_KINDS[type(check.limit)]
            implied &= NUMBER if limit & NUMBER else limit
    names = " | ".join({"list": "[...]", "struct": "{...}"}.get(name, name) for name in kind_names(kinds))
    parts = [check_text(check) for check in checks]
    if kinds == INT and parts == [">=0"]:
        return "uint"
    return " & ".join(parts if checks and kinds == implied else [names, *parts])


def brief(value: Any) -> str:
    """One short line for a message. It evaluates nothing, and shows nothing within a struct or list."""
    if type(value) is Text:
        return value
    if type(value) is Key:
        return format_label(value)
    if type(value) in ATOM_KINDS:
        text = atom_text(value[: _LONGEST + 1] if isinstance(value, str | bytes) else value)
        return text if len(text) <= _LONGEST else text[: _LONGEST - 2] + "…" + text[0] * (text[0] in "\"'")
    if isinstance(value, Bound | Validator):
        return check_text(value)
    if isinstance(value, Constraint):
        return constraint_text(value.kinds, value.checks)
    if isinstance(value, Vertex):
        return _brief_vertex(value)
    is_list = isinstance(value, ListLit) or (isinstance(value, Data) and isinstance(value.value, list))
    return "[…]" if is_list else "{…}"


def _brief_vertex(vertex: Vertex) -> str:
    if vertex.is_secret() and (vertex.atom is not NO_ATOM or vertex.disjuncts):
        return HIDDEN
    if vertex.disjuncts:
        return " | ".join("*" * is_default + brief(leaf) for leaf, is_default in vertex.disjuncts)
    if vertex.atom is not NO_ATOM:
        return brief(vertex.atom)
    if not vertex.composite:
        return constraint_text(vertex.kinds, vertex.checks) if vertex.stamp else "…"
    inside = "…" * any(arc.presence < ABSENT for arc in vertex.arcs.values())
    return f"[{inside}]" if vertex.kinds == LIST else f"{{{inside}}}"
