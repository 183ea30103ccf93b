"""What an expression is evaluated in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ....domain.address import format_address
from ....domain.errors import InvalidSpec
from .. import limits
from ..errors import Pos, error_at, unsupported
from ..syntax.tree import Call, Reference
from ..values.value import DYNAMIC_UNKNOWN, Misfit, Value

if TYPE_CHECKING:
    from ..files import ProjectFiles


class Problem(NamedTuple):
    """An error that `try`, `can` or an untaken branch may yet drop. Most are, so a hint is made late."""

    pos: Pos
    what: str
    hint: str | Callable[[], str | None] | None = None

    def error(self, *, hides_literals: bool = False) -> InvalidSpec:
        hint = self.hint() if callable(self.hint) else self.hint
        return error_at(self.pos, self.what, hint, hides_literals=hides_literals)


@dataclass(slots=True)
class Host:
    """What one evaluation can reach outside its expressions, and how much work it has done."""

    files: "ProjectFiles"
    system: Mapping[str, str]  # cwd, home and now
    work: int = 0
    templates: int = 0  # those that are being rendered

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > limits.WORK:
            raise limits.LimitExceeded(limits.WORK, "steps in one evaluation")

    def fact(self, name: str, pos: Pos, needed_by: str) -> str:
        if name not in self.system:
            hint = f"It needs the snapshot to have recorded `{name}`."
            raise unsupported(pos, f"{needed_by} here", hint)
        return self.system[name]


class Scope:
    """An error does not stop an evaluation: it is noted here, and an unknown stands in for the value.

    The type of that unknown matters, because a conditional unifies it with its other branch.
    """

    __slots__ = ("host", "names", "problems", "secret_loops")

    def __init__(self, host: Host, names: dict[str, Value] | None = None) -> None:
        self.host = host
        self.names = names or {}  # of loops and of templates
        self.problems: list[Problem] = []
        self.secret_loops = 0  # a loop's own names are not marked, even where its collection is

    def resolve(self, reference: Reference) -> tuple[Value, int]:
        """For a name that is not in `names`: its value, and how many of the steps that took."""
        return self.fail(reference.pos, f"nothing can be referred to here, so {reference.name} is unknown"), 0

    def at_apply(self, call: Call) -> Value:
        """The result of `timestamp` or `uuid`."""
        raise unsupported(call.pos, f"{call.name}() here", "Call it in a local, and pass the result.")

    def fail(self, pos: Pos, what: str, hint: str | Callable[[], str | None] | None = None) -> Value:
        self.problems.append(Problem(pos, what, hint))
        return DYNAMIC_UNKNOWN

    def misfit(self, pos: Pos, subject: str, misfit: Misfit) -> Value:
        is_shown = misfit.path and not self.secret_loops
        place = f" at {format_address(misfit.path)}" if is_shown else ""
        return self.fail(pos, f"{subject}{place}: {misfit.what}", misfit.hint)

    def take_problems(self, since: int) -> list[Problem]:
        taken = self.problems[since:]
        del self.problems[since:]
        return taken
