"""One `deed` command, on a thread that runs only while the simulation waits for it."""

import faulthandler
import io
import json
import re
import signal
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Literal

from deed.cli.main import run

from .faults import Fault, Site
from .spec import Spec

State = Literal["running", "paused", "waiting", "dead", "ended"]
_HUNG_SECONDS = 30


@dataclass
class Actor:
    """A person, with a clone and a configuration directory of their own."""

    name: str
    project: Path
    config: Path
    spec: Spec = field(default_factory=dict)
    clock_days_ahead: int = 0


@dataclass(frozen=True)
class CloudCall:
    """A call that changed the cloud, or was meant to."""

    operation: str
    address: str
    serial: int | None  # None if nothing changed
    succeeded: bool  # as far as the provider told deed


class Unwound(BaseException):
    """Ends a stopped process's thread, once its history is over."""


class Process:
    def __init__(self, actor: Actor, arguments: list[str], faults: tuple[Fault, ...], seed: int) -> None:
        self.actor, self.arguments, self.spec = actor, arguments, dict(actor.spec)
        self.typed = arguments  # a team does the same by way of a proposal
        self.random = Random(seed)
        self.state: State = "paused"
        self.stdin, self.stdout, self.stderr = _Keyboard(self), io.StringIO(), io.StringIO()
        self.exit_code: int | None = None
        self.crash: BaseException | None = None
        self.struck: list[Fault] = []
        self.calls: list[CloudCall] = []
        self.transactions: list[str] = []
        self.commits: list[str] = []  # the hashes of its links
        self.unconfirmed: set[str] = set()  # those that landed without its knowing
        self.file_locks: set[int] = set()
        self.outage: Fault | None = None  # while it lasts, the store fails
        self.failures_left = 0.0
        self.interrupts = 0
        self.has_met_others = False  # something else changed the cloud or the log while it ran
        self.signal_handler: Callable[[int, object], None] | None = None
        self.at_prompt: Callable[[], bool] = lambda: True
        self._faults, self._passed = faults, Counter[Site]()
        self._may_run, self._has_stopped = threading.Semaphore(0), threading.Semaphore(0)
        self._is_unwinding = False
        threading.Thread(target=self._main, daemon=True).start()

    @property
    def text(self) -> str:
        return self.stdout.getvalue() + self.stderr.getvalue()

    @property
    def prose(self) -> str:
        """Its text, with the strings of a JSON document as a person would be shown them."""
        if "--json" not in self.arguments:
            return self.text
        strings = re.findall(r'"(?:[^"\\]|\\.)*"', self.stdout.getvalue())
        return "\n".join([*map(json.loads, strings), self.stderr.getvalue()])

    @property
    def is_alive(self) -> bool:
        return self.state not in ("dead", "ended")

    def fault_at(self, site: Site) -> Fault | None:
        self.stop_if_unwinding()
        self._passed[site] += 1
        fault = next(
            (each for each in self._faults if (each.site, each.number) == (site, self._passed[site])), None
        )
        self.struck += [fault] if fault else []
        return fault

    def resume(self) -> None:
        """Returns when the process next stops."""
        self.state = "running"
        self._may_run.release()
        if not self._has_stopped.acquire(timeout=_HUNG_SECONDS):
            faulthandler.dump_traceback(2)
            raise TimeoutError(f"deed {' '.join(self.arguments)} hangs")

    def stop(self, state: State) -> None:
        """Called from within. A dead process never runs another line while its history lasts."""
        self.stop_if_unwinding()
        self.state = state
        self._has_stopped.release()
        self._may_run.acquire()
        self.stop_if_unwinding()

    def interrupt(self, times: int) -> None:
        self.interrupts += times
        if self.signal_handler is None:
            raise KeyboardInterrupt
        for _ in range(times):
            self.signal_handler(signal.SIGINT, None)

    def unwind(self) -> None:
        self._is_unwinding = True
        if self.state != "ended":
            self.resume()

    def stop_if_unwinding(self) -> None:
        if self._is_unwinding:
            raise Unwound

    def _main(self) -> None:
        self._may_run.acquire()
        try:
            self.exit_code = run(["-C", str(self.actor.project), "--actor", self.actor.name, *self.typed])
        except BaseException as error:
            self.crash = error
        self.state = "ended"
        self._has_stopped.release()


class _Keyboard(io.StringIO):
    def __init__(self, process: Process) -> None:
        super().__init__()
        self._process = process

    def isatty(self) -> bool:
        return True

    def readline(self, size: int = -1, /) -> str:
        return "yes\n" if self._process.at_prompt() else "no\n"
