"""Forks a program whose imports are already done, which is most of what starting one costs.

A test starts stand_in.py, which hands over its streams, directory and environment. The fork and its
stand-in then end together, with the same status, or 1 if a signal killed the fork.
The nursery ends with its standard input.
"""

import atexit
import contextlib
import gc
import marshal
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from importlib import import_module
from pathlib import Path


@contextlib.contextmanager
def running_nursery(program):
    """Gives the command that stands in for the program: one of `PROGRAMS`."""
    with tempfile.TemporaryDirectory(dir="/tmp") as directory, socket.socket(socket.AF_UNIX) as listener:
        address = f"{directory}/nursery"
        listener.bind(address)
        listener.listen()
        command = [sys.executable, __file__, program, str(listener.fileno())]
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()]):
            listener.close()  # so that a stand-in is refused, and does not wait, if the nursery has died
            yield [sys.executable, "-I", "-S", str(Path(__file__).with_name("stand_in.py")), address]


def write_script(path, command):
    path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    path.chmod(0o755)


def scripted_provider():
    import scripted_provider
    from deed.providers.plugin.protocol import METHODS, message

    for method in METHODS.values():
        message(method.request), message(method.reply)
    return lambda: scripted_provider.main(*sys.argv[1:])


def deed():
    from deed.cli import program

    for name in _DEEDS_MODULES:
        import_module(f"deed.{name}")

    def main():
        os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # as importing the connection did
        sys.stdin, sys.stdout = os.fdopen(0, closefd=False), os.fdopen(1, "w", closefd=False)
        sys.stderr = os.fdopen(2, "w", buffering=1, closefd=False)
        try:
            program.main()
        except SystemExit:
            atexit._run_exitfuncs()

    return main


PROGRAMS = {"scripted_provider": scripted_provider, "deed": deed}
_DEEDS_MODULES = (
    *("cli.main", "spec.loader", "providers.plugin.provider", "providers.plugin.connection", "viewer.server"),
    *(f"handlers.commands.{name}" for name in ("apply", "plan", "log", "rollback", "verify")),
)


def serve_for(stand_in, main):
    _, streams, _, _ = socket.recv_fds(stand_in, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    directory, variables, sys.argv[1:] = marshal.load(stand_in.makefile("rb"))
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(variables)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    end = os._exit

    def follow_stand_in():
        while number := stand_in.recv(1):
            os.kill(os.getpid(), ord(number))
        end(1)

    def end_with_stand_in(status):
        stand_in.send(bytes([status]))
        end(status)

    os._exit = end_with_stand_in
    threading.Thread(target=follow_stand_in, daemon=True).start()
    main()


def serve(program, listener_number):
    main = PROGRAMS[program]()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(listener_number))
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as stand_in:
            if not os.fork():
                listener.close()
                serve_for(stand_in, main)


if __name__ == "__main__":
    serve(*sys.argv[1:])
