"""Seeded CUE programs, as trees that can be shrunk.

A value is chosen first, then expressions that should give it and constraints that should admit it, so
most programs export. Now and then a part is chosen for another value: those test what must be refused.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import Any

Scope = list[tuple[str, Any]]  # what a reference could say, and the value that it was meant to have
_LABELS = "abcde"
_WORDS = ["x", "y", "ab", "a", "é"]
_TYPES = {int: "int", float: "float", str: "string", bool: "bool", type(None): "null"}


@dataclass(frozen=True)
class Node:
    """A form with a `%s` for each part; or, with a separator, one `%s` for any number of them."""

    form: str
    parts: tuple["Node", ...] = ()
    separator: str | None = None

    def __str__(self) -> str:
        texts = tuple(map(str, self.parts))
        if self.separator is not None:
            return self.form % self.separator.join(texts)
        return self.form % texts if texts else self.form

    def smaller(self) -> Iterator["Node"]:
        for index, part in enumerate(self.parts):
            if self.separator is not None:
                yield replace(self, parts=self.parts[:index] + self.parts[index + 1 :])
            yield part
        for index, part in enumerate(self.parts):
            for other in part.smaller():
                yield replace(self, parts=(*self.parts[:index], other, *self.parts[index + 1 :]))


def _node(form: str, *parts: Node | str) -> Node:
    return Node(form, tuple(Node(part) if isinstance(part, str) else part for part in parts))


def _struct(declarations: list[Node]) -> Node:
    return Node("{%s}", tuple(declarations), ", ")


def _list(elements: list[Node]) -> Node:
    return Node("[%s]", tuple(elements), ", ")


def _literal(value: Any) -> Node:
    if isinstance(value, dict):
        return _struct([_node(f"{label}: %s", _literal(item)) for label, item in value.items()])
    if isinstance(value, list):
        return _list([_literal(item) for item in value])
    return Node(json.dumps(value, ensure_ascii=False))


def _reachable(name: str, value: Any) -> Scope:
    found = [(name, value)]
    if isinstance(value, dict):
        found += [each for label, item in value.items() for each in _reachable(f"{name}.{label}", item)]
    elif isinstance(value, list):
        found += [each for index, item in enumerate(value) for each in _reachable(f"{name}[{index}]", item)]
    return found


def program(seed: int) -> Node:
    """One struct. It names the packages `list`, `strings` and `math` without importing them."""
    return _Writer(Random(seed)).top()


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.pick = random.choice
        self.slips = self.pick([0, 0, 0.02, 0.06])
        self.shared: list[Node] = []  # definitions, hidden fields and lets, all at the top
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def top(self) -> Node:
        scope: Scope = []
        fields = []
        for index in range(self.random.randint(2, 4)):
            value = self.pick(scope)[1] if scope and self.chance(0.4) else self.value(2)
            fields.append(_node(f"f{index}: %s", self.giving(value, scope, 3)))
            if self.chance(0.3):
                fields.append(_node(f"f{index}: %s", self.admitting(value, scope, 2)))
            scope = scope + _reachable(f"f{index}", value)
        fields += self.shared
        self.random.shuffle(fields)
        return _struct(fields)

    def value(self, depth: int) -> Any:
        if depth and self.chance(0.5):
            labels = self.random.sample(_LABELS, self.random.randint(0, 3))
            return {label: self.value(depth - 1) for label in labels}
        if depth and self.chance(0.3):
            return [self.value(depth - 1) for _ in range(self.random.randint(0, 3))]
        return self.pick([0, 1, 1, 2, 3, -1, 7, 1.5, 2.0, True, False, None, *_WORDS])

    def share(self, expression: Node, *prefixes: str) -> Node:
        prefix = self.pick(prefixes)
        name = self.name(prefix)
        self.shared.append(_node(f"let {name} = %s" if prefix == "L" else f"{name}: %s", expression))
        return Node(name)

    def giving(self, value: Any, scope: Scope, depth: int) -> Node:
        if self.chance(self.slips):
            value = self.value(1)
        same = [name for name, held in scope if repr(held) == repr(value)]
        if same and self.chance(0.4):
            return Node(self.pick(same))
        if depth <= 0:
            return _literal(value)

        def again(wanted: Any = value, seen: Scope = scope) -> Node:
            return self.giving(wanted, seen, depth - 1)

        def wider() -> Node:
            return self.admitting(value, scope, depth)

        top = [(name, held) for name, held in scope if name[0] == "f"]
        match self.random.randrange(16):
            case 0:
                return _node("(%s & %s)", again(), wider())
            case 1 | 2:
                return _node("(%s & %s)", wider(), again())
            case 3:
                return _node("(*%s | %s)", again(), self.pick([wider, lambda: again(self.value(1))])())
            case 4:
                form = self.pick(["((%s | %s) & %s)", "((%s | *%s) & %s)", "(or([%s, %s]) & %s)"])
                return _node(form, again(), again(self.value(1)), again())
            case 5:
                return self.share(again(value, top), "_h", "L", "#V")
            case 6:
                form = self.pick(["[if %s {%s}, %s][0]", "[if !%s {null}, %s, %s][0]"])
                return _node(form, again(True), again(), again(self.value(0)))
            case 7:
                given, held = self.name("in"), self.value(1)
                body = again(value, top + _reachable(given, held))
                form = f"{{{given}: %s, out: %s}}"
                function = self.share(_node(form, self.admitting(held, top, 1), body), "#F", "_f")
                return _node(f"(%s & {{{given}: %s}}).out", function, again(held))
        if isinstance(value, dict):
            return self.struct_giving(value, scope, depth)
        if isinstance(value, list):
            return self.list_giving(value, scope, depth)
        return self.atom_giving(value, scope, depth)

    def struct_giving(self, value: dict[str, Any], scope: Scope, depth: int) -> Node:
        if self.chance(0.1):
            form = self.pick(["{for k, v in %s {(k): v}}", '{for k, v in %s if k != "z" {"\\(k)": v}}'])
            return _node(form, self.giving(value, scope, depth - 1))
        scope = [(name, held) for name, held in scope if name[0] not in value]
        declarations = []
        for label, item in value.items():
            field = _node(f"{label}: %s", given := self.giving(item, scope, depth - 1))
            match self.random.randrange(12):
                case 0:
                    declarations.append(_node("if %s {%s}", self.giving(True, scope, depth - 1), field))
                case 1:
                    declarations.append(_node(f'("{label}"): %s', given))
                case 2:
                    declarations.append(_struct([field]))
                case 3:
                    wider = self.admitting(item, scope, depth - 1)
                    declarations += [field, _node(f"{label}{self.pick(['', '?', '!'])}: %s", wider)]
                case 4:
                    test = self.pick(["!=", "=="])
                    declarations += [field, Node(f"if {label} {test} _|_ {{z: 1}}")]
                case _:
                    declarations.append(field)
                    scope = scope + _reachable(label, item)
        if self.chance(0.1):
            declarations.append(_node("if %s {z: 2}", self.giving(False, scope, depth - 1)))
        if self.chance(0.15):
            declarations.append(self.admitting(value, [], depth - 1))
        self.random.shuffle(declarations)
        return _struct(declarations)

    def list_giving(self, value: list[Any], scope: Scope, depth: int) -> Node:
        def again(wanted: Any) -> Node:
            return self.giving(wanted, scope, depth - 1)

        match self.random.randrange(8):
            case 0:
                return _node("[for v in %s {v}]", again(value))
            case 1:
                return _node("list.Concat([%s, %s])", again(value[:1]), again(value[1:]))
            case 2:
                return _node("[for i, v in %s if i > 0 let w = v {w}]", again([0, *value]))
            case 3:
                return _node("list.Reverse(%s)", again(value[::-1]))
        return _list([again(item) for item in value])

    def atom_giving(self, value: Any, scope: Scope, depth: int) -> Node:
        step, word = self.random.randint(1, 3), self.pick(_WORDS)
        options: list[tuple[Any, ...]] = [("{v: %s}.v", value), ("[%s][0]", value), ("{%s}", value)]
        if isinstance(value, bool):
            options += [("(!%s)", not value), ("(%s && %s)", value, True), ("(%s || %s)", False, value)]
            options += [("(%s < %s)", 1, 1 + value), ("(%s == %s)", word, word + "z" * (not value))]
            options += [("(%s != _|_)" if value else "(%s == _|_)", self.value(1))]
            options += [("(%s =~ %s)", word, "." if value else "^$")]
        elif isinstance(value, int | float):
            options += [("(%s + %s)", value - step, step), ("(%s - %s)", value + step, step)]
            options += [("(%s * %s)", value, 1), ("(-(%s))", -value or 0)]
            if isinstance(value, float):
                options += [("(%s / %s)", value * step, step)]
            else:
                options += [("div(%s, %s)", value * step, step), ("math.Floor(%s)", value + 0.5)]
                options += [("len(%s)", [0] * value)] * (0 <= value < 4)
        elif isinstance(value, str):
            options += [("(%s + %s)", value[:1], value[1:]), ('"\\(%s)\\(%s)"', value[:1], value[1:])]
            options += [('strings.Join(%s, "")', list(value)), ("strings.ToLower(%s)", value.upper())]
        form, *operands = self.pick(options)
        return _node(form, *(self.giving(operand, scope, depth - 1) for operand in operands))

    def admitting(self, value: Any, scope: Scope, depth: int) -> Node:
        if self.chance(self.slips):
            value = self.value(1)

        def again(wanted: Any = value, seen: Scope = scope) -> Node:
            return self.admitting(wanted, seen, depth - 1)

        match self.random.randrange(12) if depth > 0 else None:
            case 0:
                return _node("(%s & %s)", again(), again())
            case 1:
                form = self.pick(["(%s | %s)", "(*%s | %s)", "(%s | *%s)"])
                return _node(form, again(), again(self.value(1)))
            case 2:
                return _node("(*%s | %s)", self.giving(self.value(1), scope, 0), again())
            case 3 | 4 | 5:
                return self.share(
                    again(value, [each for each in scope if each[0][0] == "f"]), "#D", "#D", "_s"
                )
        if isinstance(value, dict):
            return self.struct_admitting(value, scope, depth)
        if isinstance(value, list):
            if value and self.chance(0.4):
                return _node("[...%s]", Node("(%s)", tuple(again(item) for item in value), " | "))
            if self.chance(0.2):
                return Node(self.pick([f"list.MaxItems({len(value)})", "[...]", "[..._]"]))
            return _list([again(item) for item in value] + [Node("...")] * self.chance(0.3))
        options = ["_", _TYPES[type(value)], _TYPES[type(value)], str(_literal(value))]
        if type(value) in (int, float):
            options += ["number", f">={value}", f"<{value + 2}", f"!={value + 1}", f"(>{value - 1} & <=9)"]
        elif isinstance(value, str):
            options += [f'=~"^{value[:1]}"', '!="q"', '!~"q"', "strings.MaxRunes(3)"]
        return Node(self.pick(options))

    def struct_admitting(self, value: dict[str, Any], scope: Scope, depth: int) -> Node:
        scope = [(name, held) for name, held in scope if name[0] not in value]
        declarations = []
        for label, item in value.items():
            written = self.pick([label, label, f"{label}?", f"{label}!", f'[=~"^{label}"]'])
            field = _node(f"{written}: %s", self.admitting(item, scope, depth - 1))
            if self.chance(0.15):
                field = self.share(_struct([_node(f"{written}: %s", self.admitting(item, [], 0))]), "#E")
            declarations.append(field)
        extras = [
            "...",
            "[string]: _",
            "o?: int",
            "g: *1 | int",
            "g: *2 | int",
            "z?: int",
            "_p: 1",
            "#q: int",
        ]
        declarations += map(Node, self.random.sample(extras, self.pick([0, 0, 1, 2])))
        declarations.sort(key=lambda each: each.form == "...")
        return _node("close(%s)", _struct(declarations)) if self.chance(0.15) else _struct(declarations)
