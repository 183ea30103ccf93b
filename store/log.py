"""The log: one eventsourcing application per estate, read and written a signed commit at a time."""

import sqlite3
from bisect import bisect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from typing import TypeVar

from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, Mapper, PersistenceError, StoredEvent
from eventsourcing.utils import Environment, EnvType

from ..domain.errors import StoreError
from ..domain.events import (
    CHAIN_STREAM,
    ESTATE_STREAM,
    LOG_FORMAT,
    CommitSigned,
    EstateCreated,
    Event,
    HeadLost,
    NewerEvent,
    Position,
)
from ..domain.immutable import immutable
from . import chain
from .backend import Backend
from .errors import LogUnavailable
from .keyring import Key
from .large_values import LargeValues
from .mapper import Entry, EventMapper, UnreadableEvent
from .signer import Signer

_PAGE = 2000
_PAGE_BYTES = 8 * 2**20

Result = TypeVar("Result")


@immutable
class Commit:
    entries: list[Entry]
    link: CommitSigned
    position: Position  # just after it
    rows: list[StoredEvent]  # as stored, the link's last


class _EstateApplication(Application[str]):
    name = "deed"
    log_section_size = _PAGE

    def __init__(self, recorder: ApplicationRecorder) -> None:
        self._recorder = recorder
        super().__init__()

    def construct_recorder(self) -> ApplicationRecorder:
        return self._recorder

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        # The default lets environment variables choose a store, a cipher or a cache.
        return Environment(name, {})

    def construct_mapper(self) -> Mapper[str]:
        return EventMapper()


class Log:
    def __init__(self, backend: Backend, *, create: bool = False) -> None:
        self.backend = backend
        self._application = _EstateApplication(self._ask("opened", lambda: backend.recorder(create=create)))
        assert isinstance(self._application.mapper, EventMapper)
        self._mapper = self._application.mapper
        # Each stream's last version, which holds for as long as the head is the one that we wrote.
        self._versions: dict[str, int] = {}
        self._versions_hold_at: Position | None = None
        try:
            self.estate = self._read_estate_id()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.backend.close()

    def head(self) -> Position:
        assert self.estate is not None
        link = self._last(CHAIN_STREAM)
        if link is None:
            return chain.origin(self.estate)
        assert isinstance(link.event, CommitSigned)
        return Position(estate=self.estate, link=link.event.number, hash=link.event.hash)

    def holds(self, position: Position) -> bool:
        if position.estate != self.estate:
            return False
        return position == self.position_at(position.link)

    def lost_heads(self) -> list[HeadLost]:
        return [entry.event for entry in self.stream(ESTATE_STREAM) if isinstance(entry.event, HeadLost)]

    def position_at(self, link: int) -> Position | None:
        assert self.estate is not None
        if link == 0:
            return chain.origin(self.estate)
        for entry in self.stream(CHAIN_STREAM, after=link - 1, limit=1):
            if isinstance(entry.event, CommitSigned):
                return Position(estate=self.estate, link=entry.event.number, hash=entry.event.hash)
        return None

    def links(self) -> Iterator[CommitSigned]:
        """As they are stored. `commits` checks them."""
        last = 0
        while page := self.stream(CHAIN_STREAM, after=last, limit=_PAGE):
            yield from (entry.event for entry in page if isinstance(entry.event, CommitSigned))
            last = page[-1].originator_version

    def commit_at(self, link: int) -> Commit:
        return next(self.commits(self.position_at(link - 1), page=64))

    def stream(
        self, name: str, *, after: int | None = None, limit: int | None = None, newest_first: bool = False
    ) -> list[Entry]:
        return [self._entry(row) for row in self._select(name, after, limit, newest_first)]

    def newest(self, streams: Collection[str]) -> dict[str, Entry]:
        """The last event of each that has any."""
        return {str(row.originator_id): self._entry(row) for row in self._newest_rows(streams)}

    def commits(self, after: Position | None = None, *, page: int = _PAGE) -> Iterator[Commit]:
        """In order, each checked against its link's hashes before any of it is handed out."""
        assert self.estate is not None
        position = after or chain.origin(self.estate)
        rows: list[StoredEvent] = []
        for row in self._rows_after(position, page):
            if row.originator_id != CHAIN_STREAM:
                rows.append(row)
                continue
            link = self._parsed(row, position.link + 1).event
            if not isinstance(link, CommitSigned) or link.number != row.originator_version:
                raise chain.broken(position.link + 1, f"{chain.describe(row)} stands in its place")
            position = chain.follow(position, rows, link)
            yield Commit([self._parsed(each, link.number) for each in rows], link, position, [*rows, row])
            rows = []
        if rows:
            raise chain.broken(position.link + 1, f"no link vouches for {chain.describe(rows[0])}")

    def prepare(
        self,
        events: Sequence[Event],
        signer: Signer,
        key: Key,
        head: Position,
        versions: Mapping[str, int] | None = None,
    ) -> tuple[list[StoredEvent], Position]:
        """The rows of one commit after `head`, and where it ends. The caller holds the commit lock.

        `versions` has the last version of any streams that the caller knows it of, which saves asking.
        """
        if head != self._versions_hold_at:
            self._versions = {}
        self._versions_hold_at = None
        self._versions.update(versions or {})
        self.estate = self._mapper.estate = head.estate
        large_values = LargeValues(key)
        self._mapper.seal = large_values.seal
        try:
            rows = self._as_rows(events)
            rows += self._as_rows(large_values.events(self, events))
        finally:
            self._mapper.seal = None
        link = chain.next_link(head, rows, signer, datetime.now(UTC))
        rows.append(self._mapper.to_stored_event(Entry(CHAIN_STREAM, link.number, link)))
        return rows, Position(estate=head.estate, link=link.number, hash=link.hash)

    def append(self, rows: Sequence[StoredEvent], ending_at: Position) -> None:
        """Atomically. A link's number is its key, so of two commits after one head only one can land."""
        self.insert(rows)
        self._versions_hold_at = ending_at

    def insert(self, rows: Sequence[StoredEvent]) -> None:
        """Rows that are already sealed and linked, as from a backup."""
        self._ask("written", lambda: self._application.recorder.insert_events(rows))

    def _as_rows(self, events: Sequence[Event]) -> list[StoredEvent]:
        unknown = dict.fromkeys({event.stream for event in events} - self._versions.keys(), 0)
        found = {str(row.originator_id): row.originator_version for row in self._newest_rows(unknown)}
        self._versions.update(unknown | found)
        return [self._mapper.to_stored_event(self._next_entry(event)) for event in events]

    def _next_entry(self, event: Event) -> Entry:
        stream = event.stream
        self._versions[stream] += 1
        return Entry(stream, self._versions[stream], event)

    def _entry(self, row: StoredEvent) -> Entry:
        try:
            return self._mapper.to_domain_event(row)
        except (UnreadableEvent, NewerEvent):
            self._check_chain()
            raise chain.broken(1, f"an event of {row.originator_id} is unreadable") from None

    def _newest_rows(self, streams: Collection[str]) -> list[StoredEvent]:
        return self._ask("read", lambda: self.backend.newest_rows(streams)) if streams else []

    def _last(self, stream: str) -> Entry | None:
        return next(iter(self.stream(stream, limit=1, newest_first=True)), None)

    def _select(
        self, stream: str, after: int | None, limit: int | None, newest_first: bool
    ) -> Sequence[StoredEvent]:
        select = self._application.recorder.select_events
        return self._ask("read", lambda: select(stream, gt=after, limit=limit, desc=newest_first))

    def _rows_after(self, position: Position, size: int) -> Iterator[StoredEvent]:
        last, notifications = None, self._application.notification_log
        if position.link:
            last = self._ask("read", lambda: self.backend.notification_id(CHAIN_STREAM, position.link))
        while sizes := self._ask("read", partial(self.backend.row_sizes, _id_after(last), size)):
            fitting = max(bisect(list(accumulate(sizes)), _PAGE_BYTES), 1)
            page = self._ask("read", partial(notifications.select, last, fitting, inclusive_of_start=False))
            yield from page
            if len(page) == len(sizes) < size or not page:
                return
            last = page[-1].id

    def _parsed(self, row: StoredEvent, link: int) -> Entry:
        try:
            return self._mapper.to_domain_event(row)
        except (UnreadableEvent, NewerEvent) as error:
            # Other events are parsed once their link has vouched for them, so a strange one is really newer.
            if isinstance(error, NewerEvent) and row.originator_id != CHAIN_STREAM:
                raise
            raise chain.broken(link, f"{chain.describe(row)} is unreadable") from None

    def _check_chain(self) -> None:
        """Finds the first bad place, if the estate's id could be read to start from."""
        if self._mapper.estate:
            for _ in self.commits():
                pass

    def _read_estate_id(self) -> str | None:
        """None for a log that holds nothing at all."""
        first = self.stream(ESTATE_STREAM, limit=1)
        if not first or not isinstance(created := first[0].event, EstateCreated):
            if self._ask("read", self._application.recorder.max_notification_id):
                raise chain.broken(1, "the event that created the estate is missing")
            return None
        self.estate = self._mapper.estate = created.estate
        # The id and the format are believed only once the first link has vouched for them.
        next(self.commits(page=2))
        if created.format > LOG_FORMAT:
            raise StoreError(
                f"the log at {self.backend.location} has format {created.format}, from a newer deed",
                hint=f"This deed reads up to format {LOG_FORMAT}. Upgrade it.",
            )
        return created.estate

    def _ask(self, verb: str, statement: Callable[[], Result]) -> Result:
        """Waits while someone else has the database locked, and words any other failure."""
        blocker: str | None = None
        attempts = self.backend.patience.attempts(lambda: blocker or "")
        while True:
            next(attempts)
            try:
                return statement()
            except (PersistenceError, sqlite3.Error, OSError, LogUnavailable) as error:
                if blocker := self.backend.blocker(error):
                    continue
                if isinstance(error, LogUnavailable):
                    raise
                self.backend.require_same_database()
                hint = "See to the disk or the database. If the log is damaged, `deed restore` a backup."
                if isinstance(error, PermissionError) or "readonly database" in str(error):
                    hint = "Make it and its directory writable. `deed diff` and `plan --no-record` only read."
                raise LogUnavailable(
                    f"the log at {self.backend.location} cannot be {verb}: {error}", hint=hint
                ) from error


def _id_after(notification_id: int | None) -> int:
    """With none, the least that a database allows: a row that was planted below 1 must be seen too."""
    return -(2**63) if notification_id is None else notification_id + 1
