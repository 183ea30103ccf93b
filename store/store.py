"""An estate's log, projections and keys, opened together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..domain.address import Address
from ..domain.current import Current, Intent, Mark
from ..domain.errors import KeyUnavailable
from ..domain.events import (
    LOG_FORMAT,
    ChangeStarted,
    EstateCreated,
    Event,
    Position,
    RecordChanged,
    Sealed,
    transaction_stream,
)
from ..domain.history import OutputRow, Step
from ..domain.locks import OF_RUNNING, Lock
from ..domain.records import Identity, Output, Record
from . import chain
from .backend import Backend, HolderState
from .keyring import Key, Keyring, key_id_of
from .log import Log
from .past import Past
from .present import Present
from .projections import Projections
from .signing import Signer


class Store:
    """Values are opened only by the methods that say so: the rest needs no key."""

    def __init__(self, log: Log, keyring: Keyring, views: Path | None, *, untouched: bool = False) -> None:
        """With no `views` file, or `untouched`, the projections catch up in memory."""
        self.log = log
        self.keyring = keyring
        if views is None or untouched:
            self.projections = Projections.in_memory(copy_of=views)
            self.projections.catch_up(log)
        else:
            self.projections = Projections.following(log, views)
        self.present = Present(self.projections.database)
        self.past = Past(self.projections.database)
        try:
            self._erased_keys = {key for key, erased in self.present.keys().items() if erased}
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.projections.close()

    def catch_up(self) -> None:
        self.projections.catch_up(self.log)

    def position(self) -> Position:
        position = self.projections.position()
        assert position is not None
        return position

    def sealing_key(self) -> Key:
        return self.keyring.key(list(self.present.keys())[-1])

    def has_lost_its_key(self) -> bool:
        """A wrapped keyring is taken on trust, since telling would need its passphrase."""
        return not self.keyring.is_wrapped and not self.keyring.opens(list(self.present.keys())[-1])

    @contextmanager
    def turn(self) -> Iterator[None]:
        """No one else writes meanwhile, and the projections are up to date."""
        with self.log.backend.turn():
            self.catch_up()
            yield

    def commit(self, events: Sequence[Event], signer: Signer) -> Position:
        """The caller holds the turn."""
        rows, position = self.log.prepare(events, signer, self.sealing_key(), self.position())
        self.log.append(rows, position)
        return position

    def events_of(self, txn: str) -> list[Event]:
        """Those of its own stream. `past.steps_of` has what it wrote to resources' streams."""
        return [entry.event for entry in self.log.stream(transaction_stream(txn))]

    def open(self, sealed: Sealed) -> Any:
        key_id = key_id_of(sealed.token)
        if key_id in self._erased_keys:
            raise KeyUnavailable(
                f"key {key_id} is needed, and it was erased",
                hint="What it sealed is gone for good. Who changed what, and when, is still in `deed log`.",
            )
        return self.keyring.key(key_id).open(sealed)

    def record(self, version: RecordChanged) -> Record:
        assert version.facts is not None
        identity = Identity(version.resource, version.revision)
        return Record.from_parts(version.address, identity, version.facts, self.open(version.payload))

    def records(self, versions: Iterable[Step[RecordChanged]]) -> dict[Address, Record]:
        return {step.event.address: self.record(step.event) for step in versions if step.event.facts}

    def outputs(self, rows: Iterable[OutputRow]) -> dict[Address, Output]:
        return {
            row.name: Output.from_parts(row.name, row.snapshot, self.open(row.sealed))
            for row in rows
            if row.sealed
        }

    def current(self) -> Current:
        with self.projections.frozen():
            rows = self.present.records()
            return Current(
                position=self.position(),
                records=self.records(row.step for row in rows),
                outputs=self.outputs(self.present.outputs()),
                marks=self._marks(),
                intents=tuple(map(self.intent, self.present.intents())),
                locks=tuple(self.locks(datetime.now(UTC))),
                read_at={row.step.event.address: row.read_at for row in rows if row.read_at},
            )

    def current_at(self, position: Position, settled: Iterable[Sequence[Any]] = ()) -> Current:
        """As a command that started there saw it. `settled` names the doubts that its reads settled."""
        now = datetime.now(UTC)
        return Current(
            position,
            self.records(self.past.versions_at_link(position.link)),
            self.outputs(self.past.outputs_at_link(position.link)),
            intents=tuple(
                Intent(resource, address, "", "update", deposed, "", "", now, "gone")
                for resource, address, deposed in settled
            ),
        )

    def intent(self, step: Step[ChangeStarted]) -> Intent:
        started = step.event
        transaction = self.past.transaction(started.txn)
        holder: HolderState = "gone"
        if transaction.outcome in (None, "lost"):
            holder = self.log.backend.holder(started.txn)
        if transaction.outcome == "lost" and holder == "running":
            holder = "out of touch"  # it has no locks now, and may still be in its provider's call
        return Intent(
            started.resource,
            started.address,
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
        rows = [row for row in self.present.locks() if row.until is None or row.until > now]
        opened = {txn: self.past.transaction(txn).opened for txn in {row.txn for row in rows}}
        working = {row.txn for row in rows if row.kind in OF_RUNNING}
        lifeless = {txn for txn in working if self.log.backend.holder(txn) != "running"}
        return [
            Lock(row.address, row.kind, row.txn, by.actor, by.host, by.reason, by.started_at, row.until)
            for row in rows
            if row.txn not in lifeless and (by := opened[row.txn])
        ]

    def _marks(self) -> dict[Address, Mark]:
        marks = {}
        for address, row in self.present.marks().items():
            seen = row.seen
            if seen.status == "gone":
                marks[address] = Mark("gone", None, row.since)
            else:
                # A mark whose key was erased matches no read, so the next one writes it again.
                readable = key_id_of(seen.payload.token) not in self._erased_keys
                marks[address] = Mark(
                    "drifted", self.open(seen.payload)["observed"] if readable else {}, row.since
                )
        return marks


def create_estate(backend: Backend, keyring: Keyring, signer: Signer, estate: str) -> Log:
    """Opens the log, and gives it its first event unless another process has just done so."""
    with backend.turn():
        log = Log(backend, create=True)
        if log.estate is None:
            # The key is durable before anything is sealed with it.
            key = keyring.add_new_key()
            created = EstateCreated(estate=estate, format=LOG_FORMAT, key=key.id)
            log.append(*log.prepare([created], signer, key, chain.origin(estate)))
        return log
