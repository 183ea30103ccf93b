"""Forks scripted providers whose imports are already done, which is most of what starting one costs.

deed starts scripted_stand_in.py, which hands over its streams, directory and environment. The fork and its
stand-in then end together, with the same status. The nursery ends with its standard input.
"""

import marshal
import os
import select
import signal
import socket
import sys
import threading

import scripted_provider
from deed.providers.plugin.protocol import METHODS, message


def serve_for(stand_in):
    _, streams, _, _ = socket.recv_fds(stand_in, 1, 2)
    for stream, number in zip(streams, (1, 2), strict=True):
        os.dup2(stream, number)
        os.close(stream)
    directory, variables, arguments = marshal.load(stand_in.makefile("rb"))
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(variables)

    def end_with_stand_in():
        stand_in.recv(1)
        os._exit(1)

    def leave(status):
        stand_in.send(bytes([status]))
        os._exit(status)

    threading.Thread(target=end_with_stand_in, daemon=True).start()
    scripted_provider.main(*arguments, leave=leave)


def main(listener_number):
    for method in METHODS.values():
        message(method.request), message(method.reply)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    listener = socket.socket(fileno=int(listener_number))
    while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as stand_in:
            if not os.fork():
                listener.close()
                serve_for(stand_in)


if __name__ == "__main__":
    main(*sys.argv[1:])
