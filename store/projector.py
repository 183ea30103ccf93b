"""Folding commits into the projections' rows."""

import json
from datetime import UTC, datetime
from functools import singledispatchmethod

from sqlite_utils import Database

from ..domain import events as ev
from ..domain.events import Event, Position, Sealed
from ..domain.team.state import TeamState
from .audit_projector import AuditProjector
from .link_tree import LinkTree
from .log import Commit
from .team_projection import TeamTable, fold_team

# These come straight from a provider, so the record is as fresh as a read would make it.
_FROM_PROVIDER = (ev.Created, ev.Updated, ev.DataRead, ev.Imported)


def timestamp(moment: datetime) -> str:
    """Text that sorts as the times do."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


class Projector:
    """The caller owns the database transaction, so rows and position commit together."""

    def __init__(self, database: Database) -> None:
        self._table = database.table
        # What every change of a resource writes is plain SQL, which is several times as fast.
        self._execute = database.conn.execute
        self._execute_many = database.conn.executemany
        self._audit = AuditProjector(database)
        self._team, self._tree = TeamTable(database), LinkTree(database)
        self._link = 0
        self._at = ""
        self._originals: dict[str, str] = {}

    def fold(self, commit: Commit) -> None:
        self._link, self._at = commit.link.number, timestamp(commit.link.at)
        self._tree.add(commit.link)
        if problem := fold_team(self._team, commit):
            # The log can still be read, and no longer written.
            TeamState(self._team).set_breach(self._link, problem)
        fold_event = self._fold_event
        for entry in commit.entries:
            fold_event(entry.event)

    def stand_at(self, position: Position) -> None:
        self._execute(
            "REPLACE INTO position VALUES (?, ?, ?)", (position.estate, position.link, position.hash)
        )

    @singledispatchmethod
    def _fold_event(self, event: Event) -> None:
        raise NotImplementedError(f"the projector does not know {event.TOPIC}")

    @_fold_event.register
    def _(
        self, event: ev.BlobStored | ev.BlobsUsed | ev.AnswersKept | ev.LateResultsKept | ev.HeadLost
    ) -> None:
        """These are read from the log itself."""

    @_fold_event.register
    def _(self, event: ev.PolicyViolated | ev.PolicyChanged | ev.TeamEvent) -> None:
        self._audit.act(event, self._link, self._at)

    @_fold_event.register
    def _(self, event: ev.EstateCreated | ev.KeyRotated) -> None:
        self._table("keys").insert({"id": event.key, "link": self._link, "erased": False})

    @_fold_event.register
    def _(self, event: ev.KeyErased) -> None:
        self._table("keys").update(event.key, {"erased": True})

    @_fold_event.register
    def _(self, event: ev.TransactionOpened) -> None:
        started_at = timestamp(event.started_at)
        self._execute(
            "INSERT INTO transactions (txn, kind, actor, started_at, opened, opened_at)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (event.txn, event.kind, event.actor, started_at, _fields(event), self._at),
        )
        self._audit.opened(event, self._link, started_at)

    @_fold_event.register
    def _(self, event: ev.ChangesPlanned) -> None:
        self._execute("UPDATE transactions SET snapshot = ? WHERE txn = ?", (event.snapshot, event.txn))

    @_fold_event.register
    def _(self, event: ev.LocksTaken) -> None:
        held = {
            **dict.fromkeys(event.reads, "read"),
            **dict.fromkeys(event.notes, "note"),
            **dict.fromkeys(event.writes, "write"),
        }
        rows = ((event.txn, *each) for each in held.items())
        self._execute_many("REPLACE INTO locks VALUES (?, ?, ?, NULL)", rows)

    @_fold_event.register
    def _(self, event: ev.LockPlaced) -> None:
        self._audit.act(event, self._link, self._at)
        kind, until = "reservation" if event.reserved else "freeze", event.until and timestamp(event.until)
        rows = ({"txn": event.txn, "address": at, "kind": kind, "until": until} for at in event.addresses)
        self._table("locks").insert_all(rows, replace=True)

    @_fold_event.register
    def _(self, event: ev.LockReleased) -> None:
        self._audit.act(event, self._link, self._at)
        self._table("locks").delete_where("txn = ? AND address = ?", (event.holder, event.address))

    @_fold_event.register
    def _(self, event: ev.TransactionClosed) -> None:
        self._execute(
            "UPDATE transactions SET closed_at = ?, closed_link = ?, outcome = ?, counts = ?, revision = ?"
            " WHERE txn = ?",
            (self._at, self._link, event.outcome, json.dumps(event.counts), event.revision, event.txn),
        )
        # Freezes that have run out stay, since this writer's clock may be the one that is wrong.
        self._execute("DELETE FROM locks WHERE txn = ? AND kind IN ('write', 'note', 'read')", (event.txn,))
        if event.revision is not None:
            numbered = (event.revision, event.txn)
            self._execute(
                "INSERT INTO revisions VALUES (?, ?, ?, ?, ?)",
                (*numbered, self._at, self._link, event.explained_by),
            )
            self._execute("UPDATE steps SET revision = ? WHERE txn = ? AND is_version", numbered)
            self._execute("UPDATE output_versions SET revision = ? WHERE txn = ?", numbered)

    @_fold_event.register
    def _(self, event: ev.RefreshCompleted) -> None:
        # The reads were made at some time after the start, so the start never overstates their freshness.
        # The last in the log wins, not the latest: a clock that ran ahead would win for ever.
        self._execute(
            "UPDATE records SET (read_at, failed_link) = (SELECT started_at,"
            " CASE WHEN failed_link > json_extract(opened, '$.started_from.link') THEN failed_link END"
            " FROM transactions WHERE txn = ?)"
            " WHERE live = 1 AND (address IN (SELECT value FROM json_each(?))) != ?"
            " AND address NOT IN (SELECT value FROM json_each(?))",
            (event.txn, json.dumps(event.addresses), event.all_but, json.dumps(event.failed)),
        )

    @_fold_event.register
    def _(self, event: ev.DriftSeen) -> None:
        self._audit.act(event, self._link, self._at)
        if event.status == "healed":
            self._execute("DELETE FROM marks WHERE resource = ?", (event.resource,))
            return
        self._execute(
            "INSERT INTO marks SELECT resource, ?, ?, ?, ?, ?, ? FROM records"
            " WHERE resource = ? AND revision = ?"
            " ON CONFLICT DO UPDATE SET status = excluded.status, attributes = excluded.attributes,"
            " txn = excluded.txn, token = excluded.token, place = excluded.place",
            (
                *(event.status, json.dumps(event.attributes), event.txn, self._at, *_sealed(event)),
                *(event.resource, event.revision),
            ),
        )

    @_fold_event.register
    def _(self, event: ev.OutputRecorded | ev.OutputRemoved) -> None:
        snapshot = event.snapshot if isinstance(event, ev.OutputRecorded) else None
        if isinstance(event, ev.OutputRecorded) and event.resealed:
            self._execute(
                "UPDATE output_versions SET token = ?, place = ?"
                " WHERE seq = (SELECT version FROM outputs WHERE name = ?)",
                (*_sealed(event), event.name),
            )
            return
        version = self._execute(
            "INSERT INTO output_versions (name, txn, link, at, snapshot, token, place)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (event.name, event.txn, self._link, self._at, snapshot, *_sealed(event)),
        ).lastrowid
        self._audit.output(event, self._link, self._at)
        self._execute("REPLACE INTO outputs VALUES (?, ?)", (event.name, version))

    @_fold_event.register
    def _(self, event: ev.ChangeStarted) -> None:
        step = self._add_step(event)
        self._execute("REPLACE INTO intents VALUES (?, ?, ?, ?)", (*self._intent_key(event), step))
        # A creation that never succeeds still takes its id, so that its failures stay in its history.
        self._execute(
            "INSERT OR IGNORE INTO records (resource, address, live, step, revision) VALUES (?, ?, 0, ?, 0)",
            (event.resource, event.address, step),
        )

    @_fold_event.register
    def _(self, event: ev.ChangeFailed | ev.DoubtSettled) -> None:
        self._add_step(event)
        if isinstance(event, ev.ChangeFailed) and not event.deposed:
            self._execute(
                "UPDATE records SET failed_link = ? WHERE resource = ?", (self._link, event.resource)
            )
        if isinstance(event, ev.DoubtSettled) and event.by != "result":
            self._execute(
                "DELETE FROM intents WHERE resource = ? AND deposed = ?", self._intent_key(event)[:2]
            )
        elif not (isinstance(event, ev.ChangeFailed) and event.in_doubt):
            self._close_intent(event)

    @_fold_event.register
    def _(self, event: ev.Resealed) -> None:
        # It stands in for the version that it copies, which keeps its place in every revision.
        self._execute(
            "UPDATE steps SET token = ?, place = ? WHERE seq = (SELECT step FROM records WHERE resource = ?)",
            (*_sealed(event), event.resource),
        )

    @_fold_event.register
    def _(self, event: ev.RecordChanged) -> None:
        if isinstance(event, ev.Imported) and event.metadata and (snapshot := event.metadata.snapshot):
            # A takeover has a spec, though it keeps no plan.
            self._execute("UPDATE transactions SET snapshot = ? WHERE txn = ?", (snapshot, event.txn))
        step, resource = self._add_step(event), event.resource
        self._execute(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET"
            " address = excluded.address, live = excluded.live, step = excluded.step,"
            " revision = excluded.revision, read_at = coalesce(excluded.read_at, read_at),"
            " applied_at = coalesce(excluded.applied_at, applied_at),"
            " failed_link = CASE WHEN excluded.read_at IS NULL THEN failed_link END",
            (
                *(resource, event.address, event.metadata is not None, step, event.revision),
                self._at if isinstance(event, _FROM_PROVIDER) else None,
                self._at if isinstance(event, ev.Created | ev.Updated) else None,
            ),
        )
        if event.revision > 1:
            self._execute("DELETE FROM edges WHERE resource = ?", (resource,))
            self._execute("DELETE FROM marks WHERE resource = ?", (resource,))
        if event.metadata:
            edges = ((resource, dependency) for dependency in event.metadata.dependencies)
            self._execute_many("REPLACE INTO edges VALUES (?, ?)", edges)
        if isinstance(event, ev.Imported) or (isinstance(event, ev.Created) and not event.replaces):
            self._execute("DELETE FROM attributes WHERE resource = ?", (resource,))
        changed = ((resource, name, step) for name in event.attributes)
        # What a note changes, such as a null that has become an empty list, is nobody's doing.
        verb = "INSERT OR IGNORE" if isinstance(event, ev.Amended) else "REPLACE"
        self._execute_many(f"{verb} INTO attributes VALUES (?, ?, ?)", changed)
        if isinstance(event, ev.Created | ev.Updated | ev.Deleted):
            self._close_intent(event)

    def _add_step(self, event: ev.ResourceEvent) -> int | None:
        step = self._execute(
            "INSERT INTO steps (resource, txn, link, at, topic, address, fields, is_version, token, place)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(event.resource, event.txn, self._link, self._at, event.TOPIC, event.address),
                *(_fields(event), isinstance(event, ev.RecordChanged), *_sealed(event)),
            ),
        ).lastrowid
        self._audit.step(event, self._link, self._at, step)
        return step

    def _close_intent(self, event: ev.ResourceEvent) -> None:
        self._execute(
            "DELETE FROM intents WHERE resource = ? AND deposed = ? AND txn = ?", self._intent_key(event)
        )

    def _intent_key(self, event: ev.ResourceEvent) -> tuple[str, str, str]:
        """Late events belong with the intents of the transaction that they came from."""
        if event.txn not in self._originals:
            query = "SELECT json_extract(opened, '$.results_of') FROM transactions WHERE txn = ?"
            row = self._execute(query, (event.txn,)).fetchone()
            self._originals[event.txn] = (row and row[0]) or event.txn
        return event.resource, getattr(event, "deposed", None) or "", self._originals[event.txn]


def _fields(event: Event) -> str:
    return event.model_dump_json(exclude_defaults=True)


def _sealed(event: Event) -> tuple[str | None, str | None]:
    return (event.payload.token, event.payload.place) if isinstance(event.payload, Sealed) else (None, None)
