"""The projections' rows, as the domain's objects."""

import json
from datetime import datetime
from typing import Any

from ..domain.events import EVENT_TYPES, Payload, ResourceEvent, Sealed, TransactionOpened
from ..domain.events.payloads import (
    OutputValue,
)
from ..domain.state.history import OutputRow, ResourceEntry, TransactionRow

STEP_COLUMNS = "s.seq, s.topic, s.fields, s.token, s.place, s.at, s.revision"
OUTPUT_COLUMNS = "v.seq, v.name, v.snapshot, v.token, v.place, v.at"
SELECT_TRANSACTIONS = (
    "SELECT t.seq, t.opened, t.opened_at, t.snapshot, t.outcome, t.closed_at, t.closed_link, t.counts,"
    " t.revision, r.explained_by FROM transactions t LEFT JOIN revisions r ON r.revision = t.revision"
)


def step(row: tuple[Any, ...]) -> ResourceEntry[Any]:
    seq, topic, fields, token, place, at, revision = row[:7]
    kind = EVENT_TYPES[topic]
    event = kind.model_validate({**json.loads(fields), "payload": sealed(token, place, kind.PAYLOAD)})
    assert isinstance(event, ResourceEvent)
    return ResourceEntry(seq, event, datetime.fromisoformat(at), revision)


def output(row: tuple[Any, ...]) -> OutputRow:
    seq, name, snapshot, token, place, at = row
    return OutputRow(seq, name, snapshot, sealed(token, place, OutputValue), datetime.fromisoformat(at))


def transaction(row: tuple[Any, ...]) -> TransactionRow:
    seq, opened, opened_at, snapshot, outcome, closed_at, closed_link, counts, revision, explained_by = row
    return TransactionRow(
        seq,
        TransactionOpened.model_validate_json(opened),
        datetime.fromisoformat(opened_at),
        snapshot,
        outcome,
        moment(closed_at),
        closed_link,
        json.loads(counts or "{}"),
        revision,
        explained_by,
    )


def sealed(token: str | None, place: str | None, kind: type[Payload] | None) -> Sealed[Any] | None:
    return Sealed(token, place, kind) if token and place else None


def moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
