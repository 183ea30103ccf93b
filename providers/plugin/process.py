"""A provider's process: starting it, its handshake, draining its output, and ending it."""

import os
import re
import selectors
import signal
import subprocess
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from urllib.parse import quote

from ...domain.errors import ProviderError
from ...domain.immutable import immutable
from .lifeline import Lifeline
from .logs import ProviderLog, variable_for
from .output import OutputTail

HANDSHAKE_SECONDS = 60.0

_SMALL_PROGRAM_BYTES = 48 * 2**20
_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"
_HANDSHAKE = re.compile(r"1\|(?P<major>[0-9]{1,3})\|(?P<network>unix|tcp)\|(?P<address>[^|]+)(?P<rest>\|.*)?")
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|\[::1\]):[0-9]+")
_SDK_LOGS = ("", "_PROTO", "_FRAMEWORK", "_HELPER_SCHEMA", "_MUX")
_NO_PROMPTS = (
    "Providers cannot prompt under deed. Sign in or unlock the key first, so that its helper need not ask,"
    " or give the credentials in the environment."
)


@immutable
class Program:
    """What to run, and where."""

    source: str
    version: str
    executable: Path
    root: Path
    log: ProviderLog | None = None

    @property
    def is_small(self) -> bool:
        """Such a program starts in milliseconds, with a heap of a few megabytes."""
        try:
            return self.executable.stat().st_size < _SMALL_PROGRAM_BYTES
        except OSError:
            return False

    def __str__(self) -> str:
        return f"provider {self.source} ({self.version if self.version == 'dev' else 'v' + self.version})"


@immutable
class Endpoint:
    major: int  # of the protocol
    target: str  # as gRPC names it


class Process:
    """Belongs to no event loop: a thread of its own drains its pipes, since a full one hangs a provider."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.output = OutputTail()
        self._first_line: Future[bytes] = Future()
        self._ended: Future[int] = Future()
        try:
            self._lifeline = Lifeline()
        except OSError as error:
            raise self._cannot_start(error, "Check that the temporary directory can be written.") from None
        try:
            self._child = subprocess.Popen(
                [program.executable],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd=program.root,
                env=_environment(program, self._lifeline.directory),
                process_group=self._lifeline.group,
            )
        except OSError as error:
            self._lifeline.cut()
            hint = f"Check that {program.executable} is an executable program for this platform."
            raise self._cannot_start(error, hint) from None
        threading.Thread(target=self._drain, name="deed-provider-output", daemon=True).start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def has_ended(self) -> bool:
        return self._ended.done()

    def handshake(self) -> Endpoint:
        """Waits until the provider says where it listens. On failure, the process is ended."""
        try:
            return self._read_handshake()
        except BaseException:
            self.end(grace=0)
            raise

    def fate(self, patience: float = 0) -> str | None:
        """How the process ended, or None if it still runs after `patience` seconds."""
        if not wait([self._ended], patience).done:
            return None
        status = self._ended.result()
        if self._lifeline.was_prompted:
            return "or a program that it ran tried to prompt on the terminal, and was ended"
        if status >= 0:
            return f"exited with status {status}"
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"

    def advice(self, usual: str | None = None) -> str | None:
        """What to do about its fate."""
        return _NO_PROMPTS if self._lifeline.was_prompted else usual

    def end(self, grace: float) -> None:
        """Gives the process some seconds to exit, then kills it with all that it started."""
        wait([self._ended], grace)
        self._lifeline.cut()
        self._child.kill()  # in case it has left its group
        self._child.wait()

    def take_output(self, stream: object, chunk: bytes) -> None:
        self.output.add(chunk)
        if self.program.log:
            self.program.log.add((self, stream), chunk)

    def _read_handshake(self) -> Endpoint:
        if not wait([self._first_line], HANDSHAKE_SECONDS).done:
            raise self._failed_start(f"said nothing for {HANDSHAKE_SECONDS:g} seconds after it was started")
        line = self._first_line.result()
        match = _HANDSHAKE.fullmatch(line.decode(errors="replace").strip())
        if match is None:
            fate = self.fate(patience=1)
            raise self._failed_start(
                f"{fate} as it started" if fate else "did not greet deed as providers do"
            )
        if match["network"] == "unix":
            self._lifeline.sweep_too(match["address"])
        transport, certificate, *_ = (*(match["rest"] or "|netrpc").split("|")[1:], "")
        if match["major"] not in ("5", "6") or transport != "grpc":
            raise self._failed_start(
                f"speaks protocol {match['major']}, and deed speaks 5 and 6 over gRPC",
                "Choose another version of it with $version.",
            )
        if certificate or (match["network"] == "tcp" and not _LOOPBACK.fullmatch(match["address"])):
            raise self._failed_start("asks for a connection that is not plain and local")
        if match["network"] == "tcp":
            return Endpoint(int(match["major"]), match["address"])
        return Endpoint(int(match["major"]), f"unix:{quote(match['address'])}")

    def _drain(self) -> None:
        stdout, stderr = self._child.stdout, self._child.stderr
        assert stdout is not None and stderr is not None
        greeting = b""
        with stdout, stderr, selectors.DefaultSelector() as pipes:
            pipes.register(stdout, selectors.EVENT_READ)
            pipes.register(stderr, selectors.EVENT_READ)
            while pipes.get_map():
                ready = pipes.select(timeout=0.5)
                if not ready and self._child.poll() is not None:
                    break  # a child of the provider still holds its pipes
                for pipe, _ in ready:
                    chunk = os.read(pipe.fd, 65536)
                    if not chunk:
                        pipes.unregister(pipe.fileobj)
                    if pipe.fileobj is stdout and not self._first_line.done():
                        greeting += chunk
                        if chunk and b"\n" not in greeting and len(greeting) < 65536:
                            continue
                        line, _, rest = greeting.partition(b"\n")
                        self.take_output(pipe.fd, rest if line.startswith(b"1|") else greeting)
                        self._first_line.set_result(line)
                    else:
                        self.take_output(pipe.fd, chunk)
        self._ended.set_result(self._child.wait())
        if not self._first_line.done():
            self._first_line.set_result(greeting)

    def _failed_start(self, what: str, hint: str | None = None) -> ProviderError:
        hint = hint or f"Check that {self.program.executable} is a provider built for this platform."
        return ProviderError(f"{self.program} {what}", excerpt=self.output.excerpt(), hint=self.advice(hint))

    def _cannot_start(self, error: OSError, hint: str) -> ProviderError:
        return ProviderError(f"{self.program} cannot be started: {error.strerror}", hint=hint)


def _environment(program: Program, sockets: Path) -> dict[str, str]:
    # Logging more than doubles the time of a call, and the SDKs log all that they are not told to leave out.
    loggers = [*(f"TF_LOG_SDK{part}" for part in _SDK_LOGS), variable_for(program.source)]
    # DEED_ variables hold keys and passwords. PLUGIN_ ones would change the handshake. A provider that
    # wrote to TF_LOG_PATH itself would leave its secrets in.
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DEED_", "PLUGIN_")) and name != "TF_LOG_PATH"
    }
    return {
        **dict.fromkeys(loggers, program.log.level if program.log else "OFF"),
        # Go then collects a quarter as often, which saves a fifth of a call, for memory that only a large
        # provider would miss.
        **({"GOGC": "400"} if program.is_small else {}),
        **inherited,
        "PWD": str(program.root),
        "TF_PLUGIN_MAGIC_COOKIE": _COOKIE,
        "PLUGIN_PROTOCOL_VERSIONS": "5,6",
        "PLUGIN_UNIX_SOCKET_DIR": str(sockets),
    }
