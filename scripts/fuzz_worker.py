"""The fuzzing loop. It runs in a process of its own, so that an input which kills it is still known."""

import math
import multiprocessing
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from types import FrameType
from typing import Any

from fuzz_target import Target

_LONGEST_INPUT = 1 << 18
_LONGEST_KEPT = 4096
_TRACE_EVERY = 5  # tracing takes several times as long as parsing
_MOST_TRACED_LINES = 30_000
_MIB = 1 << 20


@dataclass(frozen=True)
class Budget:
    seconds: float = math.inf  # of CPU time, so that a busy machine fuzzes as much as an idle one
    count: float = math.inf
    hang_seconds: float = 5
    memory_mib: int = 512


@dataclass(frozen=True)
class Find:
    kind: str  # traceback, hang, memory or crash
    detail: str
    data: bytes


@dataclass(frozen=True)
class Outcome:
    finds: list[Find]
    tried: int
    accepted: int
    branches: int
    seconds: float


def fuzz(make: Callable[[Path], Target], seed: int, budget: Budget, corpus: Sequence[bytes] = ()) -> Outcome:
    """Gives the first input that fails at each place."""
    context = multiprocessing.get_context("spawn")
    in_hand, counts = context.RawArray("c", _LONGEST_INPUT), context.RawArray("q", 5)
    receiver, sender = context.Pipe(duplex=False)
    finds: list[Find] = []
    with tempfile.TemporaryDirectory(prefix="deed-fuzz-") as scratch:
        arguments = (make, Path(scratch), seed, budget, list(corpus), in_hand, counts, sender)
        worker = context.Process(target=_work, args=arguments, daemon=True)
        worker.start()
        sender.close()
        with receiver, suppress(EOFError):
            while True:
                finds.append(receiver.recv())
        worker.join()
    length, tried, accepted, branches, milliseconds = counts
    if worker.exitcode:
        kind = "hang" if worker.exitcode == -signal.SIGPROF else "crash"
        finds.append(Find(kind, f"the process ended with {worker.exitcode}", in_hand.raw[:length]))
    return Outcome(finds, tried, accepted, branches, milliseconds / 1000)


class _Hang(BaseException):
    pass


def _work(
    make: Callable[[Path], Target],
    scratch: Path,
    seed: int,
    budget: Budget,
    corpus: list[bytes],
    in_hand: Any,
    counts: Any,
    finds: Connection,
) -> None:
    target, random = make(scratch), Random(seed)
    first = [*target.seeds, *corpus]
    kept, places, branches = list(first), set(), set()
    _limit_memory(budget.memory_mib)
    signal.signal(signal.SIGVTALRM, _raise_hang)
    tried, accepted, start = 0, 0, time.process_time()
    while tried < budget.count and time.process_time() - start < budget.seconds:
        is_first = tried < len(first)
        data = (first[tried] if is_first else target.next_input(random, kept))[:_LONGEST_INPUT]
        tried += 1
        in_hand.raw = data
        counts[:] = len(data), tried, accepted, len(branches), int((time.process_time() - start) * 1000)
        try:
            accepted += _timed(target, data, budget.hang_seconds)
        except (Exception, _Hang) as error:
            kind = {_Hang: "hang", MemoryError: "memory"}.get(type(error), "traceback")
            frames = traceback.extract_tb(error.__traceback__, limit=-6)
            place = (type(error), frames[-1].filename, frames[-1].lineno, frames[-2].name)
            if place not in places:
                places.add(place)
                finds.send(Find(kind, "".join([*frames.format(), repr(error)[:300]]), data))
            continue
        if len(data) <= _LONGEST_KEPT and (is_first or tried % _TRACE_EVERY == 0):
            reached = _branches_of(target, data)
            if not is_first and not reached <= branches:
                kept.append(data)
            branches |= reached
    counts[2:4] = accepted, len(branches)


def _timed(target: Target, data: bytes, seconds: float) -> bool:
    # Python's handler tells where it hung, but cannot interrupt C. The later signal ends the process.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    signal.setitimer(signal.ITIMER_PROF, 4 * seconds)
    try:
        return target.accepts(data)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)


def _raise_hang(number: int, frame: FrameType | None) -> None:
    raise _Hang


def _limit_memory(more_mib: int) -> None:
    """Only Linux enforces it."""
    with suppress(OSError):
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        most = used + more_mib * _MIB
        resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _branches_of(target: Target, data: bytes) -> set[tuple[str, int, int]]:
    """Each step from one line of deed to another. An input that takes a new one is worth changing further."""
    branches: set[tuple[str, int, int]] = set()
    last = lines = 0

    def on_line(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal last, lines
        branches.add((frame.f_code.co_filename, last, frame.f_lineno))
        last, lines = frame.f_lineno, lines + 1
        if lines > _MOST_TRACED_LINES:
            sys.settrace(None)
        return on_line

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        return on_line if frame.f_globals.get("__name__", "").startswith("deed.") else None

    sys.settrace(on_call)
    try:
        with suppress(RecursionError):  # the tracer's own frames may be the last straw
            target.accepts(data)
    finally:
        sys.settrace(None)
    return branches if lines <= _MOST_TRACED_LINES else set()  # its offspring would be slow too
