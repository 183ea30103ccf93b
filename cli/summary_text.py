"""What a plan comes to, for someone who will not read its rows."""

from collections import Counter, defaultdict

from ..domain.address import format_address
from ..domain.diff import SCOPE_DELETED, AttributeChange, Piece
from ..handlers.operations.plan_result import PlanResult, PlanRow
from .terminal import Lines, counted, table
from .value_text import shown_value

_COUNTED = {
    "create": "to create",
    "update": "to update",
    "replace": "to replace",
    "delete": "to destroy",
    "import": "to import",
    "move": "to move",
    "forget": "to forget",
    "reinstate": "to record as it was",
    "amend": "to update in the records alone",
    "read": "to read",
    "deferred": "deferred",
    "unknown": "unknown",
}
_VERBS = {"add": "added to", "remove": "removed from", "change": "changed on"}
_LONGEST_VALUE = 60


def loss_lines(plan: PlanResult) -> Lines:
    """They come last, so that they stand just above the prompt."""
    rows = [row for row in plan.rows if row.action in ("delete", "replace")]
    if rows:
        yield from ("", f"{counted(len(rows), 'object')} will be destroyed or replaced, and lose all data:")
    for row in sorted(rows, key=lambda row: (row.action, row.address)):
        marker = "  -" if row.action == "delete" else "+/-" if row.create_before_destroy else "-/+"
        yield [Piece(marker, SCOPE_DELETED), Piece(f" {row.address} ({row.type}){_why_lost(row)}\n")]


def summary_lines(rows: list[PlanRow]) -> Lines:
    by_type: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        by_type[row.type][row.action] += 1
    if by_type:
        yield "By type:"
        yield from table(((name, _counts(by_type[name])) for name in sorted(by_type)), "  ")
        yield ""
    if groups := _grouped_updates(rows):
        yield "Updated in place:"
        yield from (_group_line(group) for group in sorted(groups, key=lambda group: -len(group)))
        yield ""


def _why_lost(row: PlanRow) -> str:
    remarks = [
        row.deposed and f"its deposed object {row.deposed}",
        row.requires_replace and f"because of {', '.join(row.requires_replace)}",
        row.blocked and "blocked",
    ]
    return f": {'; '.join(map(str, filter(None, remarks)))}" if any(remarks) else ""


def _counts(actions: Counter[str]) -> str:
    return ", ".join(f"{actions[action]} {words}" for action, words in _COUNTED.items() if actions[action])


def _grouped_updates(rows: list[PlanRow]) -> list[list[tuple[PlanRow, AttributeChange]]]:
    groups: dict[tuple[str, str], list[tuple[PlanRow, AttributeChange]]] = defaultdict(list)
    for row in (each for each in rows if each.action == "update"):
        for change in row.changes:
            if not (change.unknown and _has_known_change(row)):  # such values follow from the known ones
                groups[change.path, change.kind].append((row, change))
    return list(groups.values())


def _has_known_change(row: PlanRow) -> bool:
    return any(not change.unknown for change in row.changes)


def _group_line(group: list[tuple[PlanRow, AttributeChange]]) -> list[Piece]:
    row, change = group[0]
    where = row.address if len(group) == 1 else counted(len(group), "resource")
    line = [Piece(f"  {format_address(change.steps)} {_VERBS[change.kind]} {where}")]
    is_shown = change.kind != "remove" and not any(
        each.unknown or each.sensitive or each.outline for _, each in group
    )
    if is_shown and any(each.after_value != change.after_value for _, each in group):
        line.append(Piece(", with differing values"))
    elif is_shown and len(str(change.after_value)) <= _LONGEST_VALUE:
        line += [Piece(": "), *shown_value(change.after_value)]
    return [*line, Piece("\n")]
