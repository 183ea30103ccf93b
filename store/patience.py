"""Waiting on the store: always aloud, and never for ever."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from ..domain.times import age
from .errors import StoreBusy

DEFAULT_SECONDS = 60
_SILENT_SECONDS = 1.0  # healthy writers keep each other waiting for less, so no deadline is shorter
_LONGEST_PAUSE_SECONDS = 0.02


class Patience:
    """One command's deadline for each wait on the store."""

    def __init__(
        self, seconds: float = DEFAULT_SECONDS, say: Callable[[str], None] = lambda text: None
    ) -> None:
        self.seconds = seconds  # as configured
        self.limit = seconds  # as it stands now
        self.say = say
        self.on_delay: Callable[[], None] = lambda: None  # told of each wait that is long enough to say
        self.is_cancelled: Callable[[], bool] = lambda: False

    @contextmanager
    def limited_to(self, seconds: float) -> Iterator[None]:
        before, self.limit = self.limit, seconds
        try:
            yield
        finally:
            self.limit = before

    def attempts(self, whom: Callable[[], str]) -> Iterator[None]:
        """Yields for each try, until the caller leaves the loop. Raises `StoreBusy` at the deadline."""
        began, pause, has_spoken = time.monotonic(), 0.0005, False
        while True:
            yield
            waited = time.monotonic() - began
            if waited >= max(self.limit, _SILENT_SECONDS) or self.is_cancelled():
                raise StoreBusy(f"gave up after {age(timedelta(seconds=waited))} of waiting for {whom()}")
            if waited >= _SILENT_SECONDS and not has_spoken:
                has_spoken = True
                self.announce(whom(), self.limit)
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def announce(self, whom: str, seconds: float) -> None:
        self.on_delay()
        self.say(f"Waiting up to {age(timedelta(seconds=seconds))} for {whom}.")
