"""One command's hold on a project's log: finding it, making it, and opening it to read or to write."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from eventsourcing.persistence import IntegrityError, PersistenceError

from ...domain.config.terraform_inputs import MODULE_ENDINGS
from ...domain.errors import BrokenLog, DeedError, KeyUnavailable, NotFound, Refused, StoreError
from ...domain.events import Position
from ...domain.events.trust import distrust
from ...domain.progress import Progress, ProgressCallback
from ...domain.state.locks import Lock
from ...domain.team.members import Team
from ...domain.times import parse_timeout
from ...store.errors import LogFellBack, LogUnavailable
from ...store.file_locks import locked
from ...store.files import make_private_directory
from ...store.heads import RememberedHead
from ...store.log import Log
from ...store.patience import DEFAULT_SECONDS, Patience
from ...store.projections import Projections
from ...store.spill import Spills
from ...store.store import Store, create_estate
from ...store.transaction import Transaction, TransactionLost, close_abandoned
from ...store.verification import blame_damaged_projections
from ..options import AuditedCommand
from .caller import Caller
from .location import Location, config_directory
from .membership import require_member, require_pinned
from .outbox import Outbox
from .passphrase import passphrase
from .settings import FILE_NAME, read_settings, write_estate_id, write_team_pin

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
        self.progress: ProgressCallback = progress or (lambda progress: None)
        self.started_at = datetime.now(UTC)
        self.env = env or variables.get("DEED_ENV") or None
        self._variables, self.passphrase = variables, cache(passphrase)
        self.patience = Patience(_patience_in_seconds(), self.note)
        self._read_settings()
        self._resources = ExitStack()
        self._opened: list[Store] = []
        self._writable: Store | None = None
        self._outbox: Outbox | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._resources:
            fallback = self._writable and _fallback_behind(error, self._writable)
            if self._writable and self._outbox:
                self._see_to_results(self._writable, self._outbox, fallback or error)
            if fallback:
                raise fallback from error
            if isinstance(error, Exception) and not isinstance(error, DeedError | OSError):
                for store in self._opened[-1:]:
                    blame_damaged_projections(store.log, store.projections, error)

    def limit_waits(self, timeout: str | None) -> None:
        """`--lock-timeout` also bounds each wait on the store, until there are results to write."""
        if timeout:
            self.patience.limit = parse_timeout(timeout)

    def at_end(self, work: Callable[[], None]) -> None:
        self._resources.callback(work)

    def note(self, text: str) -> None:
        self.progress(Progress("note", text))

    @property
    def actor(self) -> str:
        return self.caller.actor

    @property
    def estate_id(self) -> str | None:
        return self.location.settings.estate

    @property
    def spills(self) -> Spills:
        assert self.estate_id is not None
        return Spills(self.estate_id, [self.location.private / "spill", config_directory() / "spill"])

    @property
    def outbox(self) -> Outbox:
        self._outbox = self._outbox or Outbox(self.spills, self.caller.signer, self._recovery, self.note)
        return self._outbox

    def locks(self) -> list[Lock]:
        """As they are at this moment. Only a command that writes closes dead holders' transactions."""
        if self._writable:
            return self.open_for_writing().locks(datetime.now(UTC))
        with Session(self.root, env=self.env, actor=self.actor, variables=self._variables) as look:
            return look.open_existing(untouched=True).locks(datetime.now(UTC))

    def require_project(self) -> None:
        """For commands that would otherwise answer "nothing", or make a log, in the wrong directory."""
        is_marked = (self.root / FILE_NAME).exists() or any(
            name.endswith((".cue", *MODULE_ENDINGS)) for name in os.listdir(self.root)
        )
        if not is_marked and self.existing_log(untouched=True) is None:
            raise NotFound(
                f"{self.root} is no project: it has no spec, no {FILE_NAME} and no log",
                hint=self._project_above() or "Change to the project's directory, or name it with -C DIR.",
            )

    def open_for_reading(self, *, untouched: bool = False, after: Store | None = None) -> Store | None:
        """The store, or None for a project that has never had one. `untouched` writes no byte.

        With `after`, the projections go on from a copy of that store's, and not from the file.
        """
        private = self.location.private
        untouched = untouched or not os.access(private if private.exists() else self.root, os.W_OK)
        for _ in range(_READ_ATTEMPTS):
            try:
                log = self.existing_log(untouched=untouched)
                if log is None:
                    return None
                store = self._open(log, untouched=untouched, after=after)
            except (LogUnavailable, OSError) as error:
                if untouched or not isinstance(
                    error.__cause__ or error, OSError | PersistenceError | sqlite3.Error
                ):
                    raise
                untouched = True  # on a full disk, SQLite cannot make the files that it keeps beside the log
                continue
            if log.backend.reads_still_hold():
                return store
        raise StoreError("the log changed each time it was read", hint="Try again.")

    def reconnect(self, store: Store) -> None:
        """For a store whose log was closed. Its keys may be kept there too. It writes no byte."""
        if log := self.existing_log(untouched=True):
            store.log = log
            store.own_keyring.file = self.location.keyring(log.backend, self.passphrase).file
            store.team_keyring.file = log.backend.team_key_file()

    def warn_if_key_is_lost(self, store: Store) -> None:
        """For commands that work without the key, and would otherwise seem to vouch for it."""
        if store.has_lost_its_key():
            key, keyring = list(store.state.keys())[-1], store.keyring
            self.note(f"Warning: key {key} is not in {keyring.file.name}. Put the estate's key file back.")

    def open_existing(self, *, untouched: bool = False) -> Store:
        """For questions about the past, which have no answer without a log."""
        store = self.open_for_reading(untouched=untouched)
        if store is None:
            raise self._no_log()
        return store

    def rebuild_projections(self) -> None:
        """Without reading the old ones, which may be damaged."""
        if log := self.existing_log():
            Projections.rebuild(log, self.make_private_directory() / _VIEWS)

    def open_for_writing(self, *, create: bool = True) -> Store:
        """The store, up to date, with dead holders' transactions closed and waiting results taken in."""
        if self._writable is None:
            log = self.existing_log()
            if log is None and not create:
                raise self._no_log()
            log = log or self.create_log()
            opened = self._open(log)
            if opened.team is None:
                self._refuse_if_untrusted(log.head().link + 1)
            if self.estate_id is None:
                self.adopt_estate(log)
            self.check_remembered_head(opened)
            self._writable = opened
        store = self._writable
        store.catch_up()
        require_member(store, self.caller)
        self.check_team(store.team)
        if store.state.open_transactions():
            with store.commit_lock():
                for dead in close_abandoned(store, self.caller.signer):
                    self.note(f"Closed txn {dead.opened.txn} of {dead.opened.actor}, which shows no life.")
        self.outbox.take_in_spills(store)
        return store

    def check_team(self, team: Team | None) -> None:
        if team and self.location.settings.team is None:
            self._read_settings()  # another process may just have started it
            if (
                self._writable
                and self.location.settings.team is None
                and team.founder == self.caller.signer.public_key
            ):
                self.pin_team(team)
        require_pinned(team, self.location.settings.team)

    def pin_team(self, team: Team) -> None:
        write_team_pin(self.root, self.env, team.founder, self.patience)
        self._read_settings()

    def check_remembered_head(self, store: Store) -> None:
        head = RememberedHead(store.log, config_directory())
        head.check(lambda gone: self.estate_id is not None and self.outbox.explains(store, gone))

    def existing_log(self, *, untouched: bool = False) -> Log | None:
        expected = self.estate_id
        backend = self.location.backend(expected, untouched=untouched)
        self._resources.callback(backend.close)
        # Without an id, a file that holds nothing yet may be another process's first command.
        if expected is None and not untouched and backend.exists():
            with backend.commit_lock():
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
        if log is None:
            backend.require_no_hidden_log()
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
        with locked(self.make_private_directory() / "creating.lock", self.patience):
            self._read_settings()
            if self.estate_id != replacing and (made_meanwhile := self.existing_log()):
                return made_meanwhile
            estate = secrets.token_hex(12)
            backend = self.location.backend(estate)
            self._resources.callback(backend.close)
            log = create_estate(
                backend, self.location.keyring(backend, self.passphrase), self.caller.signer, estate
            )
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
            write_estate_id(self.root, self.env, log.estate, self.patience)
            self._read_settings()

    def transaction(
        self,
        kind: str,
        command: AuditedCommand,
        started_from: Position,
        providers: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Transaction:
        """Nothing is written until it is begun or recorded."""
        opened = self.caller.opening(kind, command, self.started_at, started_from, providers or {}, **fields)
        txn = Transaction(self._writable or self.open_for_writing(), self.caller.signer, opened)
        if opened.results_of is None:  # that one's spill stays until the command ends
            self.outbox.track(txn)
        return txn

    def _recovery(self, original: str, started_from: Position) -> Transaction:
        command = AuditedCommand(reason=f"late results of txn {original}")
        return self.transaction("recover", command, started_from, results_of=original)

    def _see_to_results(self, store: Store, outbox: Outbox, error: BaseException | None) -> None:
        """However the command ends, all that it did is in the log or in a spill."""
        if isinstance(error, LogUnavailable | LogFellBack) or outbox.has_unwritten_results:
            # A log that is out of reach has had its time already.
            may_answer = isinstance(error, LogFellBack | TransactionLost)
            effect = outbox.rescue(store, self._reopened if may_answer else None)
            if effect and isinstance(error, DeedError):
                error.effect = effect
        if self._writable and not isinstance(error, LogUnavailable):
            with suppress(DeedError, KeyboardInterrupt):
                outbox.discard_what_is_taken_in(self._writable)

    def _reopened(self) -> Store:
        """Whatever log is there now. None is ever made: whoever took it away may put it back."""
        assert self._writable is not None
        self._writable.log.close()
        self._writable = None
        log = self.existing_log()
        if log is None:
            raise self._no_log()
        self._writable = self._open(log)
        return self._writable

    def _read_settings(self) -> None:
        self.settings = read_settings(self.root)
        self.location = Location(self.root, self.settings, self.env, self._variables, self.patience)

    def _open(self, log: Log, *, untouched: bool = False, after: Store | None = None) -> Store:
        views = (self.location.private if untouched else self.make_private_directory()) / _VIEWS
        views = after.projections if after else views
        head = None if untouched else RememberedHead(log, config_directory())
        store = Store(
            log,
            self.location.keyring(log.backend, self.passphrase),
            views,
            head=head,
            untouched=untouched,
            signer=lambda: self.caller.signer,
        )
        self._resources.callback(store.close)
        self._opened.append(store)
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


def _fallback_behind(error: BaseException | None, store: Store) -> LogFellBack | None:
    """A log that falls back under a command may first seem to lack something, or refuse a commit."""
    is_refused_commit = isinstance(error, LogUnavailable) and isinstance(error.__cause__, IntegrityError)
    if isinstance(error, DeedError) and (
        is_refused_commit or isinstance(error, BrokenLog | NotFound | KeyUnavailable)
    ):
        with suppress(Exception, KeyboardInterrupt):  # nothing may keep the results from being spilled
            try:
                store.catch_up()
            except LogFellBack as fallback:
                fallback.applied, fallback.effect = error.applied, error.effect
                return fallback
    return None


def _patience_in_seconds() -> float:
    try:
        return parse_timeout(os.environ.get("DEED_STORE_PATIENCE", "").strip() or str(DEFAULT_SECONDS))
    except DeedError as error:
        raise DeedError(f"DEED_STORE_PATIENCE: {error.what}", hint=error.hint) from None
