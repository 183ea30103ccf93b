"""What a reference names, as far as its spelling says."""

from typing import NamedTuple

from ..errors import Pos, error_at, near
from ..expressions.scope import Host
from ..syntax.tree import Reference
from ..values.value import Value, string

_FIXED = {
    "count": ("index",),
    "each": ("key", "value"),
    "path": ("module", "root", "cwd"),
    "terraform": ("workspace", "applying"),
}
_BY_ONE_NAME = frozenset({"var", "local", "module", *_FIXED})
ROOTS = (*_BY_ONE_NAME, "data", "ephemeral", "self")


class Target(NamedTuple):
    kind: str  # "var", "local", "module", "resource", "self", or a key of `_FIXED`
    name: str  # of a resource, as `Module.resources` has it
    taken: int  # how many of the reference's steps name it


def target_of(reference: Reference) -> Target:
    root, steps = "terraform" if reference.name == "tofu" else reference.name, reference.steps
    if root == "self":
        return Target(root, "", 0)
    first = steps[0] if steps else None
    if not isinstance(first, str):
        hint = (
            f"Write {root}.NAME."
            if root in ROOTS
            else "If it is text, put it in quotes. A variable is var.NAME."
        )
        raise error_at(reference.pos, f"{root} alone refers to nothing", hint)
    if root in _BY_ONE_NAME:
        if root in _FIXED and first not in _FIXED[root]:
            raise error_at(
                reference.pos,
                f"there is no {root}.{first}",
                near(first, _FIXED[root], f"There is {root}.{_FIXED[root][0]}."),
            )
        return Target(root, first, 1)
    if root not in ("data", "ephemeral", "resource"):
        return Target("resource", f"{root}.{first}", 1)
    if len(steps) < 2 or not isinstance(steps[1], str):
        raise error_at(
            reference.pos, f"{root}.{first} alone refers to nothing", f"Write {root}.{first}.NAME."
        )
    return Target("resource", f"{root}.{first}.{steps[1]}".removeprefix("resource."), 2)


def path_value(name: str, directory: str, host: Host, pos: Pos) -> Value:
    return string(
        directory if name == "module" else "." if name == "root" else host.fact("cwd", pos, "path.cwd")
    )
