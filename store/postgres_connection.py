"""One connection to PostgreSQL, on which neither end waits for the other for ever."""

import time
from typing import Any, Self

import psycopg
from psycopg import waiting
from psycopg.abc import PQGen
from psycopg.rows import DictRow, dict_row

from .patience import Patience

_SHORTEST_STALL_SECONDS = 5.0
_SILENT_SECONDS = 2.0  # longer than the server waits for a lock, after which it answers
_WAKE_SECONDS = 0.1

_KEEP_COMMITS_DURABLE = (
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)


def stall_seconds(patience: Patience) -> float:
    """How long either end may be quiet. It leaves those who wait the time to get their turn."""
    return max(patience.seconds / 3, _SHORTEST_STALL_SECONDS)


class WatchedConnection(psycopg.Connection[DictRow]):
    _patience: Patience
    _location: str

    @classmethod
    def opened(cls, parameters: dict[str, Any], location: str, patience: Patience) -> Self:
        connection = cls.connect(autocommit=True, row_factory=dict_row, **parameters)
        connection._patience, connection._location = patience, location
        stall_ms = round(stall_seconds(patience) * 1000)
        settings = {
            # A peer that has vanished is noticed within about half a minute.
            "tcp_keepalives_idle": 15,
            "tcp_keepalives_interval": 5,
            "tcp_keepalives_count": 3,
            "lock_timeout": 1000,  # the caller then says whom it waits for, and asks again
            "idle_session_timeout": 0,  # a holder is idle for as long as its provider works
            "idle_in_transaction_session_timeout": stall_ms,
            "transaction_timeout": 2 * stall_ms,  # also ends a client that stalls in mid-statement
        }
        wanted = ", ".join(f"('{name}', '{value}')" for name, value in settings.items())
        query: Any = (  # older servers lack the last few
            f"SELECT set_config(name, value, false) FROM (VALUES {wanted}) AS wanted (name, value)"
            f" WHERE current_setting(name, true) IS NOT NULL; {_KEEP_COMMITS_DURABLE}"
        )
        connection.execute(query)
        return connection

    def wait(self, gen: PQGen[Any], *arguments: Any, **options: Any) -> Any:
        """psycopg's own has no deadline, and on Ctrl-C waits for the server to cancel."""
        try:
            return waiting.wait(self._watched(gen), self.pgconn.socket, interval=_WAKE_SECONDS)
        except BaseException:
            if not self.closed and self.pgconn.transaction_status == psycopg.pq.TransactionStatus.ACTIVE:
                self.close()
            raise

    def _watched(self, exchange: PQGen[Any]) -> PQGen[Any]:
        patience, heard, has_spoken = self._patience, time.monotonic(), False
        limit = max(min(patience.limit, stall_seconds(patience)), _SILENT_SECONDS + 1)
        try:
            wanted = next(exchange)
            while True:
                ready = yield wanted
                heard = time.monotonic() if ready else heard
                quiet = time.monotonic() - heard
                if quiet >= limit or (quiet >= _SILENT_SECONDS and patience.is_cancelled()):
                    raise psycopg.OperationalError(f"the server has not answered for {quiet:.0f}s")
                if quiet >= _SILENT_SECONDS and not has_spoken:
                    has_spoken = True
                    patience.announce(f"{self._location} to answer", limit)
                wanted = exchange.send(ready)
        except StopIteration as end:
            return end.value
