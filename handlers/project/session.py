"""One command's hold on a project's log: finding it, making it, and opening it to read or to write."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...domain.errors import BrokenLog, DeedError, NotFound, Refused, StoreError
from ...domain.events import Position
from ...domain.progress import Progress, ProgressCallback
from ...domain.trust import distrust
from ...store.file_locks import locked
from ...store.files import make_private_directory
from ...store.heads import RememberedHead
from ...store.log import Log
from ...store.projections import Projections
from ...store.spill import Spills
from ...store.store import Store, create_estate
from ...store.transaction import Transaction, close_abandoned
from ..command import WritingCommand
from .caller import Caller
from .locating import Location, config_directory
from .settings import FILE_NAME, read_settings, write_estate_id

_READ_ATTEMPTS = 5
_VIEWS = "views.db"


class Session:
    def __init__(
        self,
        root: Path,
        *,
        env: str | None = None,
        actor: str | None = None,
        progress: ProgressCallback | None = None,
        variables: Mapping[str, str] = os.environ,
    ) -> None:
        """`variables` are those that may name the environment, the log and its key."""
        if not root.is_dir():
            raise DeedError(f"{root} is not a directory", hint="Name the directory that holds the spec.")
        self.root = root
        self.caller = Caller(root, actor)
        self.actor = self.caller.actor
        self.progress: ProgressCallback = progress or (lambda progress: None)
        self.started_at = datetime.now(UTC)
        self.env = env or variables.get("DEED_ENV") or None
        self._variables = variables
        self._read_settings()
        self._resources = ExitStack()
        self._writable: Store | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._resources.close()
        # The log words its own failures, so one that comes this far is from a query of the projections.
        if isinstance(error, sqlite3.DatabaseError):
            raise BrokenLog(
                f"the projections in {self.location.private / _VIEWS} cannot be read: {error}",
                hint="Run `deed rebuild`. They hold nothing that the log does not.",
            ) from error

    def at_end(self, work: Callable[[], None]) -> None:
        self._resources.callback(work)

    def note(self, text: str) -> None:
        self.progress(Progress("note", text))

    @property
    def estate_id(self) -> str | None:
        return self.location.settings.estate

    @property
    def spills(self) -> Spills:
        assert self.estate_id is not None
        return Spills(self.estate_id, [self.location.private / "spill", config_directory() / "spill"])

    def require_project(self) -> None:
        """For commands that would otherwise answer "nothing", or make a log, in the wrong directory."""
        is_marked = (self.root / FILE_NAME).exists() or any(self.root.glob("*.cue"))
        if not is_marked and self.existing_log(untouched=True) is None:
            raise NotFound(
                f"{self.root} is no project: it has no spec, no {FILE_NAME} and no log",
                hint=self._project_above() or "Change to the project's directory, or name it with -C DIR.",
            )

    def reading(self, *, untouched: bool = False) -> Store | None:
        """The store, or None for a project that has never had one. `untouched` writes no byte."""
        private = self.location.private
        untouched = untouched or not os.access(private if private.exists() else self.root, os.W_OK)
        for _ in range(_READ_ATTEMPTS):
            log = self.existing_log(untouched=untouched)
            if log is None:
                return None
            store = self._open(log, untouched=untouched)
            if log.backend.reads_still_hold():
                return store
        raise StoreError("the log changed each time it was read", hint="Try again.")

    def warn_if_key_is_lost(self, store: Store) -> None:
        """For commands that work without the key, and would otherwise seem to vouch for it."""
        if store.has_lost_its_key():
            key, keyring = list(store.present.keys())[-1], store.keyring
            self.note(f"Warning: key {key} is not in {keyring.file.name}. Put the estate's key file back.")

    def history(self, *, untouched: bool = False) -> Store:
        """For questions about the past, which have no answer without a log."""
        store = self.reading(untouched=untouched)
        if store is None:
            raise self._no_log()
        return store

    def rebuild_projections(self) -> None:
        """Without reading the old ones, which may be damaged."""
        if log := self.existing_log():
            Projections.rebuild(log, self.make_private_directory() / _VIEWS)

    def writing(self, *, create: bool = True) -> Store:
        """The store, up to date, with dead holders' transactions closed and waiting results taken in."""
        from .late_results import take_in_spills

        if self._writable is None:
            log = self.existing_log()
            if log is None and not create:
                raise self._no_log()
            log = log or self.create_log()
            RememberedHead(log, config_directory()).check()
            self._refuse_if_untrusted(log.head().link + 1)
            self._writable = self._open(log)
            if self.estate_id is None:
                self.adopt_estate(log)
        store = self._writable
        store.catch_up()
        if store.present.open_transactions():
            with store.turn():
                for dead in close_abandoned(store, self.caller.signer):
                    self.note(f"Closed txn {dead.opened.txn} of {dead.opened.actor}, which shows no life.")
        take_in_spills(self, store)
        return store

    def existing_log(self, *, untouched: bool = False) -> Log | None:
        expected = self.estate_id
        backend = self.location.backend(expected, untouched=untouched)
        self._resources.callback(backend.close)
        # Without an id, a file that holds nothing yet may be another process's first command.
        if expected is None and not untouched and backend.exists():
            with backend.turn():
                log = Log(backend, create=True)
        else:
            log = Log(backend) if backend.exists() else None
        if log is not None and log.estate is not None and expected in (None, log.estate):
            self.refuse_another_environments(log.estate)
            return log
        if expected is None:
            return None
        if log is not None and log.estate is None:
            raise BrokenLog(
                f"the log fails verification at link 1: {backend.location} holds no events at all",
                hint="`deed restore` a backup.",
            )
        there = (
            f"the log at {backend.location} is of estate {log.estate}"
            if log
            else f"there is no log at {backend.location}"
        )
        raise StoreError(
            f"{FILE_NAME} names estate {expected}, and {there}",
            hint="Point DEED_STORE at the estate's log, or `deed restore` a backup."
            " To start again with no records, run `deed init --new-estate`.",
        )

    def create_log(self, *, replacing: str | None = None) -> Log:
        """`replacing` is the id of an estate whose log is given up for lost."""
        self._refuse_if_untrusted(1)
        with locked(self.make_private_directory() / "creating.lock"):
            self._read_settings()
            if self.estate_id != replacing and (made_meanwhile := self.existing_log()):
                return made_meanwhile
            estate = secrets.token_hex(12)
            backend = self.location.backend(estate)
            self._resources.callback(backend.close)
            log = create_estate(backend, self.location.keyring(backend), self.caller.signer, estate)
            self.adopt_estate(log)
            return log

    def make_private_directory(self) -> Path:
        make_private_directory(self.root / ".deed")
        self.location.private.mkdir(parents=True, exist_ok=True)
        return self.location.private

    def adopt_estate(self, log: Log) -> None:
        assert log.estate is not None
        self.refuse_another_environments(log.estate)
        if log.estate != self.estate_id:
            write_estate_id(self.root, self.env, log.estate)
            self._read_settings()

    def transaction(
        self,
        kind: str,
        command: WritingCommand,
        started_from: Position,
        providers: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Transaction:
        """Nothing is written until it is begun or recorded."""
        opened = self.caller.opening(kind, command, self.started_at, started_from, providers or {}, **fields)
        return Transaction(self._writable or self.writing(), self.caller.signer, opened)

    def _read_settings(self) -> None:
        self.settings = read_settings(self.root)
        self.location = Location(self.root, self.settings, self.env, self._variables)

    def _open(self, log: Log, *, untouched: bool = False) -> Store:
        views = (self.location.private if untouched else self.make_private_directory()) / _VIEWS
        store = Store(log, self.location.keyring(log.backend), views, untouched=untouched)
        self._resources.callback(store.close)
        if not untouched:
            self._resources.callback(_remember_head, log)
        return store

    def _no_log(self) -> StoreError:
        return StoreError(
            f"{self.root} has no log yet",
            hint=self._project_above() or "`deed apply` makes one. Is this the right directory?",
        )

    def _project_above(self) -> str | None:
        above = next((each for each in self.root.parents if os.path.isfile(each / FILE_NAME)), None)
        return f"There is a project at {above}. Change to it, or name it with -C DIR." if above else None

    def refuse_another_environments(self, estate: str) -> None:
        for name, other in self.settings.env.items():
            if name != self.env and other.estate == estate:
                raise StoreError(
                    f"that log is environment {name}'s, not {self.env}'s",
                    hint="Give each environment a store of its own.",
                )

    def _refuse_if_untrusted(self, link: int) -> None:
        if problem := distrust(
            self.settings.trusted_signers, self.actor, self.caller.signer.public_key, link
        ):
            raise Refused(
                problem, hint=f"Nothing was written. Have it added to `trusted_signers` in {FILE_NAME}."
            )


def _remember_head(log: Log) -> None:
    with suppress(DeedError):  # whatever is wrong with the log, the command has already said so
        RememberedHead(log, config_directory()).advance()
