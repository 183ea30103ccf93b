"""A plan or a drift read, as people read it."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from ..domain.diff import (
    Piece,
)
from ..domain.errors import Refused, some_of
from ..domain.text_output import command_line
from ..domain.times import age
from ..handlers.operations.plan_result import OutputRow, PlanResult, PlanRow
from .row_text import comment_line, drifted_row_lines, row_lines
from .summary_text import loss_lines, summary_lines
from .terminal import Lines, Terminal, counted
from .value_text import shown_value

_MOST_NAMED = 12


def show_plan(terminal: Terminal, plan: PlanResult, *, summary: bool = False) -> int:
    terminal.warn(plan.warnings)
    terminal.result(plan, lambda: plan_lines(plan, summary=summary))
    if not terminal.json:
        for violation in plan.violations:
            terminal.error(Refused(str(violation), where=[violation.position]))
    return plan.exit_code


def plan_lines(plan: PlanResult, *, summary: bool = False) -> Lines:
    """A summary still has every row and note that stands in the way of an apply."""
    rows = [row for row in plan.rows if row.action != "no-op"]
    yield from _opening_lines(plan)
    drifted = [row for row in plan.rows if row.drift]
    if drifted and summary:
        yield from (f"Changed outside deed: {some_of([row.address for row in drifted], _MOST_NAMED)}", "")
    elif drifted:
        yield "Changed outside deed:"
        yield from drifted_row_lines(drifted)
    for row in rows:
        if not summary or row.blocked or row.action == "unknown":
            yield from (*row_lines(replace(row, changes=()) if summary else row), "")
    if summary:
        yield from summary_lines(rows)
    for address in plan.undecided:
        yield comment_line(f"{address or 'the root'} is deferred")
        yield "    what it declares is known only after apply; records within it are left alone"
        yield ""
    for each in plan.policy_changes:
        yield from (comment_line(f"policy {each.policy} will be {each.change}"), "")
    if plan.environment and any(row.import_command for row in rows):
        yield from (f"Give each import --env {plan.environment}, unless DEED_ENV is set.", "")
    yield from _vanishing_lines(plan)
    if plan.drawn_in:
        yield f"--only also drew in: {', '.join(plan.drawn_in)}"
    yield from _excluded_lines(plan)
    yield from _closing_lines(plan, rows)
    shown = [row for row in plan.outputs if not plan.going_back or row.action != "no-op"]
    if shown and not summary:
        yield from ("", "Outputs:")
        yield from map(_planned_output_line, shown)
    if to_record := sum(row.action in ("create", "update", "delete") for row in plan.outputs):
        yield from ("", f"An apply will record {counted(to_record, 'changed output')}.")
    for redo in plan.redoes:
        yield from ("", f"Note: {redo}.", f"An unattended apply of it needs --supersede {redo.revision}.")
    if plan.reusable:
        names = some_of([command_line(address) for address in plan.reusable], _MOST_NAMED)
        yield from ("", f"Earlier objects, with their generated values, still exist for: {names}.")
        yield "Plan with --reuse ADDR to take one back. Do not reuse a secret that was rotated for a reason."
    if plan.saved_to:
        yield from ("", f"Saved. Carry it out with: deed apply {command_line(_not_a_flag(plan.saved_to))}")
    for cause in plan.stale:
        yield from ("", f"This plan is stale: {cause}.")
    yield from loss_lines(plan)
    if plan.proposal:  # no prompt follows, so what to do next comes last
        needs = counted(plan.approvals_needed, "approval")
        yield from ("", f"Proposed as {plan.proposal}. It needs {needs}: deed approve {plan.proposal}")


def _not_a_flag(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def drift_lines(plan: PlanResult) -> Lines:
    drifted, unknown = [row for row in plan.rows if row.would_undo], [row for row in plan.rows if row.why]
    left = [row for row in plan.rows if row.is_left_unasked and not row.would_undo]
    ignored = [row for row in plan.rows if row.drift and not row.would_undo and not row.is_left_unasked]
    yield from _opening_lines(plan)
    for heading, rows in (
        ("An apply would undo:", drifted),
        ("Changed outside deed, and an apply would leave it:", left),
        ("Ignored, as ignore_changes asks:", ignored),
    ):
        if rows:
            yield from (heading, *drifted_row_lines(rows))
    for row in unknown:
        yield from (*row_lines(row), "")
    yield from _vanishing_lines(plan)
    yield from _excluded_lines(plan)
    gone, stats = sum(row.drift == "gone" for row in drifted), plan.stats
    if drifted or unknown:
        yield f"Drift: {len(drifted) - gone} changed, {gone} gone, {len(unknown)} unknown."
    elif left or ignored:
        yield "No drift that an apply would undo."
    else:
        yield "No drift." if stats.refreshed else "No drift, since there was nothing to read."
    if plan.accepted_in:
        undone = " The next apply still undoes what the spec sets otherwise." if drifted else ""
        yield f"Accepted into the records, as {plan.accepted_in}.{undone}"
    elif left:
        yield f"An apply would leave {len(left)}. Undo each by hand, or `deed drift --accept --reason WHY`."
    yield f"Compared: {stats.recorded} recorded, {stats.refreshed} read, {stats.not_read} not read."


def output_line(name: str, value: list[Piece]) -> list[Piece]:
    return [Piece(f"  {name}: "), *value, Piece("\n")]


def _opening_lines(plan: PlanResult) -> Lines:
    return [f"Environment: {plan.environment}", ""] if plan.environment else [""]


def _excluded_lines(plan: PlanResult) -> Lines:
    return [f"--exclude left out: {', '.join(plan.excluded)}"] if plan.excluded else []


def _vanishing_lines(plan: PlanResult) -> Lines:
    for each in plan.vanishings:
        yield from (f"Suspect the credentials: {each}.", "An unattended apply needs --accept-vanished.", "")


def _closing_lines(plan: PlanResult, rows: list[PlanRow]) -> Lines:
    summary, stats = plan.summary, plan.stats
    if rows or plan.undecided:
        yield f"Plan: {summary.add} to add, {summary.change} to change, {summary.destroy} to destroy."
    elif plan.excluded:
        yield "No changes, apart from any to what was left out."
    elif plan.purpose == "destroy":
        yield "No changes. There is nothing to destroy."
    elif stats.not_read and not stats.refreshed:
        yield "No changes. The records match the configuration, and nothing real was read."
    elif plan.going_back:
        yield "No changes. Your infrastructure is as it was then."
    else:
        yield "No changes. Your infrastructure matches the configuration."
    besides = {
        "to import": sum(row.imported for row in rows),
        "to move": sum(row.moved_from is not None for row in rows),
        "to forget": sum(row.action == "forget" for row in rows),
        "to record as it was": sum(row.reinstated for row in rows),
        "to update in the records alone": sum(row.action == "amend" for row in rows),
        "deferred": sum(row.action == "deferred" for row in rows) + len(plan.undecided),
        "blocked": sum(row.blocked for row in rows),
        "unknown": sum(row.action == "unknown" for row in rows),
    }
    if any(besides.values()):
        yield f"Also: {', '.join(f'{count} {what}' for what, count in besides.items() if count)}."
    extras = [
        f", {count} {what}"
        for count, what in ((stats.opened, "ephemerals opened"), (stats.called, "functions called"))
        if count
    ]
    yield f"Graph: planned {stats.planned} of {stats.total}{''.join(extras)}."
    oldest = (
        f" (last read up to {age(datetime.now(UTC) - stats.oldest_read)} ago)" if stats.oldest_read else ""
    )
    source = " from the capture" if plan.against == "recorded" else ""
    reads = f"{stats.refreshed} read{source}, {stats.listed} listed, {stats.not_read} not read{oldest}"
    yield f"Compared: {stats.declared} declared, {stats.recorded} recorded, {reads}."
    if plan.against == "live":
        yield f"Listed: {', '.join(plan.listed_types) or 'no type'}."
    if plan.unlistable_types:
        yield f"Cannot be listed, so others may exist: {', '.join(plan.unlistable_types)}."
    if plan.status == "unknown":
        yield "This plan cannot be applied while a row is unknown or blocked."


def _planned_output_line(row: OutputRow) -> list[Piece]:
    return output_line(
        row.name, [Piece("(will be removed)")] if row.action == "delete" else shown_value(row.value)
    )
