"""The process that is seen of a program that nursery.py forks. It imports only what is quick."""

import _signal
import _socket
import marshal
import os
import sys

address, *arguments = sys.argv[1:]
fork = _socket.socket(_socket.AF_UNIX)
fork.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (0, 1, 2))
fork.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
fork.sendall(marshal.dumps((os.getcwd(), dict(os.environ), arguments)))
for number in (_signal.SIGINT, _signal.SIGTERM):
    _signal.signal(number, lambda number, frame: fork.send(bytes([number])))
status = fork.recv(1)
fork.recv(1)  # the socket closes as the fork ends, with its files and their locks
os._exit(ord(status or b"\x01"))
