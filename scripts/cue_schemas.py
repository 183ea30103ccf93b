"""Seeded CUE programs in the shape of those generated from JSON Schema: one schema, used several times."""

import json
from random import Random
from typing import Any

from cue_programs import Node

_LABELS = "abcde"
_ATOMS = [0, 1, 2, True, None, "x", "y", "$e"]
_TYPES = {int: "int", str: "string", bool: "bool", type(None): "null", dict: "{...}", list: "[...]"}


def program(seed: int) -> Node:
    """One struct. It names the packages `list` and `struct` without importing them."""
    return _Writer(Random(seed)).top()


def _joined(form: str, parts: list[Node], separator: str = ", ") -> Node:
    return Node(form, tuple(parts), separator)


def _literal(value: Any) -> Node:
    if isinstance(value, dict):
        return _joined("{%s}", [Node(f"{label}: %s", (_literal(item),)) for label, item in value.items()])
    if isinstance(value, list):
        return _joined("[%s]", [_literal(item) for item in value])
    return Node(json.dumps(value))


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.pick = random.choice
        self.shared: list[Node] = []
        self.named: list[tuple[Node, Any]] = []  # each schema that has a name, and the value that it is for

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def top(self) -> Node:
        value = self.struct(2)
        schema = self.name(self.schema(value, 3), value)
        fields = []
        for index in range(self.random.randint(1, 3)):
            data = _literal(self.varied(value) if self.chance(0.3) else value)
            form = self.pick(["%s & %s"] * 4 + ["*(%s & %s) | 0", "(%s & %s) != _|_", "[...%s] & [%s]"])
            fields.append(Node(f"f{index}: {form}", (schema, data)))
        fields += [self.handed_on(f"g{index}", schema, value) for index in range(self.random.randint(0, 2))]
        fields += self.shared
        self.random.shuffle(fields)
        return _joined("{%s}", fields)

    def handed_on(self, label: str, schema: Node, value: Any) -> Node:
        """A value that is checked again where it is used, as a module's input is."""
        wanted = schema if self.chance(0.7) else self.name(self.schema(value, 1), value)
        source = self.pick(["f0", "f0", "({v: _} & {v: f0}).v"])
        forms = [
            f"%s & {source}",
            f"{{#in: %s, out: #in}} & {{#in: {source}}}",
            f"{{#in: %s, #in: {source}}}",
        ]
        return (
            Node(f"{label}: {self.pick(forms)}", (wanted,))
            if self.chance(0.8)
            else Node(f"{label}: {source}")
        )

    def value(self, depth: int) -> Any:
        if depth and self.chance(0.35):
            return self.struct(depth)
        if depth and self.chance(0.25):
            return [self.value(depth - 1)] * self.random.randint(0, 2)
        return self.pick(_ATOMS)

    def struct(self, depth: int) -> dict[str, Any]:
        labels = self.random.sample(_LABELS, self.random.randint(1, 3))
        return {label: self.value(depth - 1) for label in labels}

    def varied(self, value: Any) -> Any:
        if not isinstance(value, dict) or not value:
            return self.value(1)
        label = self.pick(list(value) * 2 + list(_LABELS))
        rest = {key: item for key, item in value.items() if key != label}
        return rest if self.chance(0.4) else rest | {label: self.varied(value.get(label))}

    def name(self, schema: Node, value: Any) -> Node:
        name = Node(self.pick(["#S", "#S", "#S", "_s"]) + str(len(self.named)))
        self.shared.append(Node(f"{name}: %s", (schema,)))
        self.named.append((name, value))
        return name

    def schema(self, value: Any, depth: int) -> Node:
        """One that most likely admits the value."""
        earlier = [name for name, held in self.named if repr(held) == repr(value)]
        if earlier and self.chance(0.3):
            return self.pick(earlier)

        def again() -> Node:
            return self.schema(value, depth - 1)

        def other() -> Node:
            return self.schema(self.varied(value), depth - 1)

        def among_others() -> list[Node]:
            options = [again(), *(other() for _ in range(self.random.randint(1, 2)))]
            self.random.shuffle(options)
            return options

        match self.random.randrange(14) if depth > 0 else None:
            case 0 | 1 | 2:
                return _joined("(%s)", among_others(), " | ")
            case 3:
                return Node("(%s & %s)", (again(), again()))
            case 4 | 5:
                return self.name(again(), value)
            case 6:
                count = self.pick(["1", ">=1", ">=1"])
                return self.beside(_joined(f"matchN({count}, [%s])", among_others()), value, depth)
            case 7:
                parts = self.pick([(again, again, other), (other, other, again), (other, again, again)])
                return self.beside(Node("matchIf(%s, %s, %s)", tuple(each() for each in parts)), value, depth)
            case 8 if self.chance(0.3):
                return self.beside(Node("matchN(0, [%s])", (self.schema(self.value(1), 0),)), value, depth)
        return self.of_its_kind(value, depth)

    def beside(self, validator: Node, value: Any, depth: int) -> Node:
        form = self.pick(["(%s & %s)", "(%s & %s)", "{%s, %s}", None])
        return validator if form is None else Node(form, (validator, self.of_its_kind(value, depth - 1)))

    def of_its_kind(self, value: Any, depth: int) -> Node:
        if isinstance(value, dict):
            return self.struct_schema(value, depth)
        if isinstance(value, list):
            element = self.schema(value[0] if value else 1, depth - 1)
            forms = ["[...%s]"] * 3 + ["list.MatchN(>=0, %s)"]
            return Node(
                self.pick(forms + ["([...%s] & [_, ...])", "list.MatchN(>0, %s)"] * bool(value)), (element,)
            )
        kind, atom = _TYPES[type(value)], json.dumps(value)
        options = [kind, kind, atom, atom, "_", f"({kind} | *{atom})", "(null | bool | number | string)"]
        return Node(self.pick(options + ['=~"^[$xy]"'] * isinstance(value, str)))

    def struct_schema(self, value: dict[str, Any], depth: int) -> Node:
        fields = [
            Node(f"{label}{self.pick(['?', '?', '!', '!', ''])}: %s", (self.schema(item, depth - 1),))
            for label, item in value.items()
        ]
        absent = self.pick([label for label in _LABELS + "z" if label not in value])
        extras = [f"{absent}?: _|_", f"{absent}?: int", f"{absent}: *1 | int", '[=~"^z"]: int', "_p: 1"]
        fields += [Node(self.pick(extras))] * self.chance(0.4)
        if self.chance(0.45):
            return _joined("{%s, ...}", fields[self.chance(0.3) :] or [Node("z?: _")])
        form = self.pick(["{%s}"] * 4 + ["close({%s})", "(struct.MinFields(1) & {%s})"])
        return _joined(form, fields)
