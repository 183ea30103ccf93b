"""The log as a stream for other programs: oldest first, with a cursor to go on from.

An entry holds only what was settled when its commit was made, so it reads the same whenever it is read.
"""

import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any

from ...domain import events as ev
from ...domain.address import quote
from ...domain.errors import InvalidCommand, NotFound
from ...domain.events.actions import DRIFT_ACTIONS, LOCK_ACTIONS, TEAM_ACTIONS
from ...domain.state.history import TransactionRow
from ...store.log import Commit
from ...store.store import Store
from ..documents import own_fields
from .acts import Act, ChangeEntry, closing_acts, output_act, own_acts, step_acts
from .search import Search
from .transaction_view import TransactionView, transaction_view

_POLL_SECONDS = 0.25
_CURSOR = re.compile(r"([0-9a-f]{12})-([1-9][0-9]{0,14})-([0-9a-f]{16})-([0-9]{1,9})")
_ONLY_AT_THE_END = ("outcome", "revision", "whole", "closed_at", "counts")
_NOT_FED = ("changes", "events", "error", "only_observed")


@dataclass(frozen=True, slots=True)
class FeedEntry:
    cursor: str
    event: (
        str  # change, drift, lock, policy, team, proposal, key, head_lost, or transaction for the end of one
    )
    time: datetime
    transaction: Mapping[str, Any]
    change: ChangeEntry | None = None
    details: Mapping[str, Any] | None = None

    @property
    def raw(self) -> dict[str, Any]:
        """Flat, as log collectors like it."""
        change = own_fields(self.change) if self.change else {}
        present = {name: part for name, part in change.items() if name != "at" and part not in (None, ())}
        head = {"cursor": self.cursor, "event": self.event, "time": self.time}
        return {**head, **self.transaction, **present, **(self.details or {})}


@dataclass(frozen=True, slots=True)
class _Item:
    row: TransactionRow
    event: str
    act: Act | None = None
    details: Mapping[str, Any] | None = None


class Feed:
    def __init__(self, store: Store, search: Search, *, values: bool, reveal: bool) -> None:
        self._store, self._search, self._values, self._reveal = store, search, values, reveal

    def entries(self, cursor: str | None, *, follow: bool) -> Iterator[FeedEntry]:
        store = self._store
        position, passed = (None, 0) if cursor is None else self._place_of(cursor)
        while True:
            end = store.position()
            for commit in takewhile(
                lambda each, end=end: each.link.number <= end.link, store.log.commits(position)
            ):
                yield from self._entries_of(commit, passed)
                position, passed = commit.position, 0
            if not follow:
                return
            while store.log.head() == end:
                time.sleep(_POLL_SECONDS)
                store.log.backend.require_same_database()
            if not store.log.holds(end):
                raise _lost(f"link {end.link}, which has been printed,")
            store.catch_up()
            self._search.catch_up()

    def _place_of(self, cursor: str) -> tuple[ev.Position | None, int]:
        """The position before the cursor's commit, and how many of that commit's entries are done with."""
        log, parts = self._store.log, _CURSOR.fullmatch(cursor.strip())
        if parts is None:
            raise InvalidCommand(
                f"{quote(cursor[:80])} is not a cursor",
                hint="Give the `cursor` of the last line that you took.",
            )
        estate, link = self._store.position().estate, int(parts[2])
        if not estate.startswith(parts[1]):
            raise NotFound(
                f"the cursor {parts[0]} is of another estate, {parts[1]}…, and this is {estate}",
                hint="Check the directory and --env, or leave out --after to start from the beginning.",
            )
        position = log.position_at(link)
        if position is None or ev.short_hash(position) != parts[3]:
            raise _lost(f"the cursor {parts[0]}")
        self._store.catch_up()  # whoever gave the cursor may have seen further
        self._search.catch_up()
        return log.position_at(link - 1), int(parts[4])

    def _entries_of(self, commit: Commit, passed: int) -> Iterator[FeedEntry]:
        search, position = self._search, commit.position
        stem = f"{position.estate[:12]}-{position.link}-{ev.short_hash(position)}"
        about: dict[str, TransactionView | None] = {}
        for number, item in enumerate(self._items(commit), 1):
            if number <= passed:
                continue
            txn = item.row.opened.txn
            if txn not in about:
                about[txn] = transaction_view(self._store, item.row) if search.may_match(item.row) else None
            act = item.act and next(search.matching([item.act], item.row), None)
            is_wanted = act if item.act else not search.needs_an_act and search.is_in_time(commit.link.at)
            if is_wanted and (view := about[txn]):
                entry = act and (act.with_values(reveal=self._reveal) if self._values else act.entry)
                left_out = _NOT_FED if item.event == "transaction" else _NOT_FED + _ONLY_AT_THE_END
                known = {name: part for name, part in own_fields(view).items() if name not in left_out}
                at = (entry and entry.at) or commit.link.at
                yield FeedEntry(f"{stem}-{number}", item.event, at, known, entry, item.details)

    def _items(self, commit: Commit) -> Iterator[_Item]:
        """Their order and number are part of every cursor: add new kinds only for new kinds of event."""
        store, link = self._store, commit.link.number
        events = [entry.event for entry in commit.entries]
        steps = store.history.steps_in_commit(link)
        for txn in dict.fromkeys(name for each in events if (name := getattr(each, "txn", None))):
            row = store.history.transaction(txn)
            own = [each for each in events if getattr(each, "txn", None) == txn]
            is_closed = any(isinstance(each, ev.TransactionClosed) for each in own)
            has_outputs = any(isinstance(each, ev.OutputRecorded | ev.OutputRemoved) for each in own)
            outputs = store.history.outputs_in_commit(txn, link) if has_outputs else ()
            acts = [
                *own_acts(store, row, own, steps),
                *step_acts(store, (each for each in steps if each.event.txn == txn)),
                *(output_act(store, each) for each in outputs),
                *(closing_acts(store, row) if is_closed else ()),
            ]
            yield from (_Item(row, _event_name(each.entry), each) for each in acts)
            yield from (_Item(row, told[0], details=told[1]) for each in own if (told := _estate_act(each)))
            if is_closed:
                yield _Item(row, "transaction")


def _event_name(entry: ChangeEntry) -> str:
    if entry.action in TEAM_ACTIONS:
        return entry.type
    if entry.action in DRIFT_ACTIONS:
        return "drift"
    return (
        "lock"
        if entry.action in LOCK_ACTIONS
        else "policy"
        if entry.action.startswith("policy")
        else "change"
    )


def _estate_act(event: ev.Event) -> tuple[str, Mapping[str, Any]] | None:
    match event:
        case ev.KeyRotated():
            return "key", {"action": "rotate", "key": event.key}
        case ev.KeyErased():
            return "key", {"action": "erase", "key": event.key}
        case ev.HeadLost():
            return "head_lost", {"link": event.head.link, "hash": event.head.hash}
    return None


def _lost(what: str) -> NotFound:
    return NotFound(
        f"{what} is from an end of the log that was lost: the log has fallen back to an older copy",
        hint="Go on from an earlier cursor, or leave out --after and let the reader drop the cursors it has.",
    )
