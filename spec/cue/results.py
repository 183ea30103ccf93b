"""Remembering what a computed expression gave in its scope, since each copy of its field asks again.

`#step: (#Workflow & {}).steps[0]` would otherwise make a workflow for every use of `#step`.
"""

from typing import TYPE_CHECKING, Any

from .expressions import evaluate
from .scalars import Constraint
from .syntax import Call, Expr
from .vertex import NO_ENV, REPEATED, Env, Via

if TYPE_CHECKING:
    from .evaluator import Evaluator


def result_of(ev: "Evaluator", expr: Expr, env: Env, via: Via) -> Any:
    home = _home(expr, env) if type(expr) is Call else env
    # Structs within the result take their order from whether it came by a reference.
    key = expr, via.entry is None, via.entry is REPEATED
    for scope in env, home:
        found = scope.results and scope.results.get(key)
        # A test for `_|_` that passes counts as reading nothing, so a result holds for one epoch.
        if found and found[0] == ev.epoch:
            return found[1]
    start = len(ev.seen)
    value = evaluate(ev, expr, env)
    if len(ev.seen) == start and ev.may_remember():
        # A validator says nothing of where it stands, so all instances of a definition can have the same one.
        scope = home if type(value) is Constraint else env
        if scope is not NO_ENV:
            scope.results = scope.results or {}
            scope.results[key] = ev.epoch, value
    return value


def _home(call: Call, env: Any) -> Env:
    """The nearest scope that it takes anything from."""
    for _ in range(call.unused_scopes):
        env = env.up
    return env
