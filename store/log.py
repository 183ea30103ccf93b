"""The log: one eventsourcing application per estate, read and written a signed commit at a time."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from eventsourcing.application import Application
from eventsourcing.persistence import ApplicationRecorder, Mapper, PersistenceError, StoredEvent
from eventsourcing.utils import Environment, EnvType

from ..domain.errors import StoreError
from ..domain.events import CHAIN_STREAM, ESTATE_STREAM, LOG_FORMAT, EstateCreated, Event, Linked, Position
from . import chain
from .backend import Backend, LogUnavailable
from .keyring import Key
from .mapper import Entry, EventMapper, NewerEvent, UnreadableEvent
from .signing import Signer

_PAGE = 2000


@dataclass(frozen=True, slots=True)
class Commit:
    entries: list[Entry]
    link: Linked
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
        with self._failing_as("opened"):
            self._application = _EstateApplication(backend.recorder(create=create))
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
        assert isinstance(link.event, Linked)
        return Position(estate=self.estate, link=link.event.number, hash=link.event.hash)

    def holds(self, position: Position) -> bool:
        if position.estate != self.estate:
            return False
        if position.link == 0:
            return position == chain.origin(position.estate)
        found = self.stream(CHAIN_STREAM, after=position.link - 1, limit=1)
        return any(isinstance(entry.event, Linked) and entry.event.hash == position.hash for entry in found)

    def stream(
        self, name: str, *, after: int | None = None, limit: int | None = None, newest_first: bool = False
    ) -> list[Entry]:
        with self._failing_as("read"):
            rows = self._application.recorder.select_events(name, gt=after, limit=limit, desc=newest_first)
        try:
            return [self._mapper.to_domain_event(row) for row in rows]
        except (UnreadableEvent, NewerEvent):
            self._check_chain()
            raise chain.broken(1, f"an event of {name} is unreadable") from None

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
            if not isinstance(link, Linked) or link.number != row.originator_version:
                raise chain.broken(position.link + 1, f"{chain.describe(row)} stands in its place")
            position = chain.follow(position, rows, link)
            yield Commit([self._parsed(each, link.number) for each in rows], link, position, [*rows, row])
            rows = []
        if rows:
            raise chain.broken(position.link + 1, f"no link vouches for {chain.describe(rows[0])}")

    def prepare(
        self, events: Sequence[Event], signer: Signer, key: Key, head: Position, empty: Iterable[str] = ()
    ) -> tuple[list[StoredEvent], Position]:
        """The rows of one commit after `head`, and where it ends. The caller holds the turn.

        `empty` names streams that are known to hold nothing yet, which saves asking.
        """
        if head != self._versions_hold_at:
            self._versions = {}
        self._versions.update(dict.fromkeys(empty, 0))
        self._versions_hold_at = None
        self.estate = self._mapper.estate = head.estate
        self._mapper.seal = key.seal
        try:
            rows = [self._mapper.to_stored_event(self._next_entry(event)) for event in events]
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
        with self._failing_as("written"):
            self._application.recorder.insert_events(rows)

    def _next_entry(self, event: Event) -> Entry:
        stream = event.stream
        if stream not in self._versions:
            with self._failing_as("read"):
                last = self._application.recorder.select_events(stream, desc=True, limit=1)
            self._versions[stream] = last[0].originator_version if last else 0
        self._versions[stream] += 1
        return Entry(stream, self._versions[stream], event)

    def _last(self, stream: str) -> Entry | None:
        return next(iter(self.stream(stream, limit=1, newest_first=True)), None)

    def _rows_after(self, position: Position, size: int) -> Iterator[StoredEvent]:
        with self._failing_as("read"):
            last = None
            if position.link:
                last = self.backend.notification_id(CHAIN_STREAM, position.link)
            while page := self._application.notification_log.select(last, size, inclusive_of_start=False):
                yield from page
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
            with self._failing_as("read"):
                if self._application.recorder.max_notification_id():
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

    @contextmanager
    def _failing_as(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (PersistenceError, sqlite3.Error, OSError) as error:
            hint = "See to the disk or the database. If the log is damaged, `deed restore` a backup."
            if isinstance(error, PermissionError) or "readonly database" in str(error):
                hint = "Make it and its directory writable. `deed diff` and `plan --no-record` only read."
            raise LogUnavailable(
                f"the log at {self.backend.location} cannot be {verb}: {error}", hint=hint
            ) from error
