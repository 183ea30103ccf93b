"""The past, as people and auditors read it."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..domain.diff import SCOPE_CHANGED, SCOPE_DELETED, SCOPE_INSERTED, Piece, attribute_lines
from ..domain.times import format_time
from ..handlers.commands.blame import BlameLine
from ..handlers.commands.diff_revisions import RevisionDiff
from ..handlers.queries.acts import ChangeEntry, policy_entry
from ..handlers.queries.transaction_view import TransactionView
from .terminal import Lines, one_line, table
from .value_text import shown_value

_DONE = {
    "create": ("  +", SCOPE_INSERTED, "created"),
    "update": ("  ~", SCOPE_CHANGED, "updated"),
    "replace": ("-/+", SCOPE_CHANGED, "replaced"),
    "delete": ("  -", SCOPE_DELETED, "destroyed"),
    "read": (" <=", "", "read"),
    "refresh": ("  ~", SCOPE_CHANGED, "found changed outside deed"),
    "affect": ("  ~", SCOPE_CHANGED, "changed as a side effect"),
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
_VALUE_WIDTH = 48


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
        ("BREAK-GLASS:", view.break_glass),
        ("Revision:", revision),
        ("Who:", f"{view.actor} (as {view.os_user} on {view.host})"),
        ("Started:", format_time(view.started_at)),
        ("Closed:", view.closed_at and format_time(view.closed_at)),
        ("Why:", view.reason),
        *(("Meta:", pair) for pair in _pairs(view.meta)),
        ("Undoes:", ", ".join(view.undoes)),
        ("Made by:", view.made_by and f"{view.made_by}, in txn {view.results_of}"),
        ("Saved plan:", view.plan),
        ("Planned by:", view.planned_by),
        ("On behalf of:", view.co_author),
        ("Approved by:", ", ".join(view.approved_by)),
        ("Planned for:", view.plan_reason),
        *(("Plan's meta:", pair) for pair in _pairs(view.plan_meta)),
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
        if entry.detail:
            marker, scope, what = (
                "  !" if entry.action in ("break-glass", "unapproved") else "  =",
                "",
                one_line(entry.detail),
            )
        elif entry.type == "policy":
            marker, scope, what = "  !", SCOPE_CHANGED, entry.outcome
        elif entry.outcome != "done":
            marker, scope, what = "  !", SCOPE_DELETED, f"{entry.action}: {entry.outcome}"
        if entry.caused_by:
            what += f" of {', '.join(entry.caused_by)}"
        if entry.text_found:
            what += f": the text {entry.text_found}"
        if entry.moved_from:
            what += (
                f" from {entry.moved_from}"
                if entry.action == "move"
                else f", and moved from {entry.moved_from}"
            )
        name = (
            entry.address
            + (f" ({entry.type})" if entry.type not in ("", "team") else ":" * bool(entry.detail))
            + (", deposed object" if entry.deposed else "")
        )
        yield [Piece(marker, scope), Piece(f" {name} {what}\n")]
        if (entry.changes or entry.found) and entry.action not in ("delete", "vanish", "gone", "forget"):
            yield attribute_lines(entry.changes or entry.found)
        elif entry.attributes:
            yield f"      {', '.join(entry.attributes)}"
        for remark in filter(None, (entry.error, entry.withheld and f"values not shown: {entry.withheld}")):
            yield from (f"      {line}" for line in remark.splitlines())


def revision_diff_lines(diff: RevisionDiff) -> Lines:
    policies = [policy_entry(each.policy, each.change) for each in diff.policy_changes]
    yield from change_lines((*diff.resources, *diff.outputs, *policies))
    counts = Counter(_DONE[entry.action][2] for entry in diff.resources)
    if diff.outputs:
        counts["outputs changed"] = len(diff.outputs)
    counts.update(f"policy {each.change}" for each in diff.policy_changes)
    parts = [f"{count} {what}" for what, count in counts.items()] or ["no changes"]
    yield from [""] * bool(counts)
    yield f"Diff {diff.old} to {diff.new}: {', '.join(parts)}, {diff.unchanged} unchanged."


def blame_lines(lines: Sequence[BlameLine]) -> Lines:
    def cells(line: BlameLine) -> tuple[str, ...]:
        value = "".join(piece.text for piece in shown_value(line.value)) if line.has_value else "(sealed)"
        value = value if len(value) <= _VALUE_WIDTH else value[: _VALUE_WIDTH - 1] + "…"
        who, why = line.actor, [line.reason or line.plan_reason or ("(imported)" if line.imported else "")]
        if line.outside:
            who = f"outside deed ({'accepted' if line.accepted else 'seen'} by {line.actor})"
            why = why if line.accepted else []
        if line.planned_by:
            who += f" ({', '.join(filter(None, (f'planned by {line.planned_by}', _approval(line))))})"
            why += [line.plan_reason] if line.plan_reason not in (None, *why) else []
            why += _pairs(line.plan_meta)
        why.insert(0, _glass(line) or "")
        if line.caused_by:
            why.append(f"(a side effect of {', '.join(line.caused_by)})")
        return (
            line.path,
            value,
            line.revision or "-",
            line.txn,
            format_time(line.at),
            who,
            "  ".join(filter(None, why)),
        )

    return table(map(cells, lines))


def _gist(view: TransactionView) -> str:
    if view.only_observed:
        return "(only found it changed outside deed)"
    plan = view.planned_by and " ".join(
        filter(None, (f"planned by {view.planned_by}", _quoted(view.plan_reason), *_pairs(view.plan_meta)))
    )
    made_by = view.made_by and f"made by {view.made_by}"
    return "  ".join(
        filter(None, (_glass(view), _counts(view), _quoted(view.reason), made_by, plan, _approval(view)))
    )


def _glass(about: TransactionView | BlameLine) -> str | None:
    return about.break_glass and f'BREAK-GLASS "{about.break_glass}"'


def _approval(about: TransactionView | BlameLine) -> str:
    approved = f"approved by {', '.join(about.approved_by)}" if about.approved_by else None
    return ", ".join(filter(None, (about.co_author and f"for {about.co_author}", approved)))


def _quoted(reason: str | None) -> str | None:
    return reason and f'"{reason}"'


def _pairs(meta: Mapping[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in meta.items()]


def _counts(view: TransactionView) -> str:
    planned = ("add", "change", "destroy", "read")
    return ", ".join(
        f"{count} {'to ' if what in planned else ''}{what}" for what, count in view.counts.items()
    )
