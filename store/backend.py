"""What the log needs from a database, beyond what eventsourcing gives."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Literal, Protocol, TypeAlias

from eventsourcing.persistence import ApplicationRecorder, StoredEvent

from .keyring import KeyFile
from .patience import Patience

HolderState: TypeAlias = Literal["running", "gone", "out of touch"]


class Backend(Protocol):
    patience: Patience

    @property
    def location(self) -> str:
        """Where the log is, fit to print and to remember: it holds no password."""
        ...

    def exists(self) -> bool:
        """Whether there is a log to open. Creates nothing."""
        ...

    def require_no_hidden_log(self) -> None:
        """Where none `exists`: raises `StoreError` if there is one that this user is not set up to see."""
        ...

    def recorder(self, *, create: bool) -> ApplicationRecorder: ...

    def notification_id(self, stream: str, version: int) -> int | None: ...

    def row_sizes(self, start: int, limit: int) -> list[int]:
        """The bytes in each row from a notification id on, without fetching any."""
        ...

    def newest_rows(self, streams: Collection[str]) -> list[StoredEvent]:
        """The last row of each that has any, in one request."""
        ...

    def optimistic_commit(self) -> AbstractContextManager[None] | None:
        """Instead of the commit lock, where that costs round trips: a commit made within it lands only if
        it follows the head and nobody holds the lock, and otherwise raises `HeadMoved`.
        """
        ...

    def commit_lock(self) -> AbstractContextManager[None]:
        """Keeps every other writer out. Raises `StoreBusy` if another keeps this one out for too long."""
        ...

    def blocker(self, error: Exception) -> str | None:
        """Whom a failed statement was waiting for, if that is why it failed."""
        ...

    def require_same_database(self) -> None:
        """Raises `LogFellBack` if what is open is no longer what others would open."""
        ...

    def damage(self) -> str | None:
        """What is wrong with the database's own structure, such as an index that hides a row."""
        ...

    def hold(self, txn: str) -> AbstractContextManager[None]:
        """Shows that the transaction's holder lives, by something that the system drops at its death."""
        ...

    def holder(self, txn: str) -> HolderState: ...

    def forget_holder(self, txn: str) -> None:
        """Clears away what `hold` left, once the log says how the transaction ended."""
        ...

    def reads_still_hold(self) -> bool:
        """False if what was read through this backend may have been stale, and must be read again."""
        ...

    def key_file(self, local: KeyFile) -> KeyFile:
        """Where the keyring is kept, unless the user names a file."""
        ...

    def team_key_file(self) -> KeyFile:
        """Where a team's keyring is kept: with the log, and outside its events."""
        ...

    def drop_passphrase_keyring(self) -> None:
        """Once a team's has taken its place. A key file is its owner's to delete."""
        ...

    def close(self) -> None:
        """It may be used again afterwards, and then opens afresh."""
        ...
