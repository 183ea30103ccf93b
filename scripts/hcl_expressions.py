"""Random HCL expressions. Most fit their types, and some hold a misfit, a null, an unknown or a mark."""

import re
from pathlib import Path
from random import Random

from hcl_oracle import UNKNOWNS

_HOLE = re.compile(r"(?<!\?P)<([a-z_]+)>")
_GENERAL = (
    "string",
    "number",
    "bool",
    "strings",
    "numbers",
    "list",
    "set",
    "map",
    "object",
    "objects",
    "any",
)
_WRAPPERS = (
    "sensitive(<it>)",
    "sensitive(<it>)",
    "nonsensitive(<it>)",
    "(<bool> ? <it> : <it>)",
    "(<bool> ? <it> : <it>)",
    "(<bool> ? <it> : null)",
    "(<bool> ? <it> : <any>)",
    "(var.bool ? <it> : <it>)",
    "try(<it>, <it>)",
)


def _forms() -> dict[str, tuple[list[str], list[str]]]:
    forms = {}
    for section in Path(__file__).with_suffix(".txt").read_text().split("\n\n")[1:]:
        sort, *lines = (line.strip() for line in section.splitlines())
        dashes = lines.index("--") if "--" in lines else len(lines)
        forms[sort] = lines[:dashes], lines[dashes + 1 :]
    return forms


_FORMS = _forms()


def expression(seed: int) -> str:
    random = Random(seed)

    def made(sort: str, depth: int, is_whole: bool = False) -> str:
        leaves, others = _FORMS[sort]
        chance = 1 if is_whole else random.random()
        if chance < 0.02:
            return random.choice(["null", "var.any", f"var.{random.choice(list(UNKNOWNS))}"])
        if chance < 0.04:
            return made(random.choice(_GENERAL), depth - 1)
        if random.random() < (0.15 if depth > 0 else 0.05):
            form = random.choice(_WRAPPERS).replace("<it>", f"<{sort}>")
        elif depth <= 0 or not others or chance < 0.3:
            return random.choice(leaves)
        else:
            form = random.choice(others)
        return _HOLE.sub(lambda hole: made(hole[1], depth - 1), form)

    sort = random.choice((*_GENERAL, "string", "string", "string", "list", "any"))
    return made(sort, random.choice((1, 2, 2, 3, 3)), is_whole=True)
