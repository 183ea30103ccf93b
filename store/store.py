"""An estate's log, projections and keys, opened together."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from eventsourcing.persistence import StoredEvent

from ..domain.address import Address
from ..domain.errors import KeyUnavailable
from ..domain.events import (
    LOG_FORMAT,
    ChangeStarted,
    EstateCreated,
    Event,
    LateResultsKept,
    Position,
    RecordChanged,
    Sealed,
    short_hash,
    transaction_stream,
)
from ..domain.events.late import HandIn
from ..domain.records.record import Identity, Output, Record
from ..domain.state.history import OutputRow, ResourceEntry
from ..domain.state.locks import OF_RUNNING, Lock
from ..domain.state.prior_state import DriftMark, Intent, PriorState
from ..domain.team.members import Team
from ..domain.team.state import TeamState
from . import chain
from .audit_queries import AuditQueries
from .backend import Backend, HolderState
from .errors import LogFellBack
from .heads import RememberedHead
from .history_queries import HistoryQueries
from .keyring import Key, Keyring, key_id_of, sealing_key_of
from .large_values import large_value
from .log import Log
from .projections import Projections
from .signer import Signer
from .state_queries import StateQueries
from .team_projection import Admission, TeamTable

if TYPE_CHECKING:
    from .team_keyring import TeamKeyring

P = TypeVar("P")


@dataclass
class OwnCommits:
    """What one command has written, by which it knows when the log has fallen back."""

    head: Position | None = None  # the last that was confirmed
    links: list[str] = field(default_factory=list)  # the short hash of each, confirmed or not
    floor: Position | None = None  # the last commit before them in which anyone else changed a resource


class Store:
    """Values are opened only by the methods that say so: the rest needs no key."""

    def __init__(
        self,
        log: Log,
        keyring: Keyring,
        views: Path | Projections | None,
        *,
        head: RememberedHead | None = None,
        untouched: bool = False,
        signer: Callable[[], Signer] | None = None,
    ) -> None:
        """With no `views` file, or `untouched`, the projections catch up in memory."""
        self.log, self.head = log, head
        self.own_keyring, self._signer = keyring, signer
        self.own_commits = OwnCommits()
        self._may_remember = True
        if not isinstance(views, Path) or untouched:
            self.projections = Projections.in_memory(copy_of=views)
            self.projections.catch_up(log)
        else:
            self.projections = Projections.following(log, views)
        self.state = StateQueries(self.projections)
        self.history = HistoryQueries(self.projections)
        self.audit = AuditQueries(self.projections)
        self._admission = Admission(self.projections)
        try:
            self._has_team = self.team is not None
            self._erased_keys = {key for key, erased in self.state.keys().items() if erased}
            if head:
                head.advance(self.position())
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.projections.close()

    def catch_up(self) -> None:
        """Raises `LogFellBack` if the log has lost a commit of this command's."""
        self.log.backend.require_same_database()
        head, ours = self.log.head(), self.own_commits.head
        if ours is not None and head != ours and not self.log.holds(ours):
            raise LogFellBack(
                f"the log at {self.log.backend.location} fell back to an older copy:"
                f" link {ours.link} ({short_hash(ours)}), which this command wrote, is gone"
            )
        self.projections.catch_up(self.log, head)
        self._has_team = self.team is not None

    @property
    def team_state(self) -> TeamState:
        return TeamState(TeamTable(self.projections.database))

    @property
    def team(self) -> Team | None:
        return self.team_state.team

    @property
    def keyring(self) -> "Keyring | TeamKeyring":
        return self.team_keyring if self._has_team else self.own_keyring

    @cached_property
    def team_keyring(self) -> "TeamKeyring":
        from .team_keyring import TeamKeyring

        assert self._signer is not None
        return TeamKeyring(
            self.log.backend.team_key_file(), lambda: self.team, self._signer, self.own_keyring
        )

    def position(self) -> Position:
        position = self.projections.position()
        assert position is not None
        return position

    def sealing_key(self) -> Key:
        return self.keyring.key(list(self.state.keys())[-1])

    def has_lost_its_key(self) -> bool:
        """A wrapped keyring is taken on trust, since telling would need its passphrase."""
        return not self.keyring.is_wrapped and not self.keyring.opens(list(self.state.keys())[-1])

    @contextmanager
    def commit_lock(self) -> Iterator[None]:
        """No one else writes meanwhile, and the projections are up to date."""
        with self.log.backend.commit_lock():
            self.catch_up()
            yield

    def commit(self, events: Sequence[Event], signer: Signer) -> Position:
        """The caller holds the commit lock."""
        rows, position = self.prepare(events, signer, self.sealing_key(), self.position())
        self.append(rows, position)
        return position

    def require_allowed(self, events: Sequence[Event], signer: Signer) -> None:
        """Raises `Refused` if the team's rules would not let them be the next commit."""
        self._admission.check(events, signer, self.position())

    def prepare(
        self,
        events: Sequence[Event],
        signer: Signer,
        key: Key,
        head: Position,
        versions: Mapping[str, int] | None = None,
    ) -> tuple[list[StoredEvent], Position]:
        """As `Log.prepare`. Every commit comes this way, so no command can get round the team's rules."""
        changes = self._admission.check(events, signer, head)
        rows, position = self.log.prepare(events, signer, key, head, versions)
        self._admission.note_prepared(position, changes)
        return rows, position

    def append(self, rows: Sequence[StoredEvent], ending_at: Position) -> None:
        """Under the commit lock. Unless the rows follow our own, the projections are up to date."""
        own = self.own_commits
        last = own.head.link if own.head else 0
        if ending_at.link != last + 1:
            if (others := self.history.last_link_with_a_step()) > last:
                own.floor = self.log.position_at(others)
            self._may_remember = self.head is not None and self.head.gone() is None
        own.links.append(short_hash(ending_at))
        self.log.append(rows, ending_at)
        self.confirm(ending_at)
        self.log.backend.require_same_database()

    def confirm(self, position: Position) -> None:
        """Notes that a commit of this command's has landed."""
        self.own_commits.head = position
        # A lost head is kept until the log has made its work good, which this very commit may have done.
        self._may_remember = self._may_remember or (self.head is not None and self.head.gone() is None)
        if self.head and self._may_remember:
            self.head.set(position)

    def late_results_in(self, txn: str) -> HandIn | None:
        """What a `recover` transaction was handed. Release 1.0 did not keep it."""
        kept = next((each for each in self.events_of(txn) if isinstance(each, LateResultsKept)), None)
        return kept and self.open(kept.payload)

    def events_of(self, txn: str) -> list[Event]:
        """Those of its own stream. `past.steps_of` has what it wrote to resources' streams."""
        return [entry.event for entry in self.log.stream(transaction_stream(txn))]

    def open(self, payload: P | Sealed[P] | None) -> P:
        """An event's payload, which it must have. One that has not been to the log is plain already."""
        if not isinstance(payload, Sealed):
            assert payload is not None
            return payload
        assert payload.kind is not None
        return payload.kind.from_data(self.unseal(payload))

    def unseal(self, sealed: Sealed[Any]) -> Any:
        key_id = key_id_of(sealed.token)
        if key_id in self._erased_keys:
            raise KeyUnavailable(
                f"key {key_id} is needed, and it was erased",
                hint="What it sealed is gone for good. Who changed what, and when, is still in `deed log`.",
            )
        key = self.keyring.key(key_id)
        return key.open(sealed, lambda reference: large_value(self.log, key, reference))

    def record(self, version: RecordChanged) -> Record:
        assert version.metadata is not None
        identity = Identity(version.resource, version.revision)
        return Record.from_parts(version.address, identity, version.metadata, self.open(version.payload))

    def records(self, versions: Iterable[ResourceEntry[RecordChanged]]) -> dict[Address, Record]:
        return {step.event.address: self.record(step.event) for step in versions if step.event.metadata}

    def outputs(self, rows: Iterable[OutputRow]) -> dict[Address, Output]:
        return {
            row.name: self.open(row.sealed).as_output(row.name, row.snapshot) for row in rows if row.sealed
        }

    def prior_state(self) -> PriorState:
        with self.projections.frozen():
            rows = self.state.records()
            return PriorState(
                position=self.position(),
                records=self.records(row.step for row in rows),
                outputs=self.outputs(self.state.outputs()),
                marks=self._marks(),
                intents=tuple(map(self.intent, self.state.intents())),
                locks=tuple(self.locks(datetime.now(UTC))),
                read_at={row.step.event.address: row.read_at for row in rows if row.read_at},
                unread_since_failure=self.state.unread_since_failure(),
            )

    def prior_state_at(self, position: Position, settled: Iterable[Sequence[Any]] = ()) -> PriorState:
        """As a command that started there saw it. `settled` names the doubts that its reads settled."""
        now = datetime.now(UTC)
        return PriorState(
            position,
            self.records(self.history.versions_at_link(position.link)),
            self.outputs(self.history.outputs_at_link(position.link)),
            intents=tuple(
                Intent(resource, address, "", "update", deposed, "", "", now, "gone")
                for resource, address, deposed in settled
            ),
        )

    def intent(self, step: ResourceEntry[ChangeStarted]) -> Intent:
        started = step.event
        transaction = self.history.transaction(started.txn)
        holder: HolderState = "gone"
        if transaction.outcome in (None, "lost"):
            holder = self.log.backend.holder(started.txn)
        if transaction.outcome == "lost" and holder == "running":
            holder = "out of touch"  # it has no locks now, and may still be in its provider's call
        return Intent(
            started.resource,
            self.state.address_of(started.resource) or started.address,  # a late move takes it along
            started.type,
            started.operation,
            started.deposed,
            started.txn,
            transaction.opened.actor,
            step.at,
            holder,
        )

    def locks(self, now: datetime) -> list[Lock]:
        """Those that stand: of holders that show life, and freezes that have not run out."""
        rows = [row for row in self.state.locks() if row.until is None or row.until > now]
        opened = {txn: self.history.transaction(txn).opened for txn in {row.txn for row in rows}}
        working = {row.txn for row in rows if row.kind in OF_RUNNING}
        lifeless = {txn for txn in working if self.log.backend.holder(txn) != "running"}
        return [
            Lock(row.address, row.kind, row.txn, by.actor, by.host, by.reason, by.started_at, row.until)
            for row in rows
            if row.txn not in lifeless and (by := opened[row.txn])
        ]

    def _marks(self) -> dict[Address, DriftMark]:
        marks = {}
        for address, row in self.state.marks().items():
            seen = row.seen
            if seen.status == "gone":
                marks[address] = DriftMark("gone", None, row.since)
            else:
                # A mark whose key was erased matches no read, so the next one writes it again.
                readable = sealing_key_of(seen) not in self._erased_keys
                marks[address] = DriftMark(
                    "drifted", self.open(seen.payload).observed if readable else {}, row.since
                )
        return marks


def create_estate(backend: Backend, keyring: Keyring, signer: Signer, estate: str) -> Log:
    """Opens the log, and gives it its first event unless another process has just done so."""
    with backend.commit_lock():
        log = Log(backend, create=True)
        if log.estate is None:
            # The key is durable before anything is sealed with it.
            key = keyring.add_new_key()
            created = EstateCreated(estate=estate, format=LOG_FORMAT, key=key.id)
            log.append(*log.prepare([created], signer, key, chain.origin(estate)))
        return log
