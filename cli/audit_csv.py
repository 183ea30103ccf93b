"""The log as a spreadsheet. It holds no value."""

import csv
import io
from collections.abc import Iterable, Mapping

from ..domain.diff import printable
from ..handlers.queries.acts import ChangeEntry
from ..handlers.queries.transaction_view import TransactionView
from .terminal import one_line

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # in full width too
_NO_CHANGE = ChangeEntry("", "", "", "")
# People's scripts count these, so new ones go last.
_COLUMNS = (
    *("txn", "revision", "time", "kind", "actor", "os_user", "host", "outcome", "reason", "git_commit"),
    *("git_dirty", "meta", "address", "type", "action", "change_outcome", "attributes"),
    *("planned_by", "plan_reason", "plan_meta", "outside", "caused_by"),
    *("co_author", "approved_by", "break_glass", "detail"),
)


def audit_csv(views: Iterable[TransactionView]) -> str:
    """A row for each change, or one for a transaction that made none."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for view in views:
        for change in view.changes or [_NO_CHANGE]:
            cells = _cells(view, change)
            writer.writerow(_inert(cells.get(name, getattr(view, name, None)) or "") for name in _COLUMNS)
    return text.getvalue()


def _cells(view: TransactionView, change: ChangeEntry) -> dict[str, str | None]:
    """Those that are not simply the transaction's field of that name."""
    return {
        "time": (change.at or view.started_at).isoformat(timespec="seconds"),
        "git_dirty": None if view.git_dirty is None else str(view.git_dirty).lower(),
        "meta": _pairs(view.meta),
        "address": change.address,
        "type": change.type,
        "action": change.action,
        "change_outcome": change.outcome,
        "attributes": " ".join(change.attributes),
        "plan_meta": _pairs(view.plan_meta),
        "approved_by": ", ".join(view.approved_by),
        "detail": change.detail,
        "outside": "true" if change.outside else None,
        "caused_by": " ".join(change.caused_by),
    }


def _pairs(meta: Mapping[str, str]) -> str:
    return "; ".join(f"{key}={value}" for key, value in meta.items())


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and in some locales starts a cell at each `;`."""
    parts = printable(one_line(cell)).split(";")
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(_FORMULA_STARTS) else part for part in parts)
