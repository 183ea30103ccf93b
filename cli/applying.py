"""Showing a plan, asking, and showing what came of it: the same for apply, destroy, rollback and revert."""

from collections.abc import Callable

from ..handlers.carrying_out import ApplyFailed, ApplyResult
from ..handlers.plan_result import PlanResult
from .plan_text import applied_lines, plan_lines
from .terminal import Terminal


def run_approved(
    terminal: Terminal, name: str, act: Callable[..., ApplyResult], *, auto_approve: bool
) -> int:
    """`act` is a method of `Estate` that takes `review` and `approve`."""

    def review(plan: PlanResult) -> None:
        terminal.warn(plan.warnings)
        if not terminal.json:
            terminal.print([*plan_lines(plan), *([""] if plan.rows and auto_approve else [])])

    def approve(plan: PlanResult) -> bool:
        where = f" in {plan.environment}" if plan.environment else ""
        what = "Destroy all of this" if plan.purpose == "destroy" else "Carry out this plan"
        return terminal.confirm(f"{what}{where}?")

    try:
        result = act(review=review, approve=None if auto_approve else approve)
    except ApplyFailed as failed:
        if terminal.json:
            raise
        terminal.warn(failed.result.warnings)
        for failure in failed.result.failures:
            terminal.error(failure.error)
        terminal.print([*applied_lines(failed.result, name), failed.hint or ""])
        return failed.exit_code
    terminal.warn(result.warnings)
    terminal.result(result, lambda: applied_lines(result, name))
    return 2 if result.deferred else 0
