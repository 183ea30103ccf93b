"""The past, as people and auditors read it."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence

from ..domain.diff import SCOPE_CHANGED, SCOPE_DELETED, SCOPE_INSERTED, Piece, attribute_lines, printable
from ..domain.times import format_time
from ..handlers.commands.blame import BlameLine
from ..handlers.commands.diff_revisions import RevisionDiff
from ..handlers.queries.transaction_view import ChangeEntry, TransactionView
from .terminal import Lines, one_line, table
from .value_text import shown_value

_DONE = {
    "create": ("  +", SCOPE_INSERTED, "created"),
    "update": ("  ~", SCOPE_CHANGED, "updated"),
    "replace": ("-/+", SCOPE_CHANGED, "replaced"),
    "delete": ("  -", SCOPE_DELETED, "destroyed"),
    "read": (" <=", "", "read"),
    "refresh": ("  ~", SCOPE_CHANGED, "found changed outside deed"),
    "vanish": ("  -", SCOPE_DELETED, "found deleted outside deed"),
    "drifted": ("  ~", SCOPE_CHANGED, "found changed outside deed"),
    "gone": ("  -", SCOPE_DELETED, "found deleted outside deed"),
    "healed": ("  =", "", "found as recorded again"),
    "amend": ("  =", "", "record updated"),
    "import": ("  +", SCOPE_INSERTED, "imported"),
    "move": ("  >", "", "moved"),
    "forget": ("  -", SCOPE_DELETED, "forgotten"),
    "reinstate": ("  ~", SCOPE_CHANGED, "recorded as it was"),
    "depose": ("  +", SCOPE_INSERTED, "made late, and recorded as a deposed object"),
    "lock": ("  =", "", "frozen"),
    "reserve": ("  =", "", "reserved"),
    "unlock": ("  =", "", "unlocked"),
    "break": ("  !", "", "unlocked by force"),
    "settle": ("  =", "", "no longer in doubt"),
}
_CSV_COLUMNS = (
    *("txn", "revision", "time", "kind", "actor", "os_user", "host", "outcome", "reason", "git_commit"),
    *("git_dirty", "meta", "address", "type", "action", "change_outcome", "attributes"),
)
_VALUE_WIDTH = 48
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # in full width too


def log_lines(views: Sequence[TransactionView]) -> Lines:
    rows = [
        (
            view.revision or "-",
            view.txn,
            format_time(view.started_at),
            view.kind,
            view.actor,
            view.outcome,
            _gist(view),
        )
        for view in views
    ]
    for view, line in zip(views, table(rows), strict=True):
        yield line
        for event in view.events or ():
            yield f"  {json.dumps(event)}"
        if view.changes:
            yield from change_lines(view.changes)
            yield ""


def transaction_lines(view: TransactionView) -> Lines:
    revision = (
        view.revision
        and f"{view.revision} ({'whole' if view.whole else 'mixed: no one spec explains it all'})"
    )
    commit = view.git_commit and view.git_commit + (" (with uncommitted changes)" if view.git_dirty else "")
    metadata = [
        ("Transaction:", f"{view.txn} ({view.kind}, {view.outcome})"),
        ("Revision:", revision),
        ("Who:", f"{view.actor} (as {view.os_user} on {view.host})"),
        ("Started:", format_time(view.started_at)),
        ("Closed:", view.closed_at and format_time(view.closed_at)),
        ("Why:", view.reason),
        *(("Meta:", f"{key}={value}") for key, value in view.meta.items()),
        ("Undoes:", ", ".join(view.undoes)),
        ("Saved plan:", view.plan),
        ("Commit:", commit),
        ("deed:", view.deed_version),
        *(("Provider:", f"{source} v{version}") for source, version in view.providers.items()),
        ("Counts:", _counts(view)),
        ("Error:", view.error),
    ]
    yield from table((label, text) for label, text in metadata if text)
    if view.changes:
        yield ""
        yield from change_lines(view.changes)


def change_lines(entries: Iterable[ChangeEntry]) -> Lines:
    for entry in entries:
        marker, scope, what = _DONE.get(entry.action, ("  ?", "", entry.action))
        if entry.type == "output":
            what = "removed" if entry.action == "delete" else "recorded"
        if entry.outcome != "done":
            marker, scope, what = "  !", SCOPE_DELETED, f"{entry.action}: {entry.outcome}"
        if entry.moved_from:
            what += (
                f" from {entry.moved_from}"
                if entry.action == "move"
                else f", and moved from {entry.moved_from}"
            )
        name = (
            entry.address
            + (f" ({entry.type})" if entry.type else "")
            + (", deposed object" if entry.deposed else "")
        )
        yield [Piece(marker, scope), Piece(f" {name} {what}\n")]
        if entry.changes and entry.action not in ("delete", "vanish", "forget"):
            yield attribute_lines(entry.changes)
        elif entry.attributes:
            yield f"      {', '.join(entry.attributes)}"
        for remark in filter(None, (entry.error, entry.withheld and f"values not shown: {entry.withheld}")):
            yield from (f"      {line}" for line in remark.splitlines())


def revision_diff_lines(diff: RevisionDiff) -> Lines:
    yield from change_lines((*diff.resources, *diff.outputs))
    counts = Counter(_DONE[entry.action][2] for entry in diff.resources)
    if diff.outputs:
        counts["outputs changed"] = len(diff.outputs)
    parts = [f"{count} {what}" for what, count in counts.items()] or ["no changes"]
    yield from [""] * bool(counts)
    yield f"Diff {diff.old} to {diff.new}: {', '.join(parts)}, {diff.unchanged} unchanged."


def blame_lines(lines: Sequence[BlameLine]) -> Lines:
    def cells(line: BlameLine) -> tuple[str, ...]:
        value = "".join(piece.text for piece in shown_value(line.value)) if line.has_value else "(sealed)"
        value = value if len(value) <= _VALUE_WIDTH else value[: _VALUE_WIDTH - 1] + "…"
        who = f"outside deed (seen by {line.actor})" if line.outside else line.actor
        why = "" if line.outside else line.reason or ("(imported)" if line.imported else "")
        return line.path, value, line.revision or "-", line.txn, format_time(line.at), who, why

    return table(map(cells, lines))


def audit_csv(views: Iterable[TransactionView]) -> str:
    """A row for each change, or one for a transaction that made none. It holds no value."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_CSV_COLUMNS)
    for view in views:
        meta = "; ".join(f"{key}={value}" for key, value in view.meta.items())
        dirty = None if view.git_dirty is None else str(view.git_dirty).lower()
        who = (view.kind, view.actor, view.os_user, view.host, view.outcome, view.reason)
        head = (
            view.txn,
            view.revision,
            view.started_at.isoformat(timespec="seconds"),
            *who,
            view.git_commit,
            dirty,
            meta,
        )
        changes = [
            (each.address, each.type, each.action, each.outcome, " ".join(each.attributes))
            for each in view.changes or ()
        ]
        writer.writerows(
            [_inert(cell or "") for cell in (*head, *change)] for change in changes or [("",) * 5]
        )
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and in some locales starts a cell at each `;`."""
    parts = printable(one_line(cell)).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)


def _gist(view: TransactionView) -> str:
    return "  ".join(filter(None, (_counts(view), view.reason and f'"{view.reason}"')))


def _counts(view: TransactionView) -> str:
    planned = ("add", "change", "destroy", "read")
    return ", ".join(
        f"{count} {'to ' if what in planned else ''}{what}" for what, count in view.counts.items()
    )
