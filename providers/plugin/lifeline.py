"""Ties a process group, and a directory, to the life of this process.

Nothing in a provider watches its parent, and no code of ours runs after `kill -9`. But the system does close
our files. So a shell leads the provider's process group and waits on a pipe whose only writer is deed: at its
end, the shell kills the group, itself included. That ends the pipe of a second shell, which then removes the
socket directory. This needs no hook between fork and exec, is indifferent to threads, and takes the
provider's own children along.

The group is in the terminal's background, so the system stops all of it when a member prompts there, and
nothing would start it again. The first shell gets that signal too: it says so, and kills the group.
"""

import contextlib
import os
import secrets
import subprocess
import tempfile
import threading
from pathlib import Path

_DEAF = "trap '' HUP INT QUIT TERM TSTP TTIN TTOU"
_GUARD = f"""{_DEAF} PIPE; trap 'echo terminal >&2; kill -s KILL 0' TTIN TTOU
while read -r socket; do printf '%s\\n' "$socket"; done; kill -s KILL 0"""
_SWEEPER = f"""{_DEAF}; read -r socket; read -r _
command -p rm -rf -- "$1"; [ ! -S "$socket" ] || command -p rm -f -- "$socket"
"""
_LONGEST_TEMP_PATH = 55  # a socket's whole path must fit in about 100 bytes

_held: set["Lifeline"] = set()


class Lifeline:
    def __init__(self) -> None:
        base = tempfile.gettempdir()
        if len(os.fsencode(base)) > _LONGEST_TEMP_PATH or "|" in base:
            base = "/tmp"
        self.directory = Path(base, f"deed-{secrets.token_hex(8)}")
        self._cutting = threading.Lock()
        self._guard = _shell(_GUARD, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert self._guard.stderr is not None
        self._last_words, self._was_prompted = self._guard.stderr, False
        os.set_blocking(self._last_words.fileno(), False)
        self._shells = [self._guard]
        _held.add(self)
        try:
            assert self._guard.stdout is not None
            with self._guard.stdout as guard_alive:
                self._shells.append(_shell(_SWEEPER, str(self.directory), stdin=guard_alive.fileno()))
            self.directory.mkdir(mode=0o700)
        except BaseException:
            self.cut()
            raise

    @property
    def group(self) -> int:
        """The process group that dies with us."""
        return self._guard.pid

    @property
    def was_prompted(self) -> bool:
        """Whether the group was killed because a member used the terminal."""
        with self._cutting:
            self._hear_guard()
        return self._was_prompted

    def sweep_too(self, socket: str) -> None:
        """Old providers put their socket where they like."""
        assert self._guard.stdin is not None
        with contextlib.suppress(OSError, ValueError):  # already cut
            self._guard.stdin.write(os.fsencode(socket) + b"\n")

    def cut(self) -> None:
        """Kills the group and removes the directory, now."""
        with self._cutting:
            self.let_go()
            for shell in self._shells:
                shell.wait()
            self._hear_guard()
            self._last_words.close()

    def let_go(self) -> None:
        _held.discard(self)
        assert self._guard.stdin is not None
        self._guard.stdin.close()

    def _hear_guard(self) -> None:
        if not self._last_words.closed and self._last_words.read(64) == b"terminal\n":
            self._was_prompted = True


def _shell(
    script: str,
    *arguments: str,
    stdin: int,
    stdout: int = subprocess.DEVNULL,
    stderr: int = subprocess.DEVNULL,
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "deed-lifeline", *arguments],
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        bufsize=0,
        cwd="/",
        env={},
        process_group=0,
    )


def _let_go_in_child() -> None:
    # A fork of a program that uses deed as a library must not keep that program's providers alive.
    for lifeline in list(_held):
        lifeline.let_go()


os.register_at_fork(after_in_child=_let_go_in_child)
