"""Seeded CUE programs that build one struct from several parts, and show the order of its fields."""

from random import Random

from cue_programs import Node

_LABELS = "abcdefghkmnpqrstwxyz"


def program(seed: int) -> Node:
    """One struct. It names the package `json` without importing it."""
    return _Writer(Random(seed)).top()


class _Writer:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.labels = random.sample(_LABELS, random.choice([6, 12, 20]))
        self.shared: list[Node] = []
        self.names = 0

    def top(self) -> Node:
        shown = self.random.choice(["out: json.Marshal(%s)"] * 2 + ["out: [for label, _ in %s {label}]"])
        match self.random.randrange(4):
            case 0:
                fields = [Node(shown, (self.value(2),))]
            case 1:
                module = self.name("#M", Node("{" + shown + "}", (self.value(2),)))
                fields = [Node("module: %s & {}", (module,))]
            case _:
                fields = [Node("v: %s", (self.value(2),)) for _ in range(self.random.choice([1, 1, 2]))]
                fields.append(Node(shown % "v"))
        fields += self.shared
        self.random.shuffle(fields)
        return Node("{%s}", tuple(fields), ", ")

    def name(self, prefix: str, value: Node) -> Node:
        self.names += 1
        name = f"{prefix}{self.names}"
        self.shared.append(Node(f"let {name} = %s" if prefix == "L" else f"{name}: %s", (value,)))
        return Node(name)

    def reference(self, depth: int) -> Node:
        prefix = self.random.choice(["_h", "#D", "L"])
        return self.name(prefix, self.struct("{%s, ...}", depth) if prefix == "#D" else self.value(depth))

    def value(self, depth: int) -> Node:
        match self.random.randrange(10) if depth else None:
            case 0 | 1 | 2:
                return Node("(%s & %s)", (self.value(depth - 1), self.value(depth - 1)))
            case 3 | 4:
                return self.reference(depth - 1)
            case 5:
                return Node("(*%s | null)", (self.value(depth - 1),))
        return self.struct("{%s}", depth)

    def struct(self, form: str, depth: int) -> Node:
        return Node(form, tuple(self.declaration(depth) for _ in range(self.random.randint(1, 4))), ", ")

    def declaration(self, depth: int) -> Node:
        label, other = self.random.sample(self.labels, 2)
        match self.random.randrange(16) if depth else None:
            case 0 | 1:
                return self.struct("if true {%s}", depth - 1)
            case 2:
                return self.struct("if false {%s}", 0)
            case 3:
                return Node(f'for key in ["{label}", "{other}"] {{(key): 1}}')
            case 4:
                return Node("for key, item in %s {(key): item}", (self.value(depth - 1),))
            case 5 | 6:
                return self.reference(depth - 1)
            case 7:
                return Node(self.random.choice([f'("{label}"): 1', f"{label}?: int", f"_{label}: 1"]))
            case 8:
                return Node("o: %s", (self.value(depth - 1),))
        return Node(f"{label}: 1")
