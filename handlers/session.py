"""One command's hold on a project: its settings, its log, and who is asking."""

import getpass
import os
import secrets
import socket
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from ..domain.errors import BrokenLog, DeedError, Refused, StoreError
from ..domain.events import Position, TransactionOpened
from ..domain.progress import Progress, ProgressCallback
from ..domain.release import VERSION
from ..domain.trust import distrust
from ..store.backend import Backend
from ..store.files import make_private_directory
from ..store.heads import RememberedHead
from ..store.keyring import KeyFile, Keyring
from ..store.log import Log
from ..store.signing import Signer
from ..store.sqlite import SQLiteBackend
from ..store.store import Store, create_estate
from ..store.transaction import Transaction, close_abandoned
from .command import WritingCommand
from .git import git_state
from .settings import FILE_NAME, Settings, read_settings, write_estate_id

_READ_ATTEMPTS = 5


class Session:
    def __init__(
        self,
        root: Path,
        *,
        actor: str | None = None,
        progress: ProgressCallback | None = None,
        use_environment: bool = True,
    ) -> None:
        """Without `use_environment`, variables that name a log or a key are taken to be another's."""
        if not root.is_dir():
            raise DeedError(f"{root} is not a directory", hint="Name the directory that holds the spec.")
        self.root = root
        self._environment: Mapping[str, str] = os.environ if use_environment else {}
        self.private = root / ".deed"
        self.actor = actor or os.environ.get("DEED_ACTOR") or os_user()
        self.progress: ProgressCallback = progress or (lambda progress: None)
        self.started_at = datetime.now(UTC)
        self._resources = ExitStack()
        self._writable: Store | None = None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.close()

    def note(self, text: str) -> None:
        self.progress(Progress("note", text))

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.root)

    @cached_property
    def keyring(self) -> Keyring:
        named = self._environment.get("DEED_KEY_FILE")
        path = Path(named).expanduser().absolute() if named else self.private / "key"
        return Keyring(KeyFile.at(path), os.environ.get("DEED_PASSPHRASE") or None)

    @cached_property
    def signer(self) -> Signer:
        return Signer.load(self.actor, os.environ.get("DEED_SIGNING_KEY"), config_directory())

    def backend(self, *, untouched: bool = False) -> Backend:
        location = self._environment.get("DEED_STORE") or self.settings.store
        if location is None:
            return SQLiteBackend(self.private / "log.db", untouched=untouched)
        scheme, has_scheme, rest = location.partition("://")
        if has_scheme and scheme != "sqlite":
            raise StoreError(
                f"{scheme} is not a kind of store that deed has", hint="Give the path of a log file."
            )
        path = self.root / Path(rest if has_scheme else location).expanduser()
        return SQLiteBackend(path.resolve(), untouched=untouched)

    def reading(self, *, untouched: bool = False) -> Store | None:
        """The store, or None for a project that has never had one. `untouched` writes no byte."""
        untouched = untouched or not os.access(self.private if self.private.exists() else self.root, os.W_OK)
        for _ in range(_READ_ATTEMPTS):
            log = self.existing_log(untouched=untouched)
            if log is None:
                return None
            store = self._open(log, untouched=untouched)
            if log.backend.reads_still_hold():
                return store
        raise StoreError("the log changed each time it was read", hint="Try again.")

    def history(self) -> Store:
        """For questions about the past, which have no answer without a log."""
        store = self.reading()
        if store is None:
            raise self._no_log()
        return store

    def require_log(self) -> None:
        """For commands that write to a log, but have no business making one."""
        log = self.existing_log()
        if log is None:
            raise self._no_log()
        log.close()

    def writing(self) -> Store:
        """The store, made if the project has never had one, with dead holders' transactions closed."""
        if self._writable is None:
            log = self.existing_log() or self.create_log()
            self._resources.callback(log.close)
            RememberedHead(log, config_directory()).check()
            self._refuse_if_untrusted(log.head().link + 1)
            store = self._open(log)
            if self.settings.estate is None:
                self.adopt_estate(log)
            if store.present.open_transactions():
                with store.turn():
                    for dead in close_abandoned(store, self.signer):
                        self.note(
                            f"Closed txn {dead.opened.txn} of {dead.opened.actor}, whose process is gone."
                        )
            self._writable = store
        self._writable.catch_up()
        return self._writable

    def existing_log(self, *, untouched: bool = False) -> Log | None:
        backend, expected = self.backend(untouched=untouched), self.settings.estate
        log = Log(backend) if backend.exists() else None
        if log is not None and log.estate is not None and expected in (None, log.estate):
            return log
        found = log.estate if log else None
        if log is not None:
            log.close()
        if expected is None:
            return None
        if log is not None and found is None:
            raise BrokenLog(
                f"the log fails verification at link 1: {backend.location} holds no events at all",
                hint="`deed restore` a backup.",
            )
        there = (
            f"the log at {backend.location} is of estate {found}"
            if found
            else f"there is no log at {backend.location}"
        )
        raise StoreError(
            f"{FILE_NAME} names estate {expected}, and {there}",
            hint="Point DEED_STORE at the estate's log, or `deed restore` a backup."
            " To start again with no records, run `deed init --new-estate`.",
        )

    def create_log(self) -> Log:
        self._refuse_if_untrusted(1)
        make_private_directory(self.private)
        return create_estate(self.backend(), self.keyring, self.signer)

    def adopt_estate(self, log: Log) -> None:
        assert log.estate is not None
        write_estate_id(self.root, log.estate)
        self.settings = self.settings.model_copy(update={"estate": log.estate})

    def transaction(
        self,
        kind: str,
        command: WritingCommand,
        started_from: Position,
        providers: Mapping[str, str] | None = None,
        **fields: Any,
    ) -> Transaction:
        """Nothing is written until it is begun or recorded."""
        commit, dirty = self._git
        opened = TransactionOpened(
            txn=new_transaction_id(),
            kind=kind,
            actor=self.actor,
            os_user=os_user(),
            host=socket.gethostname(),
            reason=command.reason,
            meta=command.meta,
            git_commit=commit,
            git_dirty=dirty,
            deed_version=VERSION,
            providers=dict(providers or {}),
            started_at=self.started_at,
            started_from=started_from,
            payload={
                "arguments": command.model_dump(
                    mode="json", exclude_defaults=True, exclude={"reason", "meta"}
                )
            },
            **fields,
        )
        return Transaction(self._writable or self.writing(), self.signer, opened)

    def _no_log(self) -> StoreError:
        return StoreError(
            f"{self.root} has no log yet", hint="`deed apply` makes one. Is this the right directory?"
        )

    @cached_property
    def _git(self) -> tuple[str | None, bool | None]:
        return git_state(self.root)

    def _open(self, log: Log, *, untouched: bool = False) -> Store:
        self._resources.callback(log.close)
        if not untouched:
            make_private_directory(self.private)
        store = Store(log, self.keyring, self.private / "views.db", untouched=untouched)
        self._resources.callback(store.close)
        if not untouched:
            self._resources.callback(_remember_head, log)
        return store

    def _refuse_if_untrusted(self, link: int) -> None:
        if problem := distrust(self.settings.trusted_signers, self.actor, self.signer.public_key, link):
            raise Refused(
                problem, hint=f"Nothing was written. Have it added to `trusted_signers` in {FILE_NAME}."
            )


def config_directory() -> Path:
    if named := os.environ.get("DEED_CONFIG_DIR"):
        return Path(named).expanduser()
    import platformdirs

    return platformdirs.user_config_path("deed")


def new_transaction_id() -> str:
    return secrets.token_hex(8)


def os_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"


def _remember_head(log: Log) -> None:
    with suppress(DeedError):  # whatever is wrong with the log, the command has already said so
        RememberedHead(log, config_directory()).advance()
