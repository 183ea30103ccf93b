"""What a provider has printed lately, kept for the day it dies."""

import json
import re
import threading

from ...domain.text_output import printable_message

_KEPT_BYTES = 64 * 1024
_SHOWN_LINES = 25
_SHOWN_WIDTH = 300
_PANIC = re.compile(rb"^(?:panic: |fatal error: )", re.MULTILINE)
# Routine log lines say nothing of a crash, and may quote requests with their secrets.
_ROUTINE = re.compile(r'\[(?:TRACE|DEBUG|INFO)\]|"@level": ?"(?:trace|debug|info)"')


class OutputTail:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept = bytearray()

    def add(self, chunk: bytes) -> None:
        with self._lock:
            self._kept += chunk
            if len(self._kept) <= 2 * _KEPT_BYTES:
                return
            # A Go panic names its cause first, and then lists stacks at length.
            panic = _PANIC.search(self._kept)
            if panic:
                self._kept = self._kept[panic.start() : panic.start() + _KEPT_BYTES] + b"\n"
            else:
                line_end = self._kept.find(b"\n", len(self._kept) - _KEPT_BYTES)
                del self._kept[: line_end + 1 if line_end >= 0 else -_KEPT_BYTES]

    def excerpt(self) -> str | None:
        with self._lock:
            kept = bytes(self._kept)
        panic = _PANIC.search(kept)
        lines = kept[panic.start() if panic else 0 :].decode(errors="replace").splitlines()
        lines = [_logged_message(line) for line in lines if line.strip() and not _ROUTINE.search(line)]
        shown = lines[:_SHOWN_LINES] if panic else lines[-_SHOWN_LINES:]
        return printable_message("\n".join(map(_shortened, shown))) or None


def _shortened(line: str) -> str:
    """By whole words: a cut through a secret would leave a part that nothing recognises."""
    if len(line) <= _SHOWN_WIDTH:
        return line
    return line[: line.rfind(" ", 0, _SHOWN_WIDTH) + 1] + "…"


def _logged_message(line: str) -> str:
    try:
        return str(json.loads(line)["@message"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return line
