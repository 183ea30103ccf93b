"""What a provider has printed lately, kept for the day it dies."""

import json
import re
import threading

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
        return printable("\n".join(line[:_SHOWN_WIDTH] for line in shown)) or None


def printable(text: str) -> str:
    """A provider's words, with nothing in them that a terminal would act on."""
    text = text.replace("\r\n", "\n").replace("\t", "    ")
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def _logged_message(line: str) -> str:
    try:
        return str(json.loads(line)["@message"])
    except (ValueError, KeyError, TypeError):
        return line
