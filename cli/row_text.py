"""One row of a plan, as people read it."""

from collections.abc import Iterable

from ..domain.diff import (
    SCOPE_CHANGED,
    SCOPE_COMMENT,
    SCOPE_DELETED,
    SCOPE_INSERTED,
    Piece,
    attribute_lines,
)
from ..domain.text_output import command_line
from ..domain.times import format_time
from ..handlers.operations.plan_result import PlanRow
from .terminal import Lines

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
    "failed": "it is tainted: its last apply failed, or `deed state taint` marked it",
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


def row_lines(row: PlanRow) -> Lines:
    heading = _HEADINGS[row.action]
    if row.effect and row.action in ("create", "replace", "update"):
        heading = _GOING_BACK.get(row.effect, heading)
    if row.blocked:
        heading = f"is blocked: it would be {_PARTICIPLES[row.action]}"
    yield comment_line(f"{row.address} ({row.type}) {heading}")
    for remark in _remarks(row):
        yield from (f"    {line}" for line in remark.splitlines())
    if row.action == "read":
        yield f" <= {row.address}: (known after apply)"
    elif row.changes:
        marker, scope = _MARKERS[row.action]
        yield [Piece("+/-" if row.create_before_destroy else marker, scope), Piece(f" {row.address}: {{\n")]
        yield attribute_lines(row.changes)
        yield "    }"


def drifted_row_lines(rows: Iterable[PlanRow]) -> Lines:
    for row in rows:
        since = f", first seen {format_time(row.drift_since)}" if row.drift_since else ""
        marker, scope, what = (
            ("-", SCOPE_DELETED, "is gone") if row.drift == "gone" else ("~", SCOPE_CHANGED, "has changed")
        )
        yield [Piece(f"  {marker}", scope), Piece(f" {row.address} ({row.type}) {what}{since}\n")]
        yield attribute_lines(row.drift_changes)
        if row.noise and row.would_undo:
            yield f"    an apply would leave: {', '.join(row.noise)}"
        yield ""


def comment_line(text: str) -> list[Piece]:
    return [Piece("  "), Piece(f"# {text}", SCOPE_COMMENT), Piece("\n")]


def _remarks(row: PlanRow) -> Iterable[str]:
    if row.why:
        yield row.why
    if row.hint:
        yield f"Hint: {row.hint}"
    if row.action == "delete" or (row.action == "replace" and row.effect != "made again"):
        yield "its data is lost" if row.action == "delete" else "the old object's data is lost"
    if row.import_command:
        yield "nothing declares or records it, so deleting it needs --delete-unmanaged"
        yield f"To adopt it instead: {row.import_command}"
    if row.reusable and not row.blocked:
        yield f"the earlier object still exists: --reuse {command_line(row.address)} takes it back"
    if row.deposed:
        yield f"this is the deposed object {row.deposed}, left over from a replacement"
    if row.moved_from:
        yield f"from {row.moved_from}" if row.action == "move" else f"it moves here from {row.moved_from}"
    if row.imported and row.action != "import":
        yield "it is imported first"
    if row.reinstated and row.action != "reinstate":
        yield "its record is taken back first"
    if row.shared_with:
        yield f"{row.shared_with} holds the same real object, and keeps it"
    if row.action in ("forget", "reinstate"):
        yield "the real object is not touched"
    if row.move_to_add:
        yield f"{row.could_move_from} has this same configuration. To move its object here instead, add:"
        yield from (f"  {line}" for line in row.move_to_add.splitlines())
    if row.triggered_by:
        yield f"replace_triggered_by: {', '.join(row.triggered_by)} changed in an earlier apply"
    elif row.reason in _REASONS:
        yield _REASONS[row.reason]
    if row.requires_replace and not any(change.forces_replacement for change in row.changes):
        yield f"its provider forces that, because of {', '.join(row.requires_replace)}"
    if row.amendments:
        yield f"changes: {', '.join(row.amendments)}"
