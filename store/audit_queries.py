"""Searching the history. The most telling index leads, so the cost follows the answer and not the log."""

import heapq
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import field
from datetime import datetime
from itertools import groupby
from typing import Any

from ..domain.address import Address
from ..domain.immutable import immutable
from ..domain.state.history import TransactionRow
from . import rows
from .projections import Projections
from .projector import timestamp

_FEW_ACTS = 2000  # a span of time with no more is read whole


@immutable
class Criteria:
    author: str | None = None
    kinds: Collection[str] = ()
    meta: Mapping[str, str] = field(default_factory=dict)
    actions: Collection[str] = ()
    since: datetime | None = None
    until: datetime | None = None
    resources: Collection[str] | None = None
    before: int = 2**62  # only transactions with a lower `seq`, for paging


class AuditQueries:
    def __init__(self, projections: Projections) -> None:
        self._execute = projections.execute

    def candidates(self, wanted: Criteria, among: Iterable[int] | None = None) -> Iterator[TransactionRow]:
        """Newest first, every transaction that may match. `among` gives the `seq`s to try, highest first.

        Whether a single one of its changes meets all the criteria is the caller's to say.
        """
        condition, parameters = _condition(wanted)
        leading = self._leading(wanted) if among is None else among
        if leading is None:
            query = f"{rows.SELECT_TRANSACTIONS} WHERE {condition} ORDER BY t.seq DESC"
            yield from map(rows.transaction, self._execute(query, parameters))
            return
        query = f"{rows.SELECT_TRANSACTIONS} WHERE t.seq = ? AND {condition}"
        for seq, _ in groupby(leading):
            yield from map(rows.transaction, self._execute(query, (seq, *parameters)).fetchall())

    def names(self) -> list[tuple[Address, str, str]]:
        """Each address and type that any resource or output has had, with its id."""
        return self._execute("SELECT address, type, resource FROM names").fetchall()

    def type_of(self, resource: str) -> str:
        query = "SELECT type FROM names WHERE resource = ? ORDER BY rowid DESC LIMIT 1"
        return next(self._column(query, resource), "")

    def has_own_acts(self, txn: TransactionRow) -> bool:
        """Whether its own stream holds anything that an audit shows."""
        query = (
            "SELECT 1 FROM acts WHERE txn_seq = ? AND +action IS NOT NULL"
            " AND (+resource IS NULL OR +action IN ('drifted', 'gone', 'healed')) LIMIT 1"
        )
        return any(self._column(query, txn.seq))

    def opening_link(self, txn: TransactionRow) -> int:
        return next(self._column("SELECT min(link) FROM acts WHERE txn_seq = ?", txn.seq))

    def last_seq(self) -> int:
        return next(self._column("SELECT coalesce(max(seq), 0) FROM transactions"))

    def link_at(self, moment: datetime) -> int:
        """The last commit that had changed anything by then, or 0."""
        by_act = "SELECT link FROM acts WHERE at <= ? AND +resource IS NOT NULL ORDER BY at DESC LIMIT 1"
        # A writer whose clock is slow may have come later.
        by_revision = "SELECT link FROM revisions WHERE at <= ? ORDER BY revision DESC LIMIT 1"
        return max(next(self._column(query, timestamp(moment)), 0) for query in (by_act, by_revision))

    def under_way_at(self, moment: datetime) -> list[TransactionRow]:
        query = (
            f"{rows.SELECT_TRANSACTIONS} WHERE (t.closed_at > ?1 OR t.closed_at IS NULL)"
            " AND t.opened_at <= ?1 ORDER BY +t.seq"
        )
        return [rows.transaction(row) for row in self._execute(query, (timestamp(moment),))]

    def _leading(self, wanted: Criteria) -> Iterable[int] | None:
        """The `seq`s that one index gives, highest first. None if it is as quick to try them all."""
        span, below = _span(wanted), "txn_seq < ? ORDER BY txn_seq DESC"
        if wanted.since or wanted.until:
            query = "SELECT txn_seq FROM acts WHERE at BETWEEN ? AND ? LIMIT ?"
            found = list(self._column(query, *span, _FEW_ACTS + 1))
            if len(found) <= _FEW_ACTS:
                return sorted(found, reverse=True)
        if wanted.resources is not None or wanted.actions:
            is_by_resource = wanted.resources is not None
            column, values = ("resource", wanted.resources) if is_by_resource else ("action", wanted.actions)
            query = f"SELECT txn_seq FROM acts WHERE {column} = ? AND {below}"
            each = (self._column(query, value, wanted.before) for value in values or ())
            return heapq.merge(*each, reverse=True)
        for pair in wanted.meta.items():
            query = f"SELECT txn_seq FROM meta WHERE key = ? AND value = ? AND {below}"
            return self._column(query, *pair, wanted.before)
        if wanted.author is not None:
            query = f"SELECT txn_seq FROM authors WHERE name = ? AND {below}"
            return self._column(query, wanted.author, wanted.before)
        return None

    def _column(self, query: str, *parameters: Any) -> Iterator[Any]:
        return (value for (value,) in self._execute(query, parameters))


def _span(wanted: Criteria) -> tuple[str, str]:
    return timestamp(wanted.since) if wanted.since else "", timestamp(wanted.until) if wanted.until else "~"


def _condition(wanted: Criteria) -> tuple[str, list[Any]]:
    parts: list[tuple[str, tuple[Any, ...]]] = [("t.seq < ?", (wanted.before,))]
    own = "EXISTS (SELECT 1 FROM {} WHERE txn_seq = t.seq AND {})".format
    if wanted.kinds:
        parts.append((f"t.kind IN ({', '.join('?' * len(wanted.kinds))})", tuple(wanted.kinds)))
    if wanted.author is not None:
        parts.append((own("authors", "name = ?"), (wanted.author,)))
    parts += [(own("meta", "key = ? AND value = ?"), pair) for pair in wanted.meta.items()]
    if wanted.since or wanted.until:
        parts.append((own("acts", "at BETWEEN ? AND ?"), _span(wanted)))
    if wanted.actions:
        among = "action IN (SELECT value FROM json_each(?))"
        parts.append((own("acts", among), (json.dumps(list(wanted.actions)),)))
    return " AND ".join(text for text, _ in parts), [value for _, values in parts for value in values]
