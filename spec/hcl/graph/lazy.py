"""Locals, variables and outputs. Each is evaluated on its own, since two modules may feed each other."""

from collections.abc import Callable
from operator import is_
from typing import TypeAlias

from ....domain.config.nodes import Results
from ....domain.errors import InvalidSpec
from .. import limits
from ..errors import Pos, Unsupported, error_at
from ..expressions.evaluator import Exhausted, exceeded
from ..expressions.scope import Host
from ..values.value import DYNAMIC_UNKNOWN, Value

# The addresses of nodes, and of what is still undecided.
Dependencies: TypeAlias = frozenset[str]


class Evaluation:
    """One use of one set of results."""

    __slots__ = ("host", "results", "values")

    def __init__(self, host: Host, results: Results) -> None:
        self.host, self.results = host, results
        self.values: dict[Lazy, Value] = {}


class Trail:
    """What is being worked out, each for the one before it."""

    def __init__(self) -> None:
        self._steps: dict[object, tuple[str, Pos]] = {}

    def enter(self, step: object, name: str, pos: Pos) -> None:
        if step in self._steps:
            steps = list(self._steps)
            raise cycle([self._steps[each] for each in steps[steps.index(step) :]])
        if len(self._steps) >= limits.REFERENCE_DEPTH:
            raise exceeded(
                pos, limits.LimitExceeded(limits.REFERENCE_DEPTH, "values that each wait for the next")
            )
        self._steps[step] = name, pos

    def leave(self) -> None:
        self._steps.popitem()


def cycle(loop: list[tuple[str, Pos]]) -> InvalidSpec:
    names = [*dict.fromkeys(name for name, _ in loop), loop[0][0]]
    shown = names if len(names) <= 20 else [*names[:10], "...", *names[-2:]]
    hint = "Each of these waits for the next. Move what they share into a local that needs neither."
    return error_at(
        loop[0][1],
        f"dependency cycle: {' -> '.join(shown)}",
        hint,
        also=[pos for _, pos in loop[1:10]],
        kind=Exhausted,
    )


class Lazy:
    """A value that is kept for as long as the results that it reads stay the same."""

    __slots__ = ("_compute", "_dependencies", "_find", "_read", "_trail", "_value", "name", "pos")

    def __init__(
        self,
        trail: Trail,
        name: str,
        pos: Pos,
        find: Callable[[], Dependencies],
        compute: Callable[[Evaluation], Value],
    ) -> None:
        self.name, self.pos = name, pos
        self._trail, self._find, self._compute = trail, find, compute
        self._dependencies: Dependencies | None = None
        self._value: Value | None = None
        self._read: list[object] = []

    def dependencies(self) -> Dependencies:
        if self._dependencies is None:
            self._trail.enter(self, self.name, self.pos)
            try:
                self._dependencies = self._find()
            finally:
                self._trail.leave()
        return self._dependencies

    def value(self, evaluation: Evaluation) -> Value:
        if self._value is not None and not self._read:
            return self._value
        if (value := evaluation.values.get(self)) is None:
            read: list[object] = list(map(evaluation.results.get, self.dependencies()))
            if self._value is None or not all(map(is_, read, self._read)):
                self._value, self._read = self._computed(evaluation, read), read
            value = evaluation.values[self] = self._value
        return value

    def _computed(self, evaluation: Evaluation, read: list[object]) -> Value:
        self._trail.enter(self, self.name, self.pos)
        try:
            return self._compute(evaluation)
        except (limits.LimitExceeded, RecursionError) as error:
            raise exceeded(self.pos, error) from None
        except InvalidSpec as error:
            # With results still to come, the error may be only that of the unknowns that stand for them.
            if isinstance(error, Unsupported | Exhausted) or all(each is not None for each in read):
                raise
            return DYNAMIC_UNKNOWN
        finally:
            self._trail.leave()
