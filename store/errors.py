"""The ways in which a store fails, each of which its caller treats differently."""

from ..domain.errors import Locked, StoreError


class LogUnavailable(StoreError):
    """The database failed a read or a write. It may work if tried again."""


class StoreBusy(Locked, LogUnavailable):
    """Another process has held a lock of the store's own for longer than the deadline."""

    def __init__(self, what: str) -> None:
        super().__init__(
            what,
            hint="If that process is stuck, resume it or end it: its locks go with it."
            " To wait longer, set DEED_STORE_PATIENCE.",
        )


class LogFellBack(StoreError):
    """The log is no longer the one that this command wrote to: an older copy has taken its place, or none."""

    kind = "log_fell_back"

    def __init__(self, what: str) -> None:
        super().__init__(what, hint="Find out why, and check `deed log` before you run the command again.")


class HeadMoved(Exception):
    """An optimistic commit wrote nothing, and must be made again under the commit lock."""
