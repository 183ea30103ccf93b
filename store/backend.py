"""What the log needs from a database, beyond what eventsourcing gives."""

from contextlib import AbstractContextManager
from typing import Literal, Protocol, TypeAlias

from eventsourcing.persistence import ApplicationRecorder

HolderState: TypeAlias = Literal["running", "gone", "out of touch"]


class Backend(Protocol):
    @property
    def location(self) -> str:
        """Where the log is, fit to print and to remember: it holds no password."""
        ...

    def exists(self) -> bool:
        """Whether there is a log to open. Creates nothing."""
        ...

    def environment(self, *, create: bool) -> dict[str, str]:
        """eventsourcing's settings."""
        ...

    def notification_id(self, recorder: ApplicationRecorder, stream: str, version: int) -> int | None: ...

    def turn(self) -> AbstractContextManager[None]:
        """Keeps every other writer out."""
        ...

    def hold(self, txn: str) -> AbstractContextManager[None]:
        """Shows that the transaction's holder lives, by something that the system drops at its death."""
        ...

    def holder(self, txn: str, host: str) -> HolderState: ...

    def release_dead(self, txn: str) -> None:
        """Clears away whatever a dead holder's `hold` left."""
        ...

    def reads_still_hold(self) -> bool:
        """False if what was read through this backend may have been stale, and must be read again."""
        ...
