"""`deed export`: the history as a SQLite database, for SQL or Datasette. Secrets are hidden."""

import json
import os
import sqlite3
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from ...domain.diff import AttributeChange
from ...domain.errors import DeedError, Refused
from ...domain.events.actions import DRIFT_ACTIONS, LOCK_ACTIONS
from ...domain.progress import Progress
from ...domain.secrets.redaction import HIDDEN
from ...domain.state.history import TransactionRow
from ...store.files import real_path, remove_unfinished_writes
from ...store.store import Store
from ..documents import to_document, to_json
from ..options import Command
from ..project.session import Session
from ..queries.acts import ChangeEntry, acts_of
from ..queries.transaction_view import transaction_view, with_error

_APPLICATION_ID = int.from_bytes(b"deed")  # marks a file that a later export may replace
_BATCH = 2000


def _columns(names: str, **others: type) -> dict[str, type]:
    return {name: others.get(name, str) for name in names.split()}


_TABLES = {
    "transactions": _columns(
        "txn seq revision kind actor outcome reason started_at closed_at os_user host git_commit git_dirty"
        " meta planned_by plan_reason plan_meta plan results_of undoes counts providers deed_version error"
        " co_author approved_by break_glass",
        seq=int,
        git_dirty=int,
    ),
    "changes": _columns(
        "id txn at address type action outcome outside resource moved_from deposed caused_by error withheld"
        " detail",
        id=int,
        outside=int,
    ),
    "drift": _columns("id txn at address type status resource withheld", id=int),
    "attributes": _columns(
        "id change drift name path before after sensitive", id=int, change=int, drift=int, sensitive=int
    ),
    "locks": _columns("id txn at address action until holder", id=int),
}
_REFERENCES = {
    "txn": ("transactions", "txn"),
    "holder": ("transactions", "txn"),
    "change": ("changes", "id"),
    "drift": ("drift", "id"),
}
_SEARCHABLE = {
    "transactions": ("actor", "reason", "meta", "planned_by", "plan_reason", "plan_meta", "error"),
    "changes": ("address", "type", "error", "detail"),
    "attributes": ("path", "before", "after"),
}


class Export(Command):
    file: Path


@dataclass(frozen=True, slots=True)
class Exported:
    file: Path
    rows: dict[str, int]  # by table
    without_values: int  # changes and findings whose key is not at hand


def export(session: Session, command: Export) -> Exported:
    store, path = session.open_existing(), real_path(Path(os.path.expanduser(command.file)))
    _refuse_to_overwrite(path, command.file)
    remove_unfinished_writes(path)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    os.close(descriptor)
    try:
        with closing(Database(temporary, execute_plugins=False)) as database, store.projections.frozen():
            _write(database, store, session)
            rows = {name: database.table(name).count for name in _TABLES}
            sealed = sum(
                database.table(name).count_where("withheld NOT NULL") for name in ("changes", "drift")
            )
        os.replace(temporary, path)
    except sqlite3.OperationalError as error:
        raise DeedError(f"{command.file} cannot be written: {error}", hint="See to the disk.") from None
    finally:
        Path(temporary).unlink(missing_ok=True)
    return Exported(path, rows, sealed)


def _refuse_to_overwrite(path: Path, typed: Path) -> None:
    if not path.parent.is_dir():
        raise Refused(f"{typed}: its directory does not exist", hint="Make it first.")
    with suppress(FileNotFoundError), path.open("rb") as file:
        header = file.read(72)
        if header and int.from_bytes(header[68:]) != _APPLICATION_ID:
            raise Refused(
                f"{typed} exists, and is not an export", hint="Nothing was written. Name another file."
            )


def _write(database: Database, store: Store, session: Session) -> None:
    for pragma in (f"application_id = {_APPLICATION_ID}", "journal_mode = OFF", "synchronous = OFF"):
        database.execute(f"PRAGMA {pragma}")
    for name, columns in _TABLES.items():
        key, *others = columns
        references = [(each, *_REFERENCES[each]) for each in others if each in _REFERENCES]
        database.create_table(name, columns, pk=key, foreign_keys=references)
    waiting, numbers = defaultdict[str, list[dict[str, Any]]](list), defaultdict(lambda: count(1))
    total = store.audit.last_seq()

    def flush() -> None:
        with database.atomic():
            for name in list(waiting):
                database.table(name).insert_all(waiting.pop(name))

    for transaction in store.history.oldest_first():
        session.progress(Progress("counted", "Exporting", done=transaction.seq, total=total + 1))
        for table, row in _rows(store, transaction, numbers):
            waiting[table].append({name: _cell(row.get(name)) for name in _TABLES[table]})
            if len(waiting[table]) >= _BATCH:
                flush()
    flush()
    database.index_foreign_keys()
    database.table("changes").create_index(["address"])
    for name, columns in _SEARCHABLE.items():
        database.table(name).enable_fts(columns)
    session.progress(Progress("counted", "Exporting", done=total + 1, total=total + 1))


def _rows(
    store: Store, row: TransactionRow, numbers: Mapping[str, Iterator[int]]
) -> Iterator[tuple[str, dict[str, Any]]]:
    view = with_error(store, transaction_view(store, row))
    yield "transactions", {**to_document(view), "seq": row.seq}
    for act in acts_of(store, row, is_running=view.outcome == "running"):
        entry = act.with_values(reveal=False)
        table = (
            "drift"
            if entry.action in DRIFT_ACTIONS
            else "locks"
            if entry.action in LOCK_ACTIONS
            else "changes"
        )
        number = next(numbers[table])
        own = {name: to_document(getattr(entry, name, None)) for name in _TABLES[table]}
        yield table, own | {"id": number, "txn": view.txn, "status": entry.action}
        for attribute in _attributes(entry):
            owner = "drift" if table == "drift" else "change"
            yield "attributes", attribute | {"id": next(numbers["attributes"]), owner: number}


def _attributes(entry: ChangeEntry) -> Iterator[dict[str, Any]]:
    if entry.withheld:
        return ({"name": name, "path": name} for name in entry.attributes)
    return map(_attribute, entry.changes)


def _attribute(change: AttributeChange) -> dict[str, Any]:
    before, after = change.outline or (change.before, change.after_value)
    if change.sensitive and not change.outline:
        before, after = (None if change.kind == absent else HIDDEN for absent in ("add", "remove"))
    texts = [
        each if each is None or isinstance(each, str) else to_json(each, indent=None)
        for each in (before, after)
    ]
    place = {"name": change.steps[0], "path": change.path, "sensitive": change.sensitive}
    return place | {"before": texts[0], "after": texts[1]}


def _cell(value: Any) -> Any:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False) if value else None
    return str(value) if isinstance(value, str) else value
