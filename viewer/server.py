"""Listening on the loopback address."""

import gc
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from ..domain.errors import DeedError
from ..handlers.views import EstateViews
from .guard import Guard, Pass
from .routes import Routes


class Server:
    def __init__(self, views: EstateViews, port: int) -> None:
        """It listens at once, so its link works as soon as it is printed."""
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise DeedError(
                f"port {port} cannot be used: {os.strerror(error.errno or 0)}",
                hint="Name another with --port, or pass --port 0 for any that is free.",
            ) from None
        # Connections inherit it. Without it, each answer's body waits for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._views = views
        self._worker = ThreadPoolExecutor(1, "views")
        self.port: int = self._socket.getsockname()[1]
        entry = Pass(self.port, views.secret)
        self.token, self.url = entry.token, f"http://127.0.0.1:{self.port}/?token={entry.token}"
        app = Routes(views, self._worker, lambda: self._server.should_exit).app()
        # No access log: the first request's address holds the token.
        config = uvicorn.Config(
            Guard(app, entry),
            lifespan="off",
            ws="none",
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until a signal, or `stop`."""
        self._worker.submit(self._draw_first_graph)
        try:
            self._server.run([self._socket])
        finally:
            self._socket.close()
            self._worker.shutdown(cancel_futures=True)
            self._views.close()

    def _draw_first_graph(self) -> None:
        """Nearly all that it allocates stays, so it goes to the oldest generation without being searched."""
        gc.disable()
        try:
            self._views.graph()
        finally:
            gc.freeze()
            gc.unfreeze()
            gc.enable()

    def stop(self) -> None:
        self._server.should_exit = True
