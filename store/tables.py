"""The shape of `views.db`. It holds nothing that the log does not, so a new shape just rebuilds it."""

from contextlib import closing
from functools import cache
from typing import Any, NamedTuple

from sqlite_utils import Database

SHAPE = 6


class Table(NamedTuple):
    columns: dict[str, Any]
    key: str | tuple[str, ...]
    indexes: tuple[tuple[str, ...], ...] = ()


_SEALED = {"token": str, "place": str}

TABLES = {
    "position": Table({"estate": str, "link": int, "hash": str}, "estate"),
    "keys": Table({"id": str, "link": int, "erased": int}, "id"),
    "transactions": Table(
        {
            "seq": int,
            "txn": str,
            "kind": str,
            "actor": str,
            "started_at": str,
            "opened": str,  # the event's readable fields
            "opened_at": str,  # of its first commit
            "snapshot": str,
            "closed_at": str,
            "closed_link": int,
            "outcome": str,
            "counts": str,
            "revision": int,
        },
        "seq",
        (("txn",), ("kind", "seq"), ("closed_at",), ("outcome",)),
    ),
    # Whose work each transaction is, and what they noted: its own actor's, and its saved plan's.
    "authors": Table({"name": str, "txn_seq": int}, ("name", "txn_seq"), (("txn_seq",),)),
    "meta": Table({"key": str, "value": str, "txn_seq": int}, ("key", "value", "txn_seq"), (("txn_seq",),)),
    # When each transaction did what to which resource. A row with no action is its start.
    "acts": Table(
        {"seq": int, "txn_seq": int, "link": int, "at": str, "action": str, "resource": str, "step": int},
        "seq",
        (("txn_seq", "at"), ("resource", "txn_seq"), ("action", "txn_seq"), ("at",)),
    ),
    # Every address and type that each resource or output has had.
    "names": Table({"address": str, "type": str, "resource": str}, ("resource", "address", "type")),
    "revisions": Table(
        {"revision": int, "txn": str, "at": str, "link": int, "explained_by": str},
        "revision",
        (("at",), ("link",)),
    ),
    # Every event of every resource. Those that changed its record are its versions.
    "steps": Table(
        {
            "seq": int,
            "resource": str,
            "txn": str,
            "link": int,
            "at": str,
            "topic": str,
            "address": str,
            "fields": str,
            "is_version": int,
            "revision": int,  # the estate's, once the transaction has closed
            **_SEALED,
        },
        "seq",
        (
            ("resource", "is_version", "seq"),
            ("resource", "revision"),
            ("txn",),
            ("address", "revision"),
            ("link",),
        ),
    ),
    "records": Table(
        {
            "resource": str,
            "address": str,
            "live": int,
            "step": int,
            "revision": int,  # the record's own
            "read_at": str,
            "applied_at": str,
            "failed_link": int,  # of a change that failed, until the object is next seen
        },
        "resource",
        (("address", "step"), ("live",)),
    ),
    "edges": Table({"resource": str, "dependency": str}, ("resource", "dependency"), (("dependency",),)),
    "attributes": Table({"resource": str, "name": str, "step": int}, ("resource", "name")),
    "marks": Table(
        {"resource": str, "status": str, "attributes": str, "txn": str, "since": str, **_SEALED}, "resource"
    ),
    # After a fallback, two transactions can each have one for the same object.
    "intents": Table(
        {"resource": str, "deposed": str, "txn": str, "step": int}, ("resource", "deposed", "txn")
    ),
    "locks": Table({"txn": str, "address": str, "kind": str, "until": str}, ("txn", "address")),
    "output_versions": Table(
        {
            "seq": int,
            "name": str,
            "txn": str,
            "link": int,
            "at": str,
            "revision": int,
            "snapshot": str,
            **_SEALED,
        },
        "seq",
        (("name", "seq"), ("txn",)),
    ),
    "team": Table({"key": str, "value": str}, "key"),  # see `TeamState`
    "tree": Table({"width": int, "start": int, "hash": bytes}, ("width", "start")),
    "outputs": Table({"name": str, "version": int}, "name"),
}


def has_current_shape(database: Database) -> bool:
    return database.execute("PRAGMA user_version").fetchone()[0] == SHAPE


def make_empty(database: Database) -> None:
    for name in database.table_names():
        database.table(name).drop()
    for statement in _schema():
        database.execute(statement)
    database.execute(f"PRAGMA user_version = {SHAPE}")


@cache
def _schema() -> list[str]:
    with closing(Database(memory=True)) as model:
        for name, table in TABLES.items():
            created = model.create_table(name, table.columns, pk=table.key)
            for columns in table.indexes:
                created.create_index(columns)
        return [sql for (sql,) in model.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")]
