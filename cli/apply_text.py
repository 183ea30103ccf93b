"""Showing a plan, asking, and showing what came of it: the same for apply, destroy, rollback and revert."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..domain.errors import DeedError, some_of
from ..handlers.operations.apply_result import ApplyFailed, ApplyResult
from ..handlers.operations.plan_result import PlanResult
from .plan_text import output_line, plan_lines
from .team_text import update_lines
from .terminal import Lines, Terminal
from .value_text import shown_value

if TYPE_CHECKING:
    from ..handlers.operations.team_change import TeamUpdate

_MOST_NAMED = 12
_ENDINGS = {
    "succeeded": "complete!",
    "interrupted": "interrupted.",
    "declined": "stopped.",
    "refused": "stopped.",
}


def run_approved(
    terminal: Terminal,
    name: str,
    act: "Callable[..., ApplyResult | TeamUpdate]",
    *,
    auto_approve: bool,
    summary: bool,
) -> int:
    """`act` is a method of `Estate` that takes `review` and `approve`."""

    def review(plan: PlanResult) -> None:
        terminal.warn(plan.warnings)
        if not terminal.json:
            terminal.print(
                [*plan_lines(plan, summary=summary), *([""] if plan.rows and auto_approve else [])]
            )

    def approve(plan: PlanResult) -> bool:
        where = f" in {plan.environment}" if plan.environment else ""
        what = "Destroy all of this" if plan.purpose == "destroy" else "Carry out this plan"
        return terminal.confirm(f"{what}{where}?")

    try:
        result = act(review=review, approve=None if auto_approve else approve)
    except DeedError as error:
        if terminal.json or error.applied is None:
            raise
        terminal.warn(error.applied.warnings)
        for failure in error.applied.failures:
            terminal.error(failure.error)
        if isinstance(error, ApplyFailed):
            terminal.print([*_applied_lines(error.applied, name), error.hint or ""])
        else:
            terminal.error(error)
            terminal.print(_applied_lines(error.applied, name))
        return error.exit_code
    if not isinstance(result, ApplyResult):  # a proposal can be a change to the team
        terminal.result(result, lambda: update_lines(result))
        return 0
    terminal.warn(result.warnings)
    terminal.result(result, lambda: _applied_lines(result, name))
    return 2 if result.deferred else 0


def _applied_lines(result: ApplyResult, name: str) -> Lines:
    """`name` is the command's, capitalised. The line that sums it up comes last."""
    if result.outputs and result.outcome == "succeeded":
        yield from ("", "Outputs:")
        yield from (output_line(address, shown_value(value)) for address, value in result.outputs.items())
    for note in result.notes:
        yield from ("", note)
    if result.deferred:
        yield from ("", f"Deferred, and left for the next plan: {', '.join(result.deferred)}")
    if result.skipped:
        yield from ("", f"Skipped: {some_of(result.skipped, _MOST_NAMED)}")
    ending = _ENDINGS.get(result.outcome, "failed.")
    counts = f"{result.added} added, {result.changed} changed, {result.destroyed} destroyed"
    yield from ("", f"{name} {ending} Resources: {counts}. [txn {result.txn}]")
