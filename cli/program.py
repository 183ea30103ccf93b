"""The `deed` process: its signals, its streams and its memory."""

import gc
import io
import signal
import sys

# Nearly all that a command allocates lives until it ends, so frequent collections find nothing to free.
_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS, 20, 20)
    # These are taken as Ctrl-C is: what is running gets recorded first. `nohup` is respected.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from .main import run

        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = 1
    gc.freeze()  # or the interpreter would walk it all once more on its way out
    sys.exit(status)
