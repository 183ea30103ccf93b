"""Showing that long work is going on: one live line on a terminal, and plain lines elsewhere."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ..domain.progress import Progress

_TICK_SECONDS = 0.1
_QUIET_SECONDS = 0.3  # work that ends sooner needs no live line
_REMIND_SECONDS = 10
_BAR_WIDTH = 24


class ProgressDisplay:
    def __init__(self, say: Callable[[str], None], *, live: bool) -> None:
        self.has_spoken = False
        self._say, self._live = say, live
        self._lock = threading.RLock()
        self._count: Progress | None = None
        self._running: dict[str, tuple[str, float]] = {}
        self._line_is_shown = False
        self._stop: threading.Event | None = None

    def __call__(self, progress: Progress) -> None:
        with self._lock:
            if progress.kind == "counted":
                self._count = progress if progress.done < progress.total else None
            else:
                self.has_spoken = True
                self._say(str(progress))
            if progress.kind == "started" and progress.address:
                self._running[progress.address] = progress.text, time.monotonic()
            elif progress.kind == "finished" and progress.address:
                self._running.pop(progress.address, None)
            if self._stop is None:
                self._stop = threading.Event()
                threading.Thread(target=self._tick, args=(self._stop,), daemon=True).start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Takes the live line away while something else is written."""
        with self._lock:
            self._draw("")
            yield

    def close(self) -> None:
        with self.paused():
            if self._stop is not None:
                self._stop.set()
            self._stop, self._count, self._running = None, None, {}

    def _tick(self, stop: threading.Event) -> None:
        reminded = time.monotonic()
        stop.wait(_QUIET_SECONDS)
        while not stop.wait(_TICK_SECONDS if self._live else 1):
            with self._lock:
                now = time.monotonic()
                if now - reminded >= _REMIND_SECONDS and not stop.is_set():
                    reminded = now
                    self._remind(now)
                if self._live and not stop.is_set():
                    self._draw(_bar(self._count) if self._count else "")

    def _remind(self, now: float) -> None:
        if self._count and not self._live:
            self._say(str(self._count))
        for address, (text, since) in self._running.items():
            if now - since >= _REMIND_SECONDS / 2:
                self._say(f"{address}: Still {text.lower()} ({now - since:.0f}s)")

    def _draw(self, line: str) -> None:
        if line or self._line_is_shown:
            with suppress(OSError):
                sys.stderr.write(f"\r\x1b[K{line[: shutil.get_terminal_size().columns - 1]}")
                sys.stderr.flush()
            self._line_is_shown = bool(line)


def _bar(count: Progress) -> str:
    filled = _BAR_WIDTH * count.done // count.total
    label = "".join(filter(str.isprintable, count.text))
    return f"{label} [{'#' * filled}{'.' * (_BAR_WIDTH - filled)}] {count.done} of {count.total}"
