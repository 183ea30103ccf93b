"""What providers log, passed on as TF_LOG and its kin ask, without the secrets that are known."""

import json
import os
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any

from ...domain.errors import DeedError
from ...domain.secrets.detection import Secrets
from ...domain.secrets.names import names_a_credential
from ...domain.text_output import printable, printable_message
from ...domain.values.value import WHOLE

LEVELS = ("TRACE", "DEBUG", "INFO", "WARN", "ERROR", "OFF")
# A provider logs a secret that it has made before it answers, and only then does deed know it.
HOLD_SECONDS = 1.0

_LEVEL_PREFIX = re.compile(r"(?:[0-9/:.TZ+ -]{8,40})?\[(TRACE|DEBUG|INFO|WARN|ERROR)\] *")


class LogSink:
    """Where the logs of one command's providers go."""

    def __init__(self) -> None:
        self._credentials = Secrets()
        self._known = [self._credentials]

    def hide(self, secrets: Secrets) -> None:
        """With whatever they learn later."""
        self._known.append(secrets)

    def hide_credentials(self, credentials: Iterable[str]) -> None:
        self._credentials.learn(list(credentials), WHOLE)

    def open(self, source: str) -> "ProviderLog | None":
        """None unless the environment asks for this provider's log."""
        variables = (variable_for(source), "TF_LOG_PROVIDER", "TF_LOG")
        level = next(filter(None, map(_level_in, variables)), "OFF")
        if level == "OFF":
            return None
        self.hide_credentials(value for name, value in os.environ.items() if names_a_credential(name))
        try:
            self.write("")
        except OSError as error:
            raise DeedError(
                f"TF_LOG_PATH cannot be written: {error.strerror} ({printable(str(error.filename))})",
                hint="Name a file in a directory that exists, or unset it to log to standard error.",
            ) from None
        as_json = any(os.environ.get(name, "").upper() == "JSON" for name in variables)
        return ProviderLog(self, source.rpartition("/")[2], level, as_json=as_json)

    def scrubbed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.scrubbed(name): self.scrubbed(each) for name, each in value.items()}
        if isinstance(value, list):
            return [self.scrubbed(each) for each in value]
        for secrets in self._known if isinstance(value, str) else ():
            value = secrets.scrub(value)
        return value

    def write(self, text: str) -> None:
        if path := os.environ.get("TF_LOG_PATH"):
            with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(text.encode(errors="backslashreplace"))
        else:
            sys.stderr.write(text)


class ProviderLog:
    """One instance's lines. Any thread may add to them; the thread that learns secrets passes them on."""

    def __init__(self, sink: LogSink, name: str, level: str, *, as_json: bool) -> None:
        self.sink, self.level = sink, level
        self._module, self._as_json = f"provider.{name}", as_json
        self._adding = threading.Lock()
        self._unended: dict[object, bytes] = {}
        self._held: deque[tuple[float, bytes]] = deque()

    def add(self, stream: object, chunk: bytes) -> None:
        with self._adding:
            *lines, self._unended[stream] = (self._unended.get(stream, b"") + chunk).split(b"\n")
            self._held.extend((time.time(), line) for line in lines)

    def pass_on(self, *, everything: bool = False) -> None:
        for stream in list(self._unended) if everything else ():
            self.add(stream, b"\n")
        due, lines = time.time() - HOLD_SECONDS, []
        while self._held and (everything or self._held[0][0] <= due):
            arrived, line = self._held.popleft()
            level, entry = _parsed(line.decode(errors="replace"))
            if line.strip() and LEVELS.index(level) >= LEVELS.index(self.level):
                lines.append(self._formatted(arrived, level, self.sink.scrubbed(entry)) + "\n")
        if lines:
            with suppress(OSError):  # a full disk must not cost an apply its results
                self.sink.write("".join(lines))

    def _formatted(self, arrived: float, level: str, entry: dict[str, Any]) -> str:
        when = datetime.fromtimestamp(arrived).astimezone().isoformat(timespec="milliseconds")
        if self._as_json:
            return json.dumps({**entry, "@level": level.lower(), "@module": self._module, "@timestamp": when})
        message = entry.pop("@message", "")
        fields = " ".join(f"{name}={_field(value)}" for name, value in sorted(entry.items()))
        said = f"{message}: {fields}" if fields else message
        return printable_message(f"{when} {f'[{level}]':7} {self._module}: {said}")


def variable_for(source: str) -> str:
    return f"TF_LOG_PROVIDER_{source.rpartition('/')[2].upper().replace('-', '_')}"


def _level_in(variable: str) -> str | None:
    written = os.environ.get(variable, "").strip().upper()
    # As in OpenTofu, any other word means TRACE: `TF_LOG=1` is a common habit.
    return written if written in LEVELS else "TRACE" if written else None


def _parsed(line: str) -> tuple[str, dict[str, Any]]:
    """The SDKs write JSON. Older code writes text, with its level in brackets or with none."""
    with suppress(ValueError, RecursionError):
        if isinstance(entry := json.loads(line), dict) and "@message" in entry:
            level = str(entry.pop("@level", "")).upper()
            entry.pop("@timestamp", None)
            return level if level in LEVELS[:-1] else "DEBUG", entry
    prefix = _LEVEL_PREFIX.match(line)
    return (prefix[1], {"@message": line[prefix.end() :]}) if prefix else ("DEBUG", {"@message": line})


def _field(value: Any) -> str:
    is_word = isinstance(value, str) and re.fullmatch(r'[^\s"]+', value)
    return value if is_word else json.dumps(value, ensure_ascii=False)
