"""Proxies on loopback."""

import contextlib
import os
import select
import socket
import socketserver
import threading


class StallingProxy:
    """Can stop forwarding one connection, and keep both its ends open."""

    def __init__(self, port):
        self.has_stalled = threading.Event()
        self._target, self._listener = port, socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._sockets, self._trigger, self._delivered = [self._listener], None, 0.0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def stall_at(self, *requests, delivered):
        """Once a client has sent these bytes, in order. So much of the last request still reaches the server."""
        self._trigger, self._delivered = list(requests), delivered

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._target))
                self._sockets += [client, server]
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._forward, args=(client, server), daemon=True).start()

    def _forward(self, client, server):
        with contextlib.suppress(OSError, ValueError):
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1 << 20)
                if not data:
                    break
                if source is client and self._trigger and self._trigger[0] in data:
                    self._trigger.pop(0)
                    if not self._trigger:
                        server.sendall(data[: int(len(data) * self._delivered)])
                        self.has_stalled.set()
                        return
                (server if source is client else client).sendall(data)
        client.close()
        server.close()


class Tunnel(socketserver.ThreadingTCPServer):
    """The environment's only proxy, by CONNECT or SOCKS 5. `routes` maps the names that it knows to HOST:PORT."""

    daemon_threads = True

    def __init__(self, routes, monkeypatch, scheme="http"):
        super().__init__(("127.0.0.1", 0), _Tunnelling)
        self.routes = routes
        without_proxies(monkeypatch)
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://127.0.0.1:{self.server_address[1]}")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Tunnelling(socketserver.BaseRequestHandler):
    def handle(self):
        near, greeting = self.request, self.request.recv(4096)
        if greeting.startswith(b"CONNECT"):
            name, agreed = greeting.split()[1].partition(b":")[0], b"HTTP/1.1 200 OK\r\n\r\n"
        else:
            near.sendall(b"\5\0")
            name, agreed = near.recv(4096)[5:-2], b"\5\0\0\1" + bytes(6)
        with socket.create_connection(self.server.routes[name.decode()].split(":")) as far:
            near.sendall(agreed)
            with contextlib.suppress(OSError):
                while chunk := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
                    (far if ready is near else near).sendall(chunk)


def without_proxies(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
