"""The `deed` process: its signals, its streams and its memory."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress

from ..domain.release import VERSION

# Nearly all that a command allocates lives until it ends, so frequent collections find nothing to free.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 2_000_000


def main() -> None:
    ended: list[int] = []
    atexit.register(_leave, ended)  # the first to be registered is the last to run
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 20, 20)
    # These are taken as Ctrl-C is: what is running gets recorded first. `nohup` is respected.
    try:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
        _fill_closed_streams()
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
        status = _run(sys.argv[1:])
    except BaseException as error:
        if not _comes_of_ctrl_c(error):
            raise
        print("Error: interrupted", file=sys.stderr)
        status = 1
    ended.append(status)
    sys.exit(status)


def _run(arguments: list[str]) -> int:
    if arguments == ["--version"]:  # loading the parser would be nine tenths of its time
        with suppress(OSError):  # which the parser then words
            os.write(sys.stdout.fileno(), f"deed {VERSION}\n".encode())
            return 0
    from .main import run

    return run(arguments)


def _comes_of_ctrl_c(error: BaseException | None) -> bool:
    """Python wraps one that lands while a class is made or an extension is loaded."""
    return isinstance(error, KeyboardInterrupt) or bool(error and _comes_of_ctrl_c(error.__cause__))


def _fill_closed_streams() -> None:
    """Or the next file to be opened would take a stream's number. Writing to standard output still fails."""
    streams = (("stdin", "r", os.O_RDONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY))
    for name, mode, access in streams:
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))


def _leave(ended: list[int]) -> None:
    """Spares the interpreter taking apart every object, which is a good part of a small plan."""
    if ended:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(ended[0])
