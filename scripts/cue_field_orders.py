"""Seeded CUE programs that build one struct from several parts, and show the order of its fields."""

from random import Random

from cue_programs import Node

_LABELS = "abcdefghkmnpqrstwxyz"


def program(seed: int) -> Node:
    """One struct. It names the package `json` without importing it."""
    return _Writer(Random(seed)).top()


def program_with_reuse(seed: int) -> Node:
    """As modules are written: a schema and its data meet more than once, and are handed on by name."""
    return _ReusingWriter(Random(seed)).top()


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


class _ReusingWriter(_Writer):
    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.known: list[Node] = []

    def top(self) -> Node:
        pick = self.random.choice
        module = Node("{in: %s, out: json.Marshal(in)}", (self.value(1),))
        form = "%s"
        for _ in range(self.random.randint(1, 3)):
            module = self.name(pick(["_m", "#M"]), module)
            wrap = pick(["%s", "%s", "{x: %s}", "{%s}", "(%s & {})"])
            form = "{x: " + form + "}" if "x" in wrap else form
            module = Node(wrap, (module,))
        given = Node(form % "{in: %s}", (self.value(2),))
        use = pick(
            ["%s & %s", "{%s, %s}", "close({%s, %s})", "close(%s & %s)", "%s, v: %s", "{v: %s & %s}.v"]
        )
        fields = [Node(f"v: {use}", (module, given)), *self.shared]
        self.random.shuffle(fields)
        return Node("{%s}", tuple(fields), ", ")

    def value(self, depth: int) -> Node:
        if self.known and self.random.random() < 0.35:
            return self.random.choice(self.known)
        return self.reference(depth) if depth and self.random.random() < 0.4 else super().value(depth)

    def reference(self, depth: int) -> Node:
        prefix = self.random.choice(["_h", "#D", "r"])
        if prefix == "#D":
            name = self.name(prefix, self.struct("{%s, ...}", depth))
        else:
            name = self.name(prefix, self.value(max(depth - 1, 0)))
            if self.random.random() < 0.4:
                self.shared.append(Node(f"{name}: %s", (self.value(depth),)))
        self.known.append(name)
        return name

    def declaration(self, depth: int) -> Node:
        return super().declaration(depth if self.random.random() < 0.3 else 0)
