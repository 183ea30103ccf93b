"""The process that deed sees of a provider that scripted_nursery.py forks. It imports only what is quick."""

import _signal
import _socket
import marshal
import os
import sys

_signal.signal(_signal.SIGINT, _signal.SIG_IGN)
address, *arguments = sys.argv[1:]
fork = _socket.socket(_socket.AF_UNIX)
fork.connect(address)
streams = b"".join(number.to_bytes(4, sys.byteorder) for number in (1, 2))
fork.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
fork.sendall(marshal.dumps((os.getcwd(), dict(os.environ), arguments)))
os._exit(ord(fork.recv(1) or b"\x01"))
