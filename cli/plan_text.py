"""A plan, a drift read and an apply's result, as people read them."""

import shlex
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ..domain.diff import (
    SCOPE_CHANGED,
    SCOPE_COMMENT,
    SCOPE_DELETED,
    SCOPE_INSERTED,
    Piece,
    attribute_lines,
)
from ..domain.errors import Refused, some_of
from ..domain.times import age, format_time
from ..domain.values import Value
from ..handlers.plan_result import OutputRow, PlanResult, PlanRow
from .terminal import Lines, Terminal, counted
from .value_text import shown_value

if TYPE_CHECKING:
    from ..handlers.carrying_out import ApplyResult

_HEADINGS = {
    "create": "will be created",
    "update": "will be updated in place",
    "replace": "must be replaced",
    "delete": "will be destroyed",
    "read": "will be read (configuration depends on values known after apply)",
    "import": "will be imported",
    "move": "will be moved",
    "forget": "will be forgotten",
    "reinstate": "will be recorded as it was",
    "amend": "will have its record updated",
    "deferred": "is deferred",
    "unknown": "is unknown",
}
_GOING_BACK = {
    "restored": "will be restored in place",
    "made again": "will be made again (a new object: its data and generated values do not come back)",
}
_PARTICIPLES = {"create": "created", "update": "updated", "replace": "replaced", "delete": "destroyed"}
_REASONS = {
    "failed": "its last apply failed",
    "requested": "--replace names it",
    "dependency": "something that it depends on changes",
}
_MARKERS = {
    "create": ("  +", SCOPE_INSERTED),
    "update": ("  ~", SCOPE_CHANGED),
    "reinstate": ("  ~", SCOPE_CHANGED),
    "replace": ("-/+", SCOPE_CHANGED),
    "delete": ("  -", SCOPE_DELETED),
}


def show_plan(terminal: Terminal, plan: PlanResult) -> int:
    terminal.warn(plan.warnings)
    terminal.result(plan, lambda: plan_lines(plan))
    if not terminal.json:
        for violation in plan.violations:
            terminal.error(Refused(str(violation), where=[violation.position]))
    return plan.exit_code


def plan_lines(plan: PlanResult) -> Lines:
    rows = [row for row in plan.rows if row.action != "no-op"]
    yield from _opening_lines(plan)
    if drifted := [row for row in plan.rows if row.drift]:
        yield "Changed outside deed:"
        yield from _drift_lines(drifted)
    for row in rows:
        yield from _row_lines(row)
        yield ""
    for address in plan.undecided:
        yield _comment(f"{address or 'the root'} is deferred")
        yield "    what it declares is known only after apply; records within it are left alone"
        yield ""
    if plan.environment and any(row.import_command for row in rows):
        yield from (f"Give each import --env {plan.environment}, unless DEED_ENV is set.", "")
    yield from _vanishing_lines(plan)
    if plan.drawn_in:
        yield f"--only also drew in: {', '.join(plan.drawn_in)}"
    yield from _closing_lines(plan, rows)
    if shown := [row for row in plan.outputs if not plan.going_back or row.action != "no-op"]:
        yield from ("", "Outputs:")
        yield from map(_output_line, shown)
    if to_record := sum(row.action in ("create", "update", "delete") for row in plan.outputs):
        yield from ("", f"An apply will record {counted(to_record, 'changed output')}.")
    for redo in plan.redoes:
        yield from ("", f"Note: {redo}.", f"An unattended apply of it needs --supersede {redo.revision}.")
    if plan.saved_to:
        yield from ("", f"Saved. Carry it out with: deed apply {shlex.quote(str(plan.saved_to))}")
    for cause in plan.stale:
        yield from ("", f"This plan is stale: {cause}.")


def drift_lines(plan: PlanResult) -> Lines:
    drifted, unknown = [row for row in plan.rows if row.would_undo], [row for row in plan.rows if row.why]
    noisy = [row for row in plan.rows if row.drift and not row.would_undo]
    yield from _opening_lines(plan)
    for heading, rows in (("An apply would undo:", drifted), ("Noise, which an apply would leave:", noisy)):
        if rows:
            yield from (heading, *_drift_lines(rows))
    for row in unknown:
        yield from (*_row_lines(row), "")
    yield from _vanishing_lines(plan)
    gone, stats = sum(row.drift == "gone" for row in drifted), plan.stats
    if drifted or unknown:
        yield f"Drift: {len(drifted) - gone} changed, {gone} gone, {len(unknown)} unknown."
    elif noisy:
        yield "No drift that an apply would undo."
    else:
        yield "No drift." if stats.refreshed else "No drift, since there was nothing to read."
    yield f"Compared: {stats.recorded} recorded, {stats.refreshed} read, {stats.not_read} not read."


def applied_lines(result: "ApplyResult", name: str) -> Lines:
    """`name` is the command's, capitalised. The line that sums it up comes last."""
    if result.outputs and result.outcome == "succeeded":
        yield from ("", "Outputs:")
        yield from output_lines(result.outputs)
    for note in result.notes:
        yield from ("", note)
    if result.deferred:
        yield from ("", f"Deferred, and left for the next plan: {', '.join(result.deferred)}")
    if result.skipped:
        yield from ("", f"Skipped: {some_of(result.skipped, 12)}")
    ending = {"succeeded": "complete!", "interrupted": "interrupted."}.get(result.outcome, "failed.")
    counts = f"{result.added} added, {result.changed} changed, {result.destroyed} destroyed"
    yield from ("", f"{name} {ending} Resources: {counts}. [txn {result.txn}]")


def output_lines(outputs: Mapping[str, Value], indent: str = "  ") -> Lines:
    return ([Piece(f"{indent}{name}: "), *shown_value(value), Piece("\n")] for name, value in outputs.items())


def indented(text: str, margin: str = "    ") -> list[str]:
    return [margin + line for line in text.splitlines()]


def _opening_lines(plan: PlanResult) -> Lines:
    return [f"Environment: {plan.environment}", ""] if plan.environment else [""]


def _row_lines(row: PlanRow) -> Lines:
    heading = _HEADINGS[row.action]
    if row.effect and row.action in ("create", "replace", "update"):
        heading = _GOING_BACK.get(row.effect, heading)
    if row.blocked:
        heading = f"is blocked: it would be {_PARTICIPLES[row.action]}"
    yield _comment(f"{row.address} ({row.type}) {heading}")
    for remark in _remarks(row):
        yield from indented(remark)
    if row.action == "read":
        yield f" <= {row.address}: (known after apply)"
    elif row.changes:
        marker, scope = _MARKERS[row.action]
        yield [Piece("+/-" if row.create_before_destroy else marker, scope), Piece(f" {row.address}: {{\n")]
        yield attribute_lines(row.changes)
        yield "    }"


def _remarks(row: PlanRow) -> Iterable[str]:
    if row.why:
        yield row.why
    if row.hint:
        yield f"Hint: {row.hint}"
    if row.import_command:
        yield "nothing declares or records it, so deleting it needs --delete-unmanaged"
        yield f"To adopt it instead: {row.import_command}"
    if row.deposed:
        yield f"this is the deposed object {row.deposed}, left over from a replacement"
    if row.moved_from:
        yield f"from {row.moved_from}" if row.action == "move" else f"it moves here from {row.moved_from}"
    if row.imported and row.action != "import":
        yield "it is imported first"
    if row.reinstated and row.action != "reinstate":
        yield "its record is taken back first"
    if row.action in ("forget", "reinstate"):
        yield "the real object is not touched"
    if row.reason in _REASONS:
        yield _REASONS[row.reason]
    if row.requires_replace and not any(change.forces_replacement for change in row.changes):
        yield f"its provider forces that, because of {', '.join(row.requires_replace)}"
    if row.amendments:
        yield f"changes: {', '.join(row.amendments)}"


def _drift_lines(rows: Iterable[PlanRow]) -> Lines:
    for row in rows:
        since = f", first seen {format_time(row.drift_since)}" if row.drift_since else ""
        marker, scope, what = (
            ("-", SCOPE_DELETED, "is gone") if row.drift == "gone" else ("~", SCOPE_CHANGED, "has changed")
        )
        yield [Piece(f"  {marker}", scope), Piece(f" {row.address} ({row.type}) {what}{since}\n")]
        yield attribute_lines(row.drift_changes)
        if row.noise and row.would_undo:
            yield f"    noise, which an apply would leave: {', '.join(row.noise)}"
        yield ""


def _vanishing_lines(plan: PlanResult) -> Lines:
    for each in plan.vanishings:
        yield from (f"Suspect the credentials: {each}.", "An unattended apply needs --accept-vanished.", "")


def _closing_lines(plan: PlanResult, rows: list[PlanRow]) -> Lines:
    summary, stats = plan.summary, plan.stats
    if rows or plan.undecided:
        yield f"Plan: {summary.add} to add, {summary.change} to change, {summary.destroy} to destroy."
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


def _output_line(row: OutputRow) -> list[Piece]:
    value = [Piece("(will be removed)")] if row.action == "delete" else shown_value(row.value)
    return [Piece(f"  {row.name}: "), *value, Piece("\n")]


def _comment(text: str) -> list[Piece]:
    return [Piece("  "), Piece(f"# {text}", SCOPE_COMMENT), Piece("\n")]
