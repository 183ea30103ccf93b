"""`deed serve`."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import InvalidCommand
from ..registry import Call, Commands

commands = Commands("Viewer")


@commands.add("serve", model="options:SpecInputs", example="deed serve --plan next.plan")
def serve(
    call: Call,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 is any that is free.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the link, and open no browser.")] = False,
    plan: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Lay a saved plan over the graph.")
    ] = None,
) -> None:
    """Show the estate and its history in a browser. It changes nothing."""
    import webbrowser

    from ...handlers.views import EstateViews
    from ...viewer.server import Server

    if call.reveal:
        raise InvalidCommand(
            "the viewer never sends a secret, so it has no --reveal-sensitive",
            hint="To see one, run `deed state show ADDR --reveal-sensitive`.",
        )
    estate, terminal = call.estate, call.terminal
    views = EstateViews(estate.path, env=estate.env, plan=plan, **call.options)
    server = Server(views, port)
    with suppress(KeyboardInterrupt):  # the way to stop it, and no failure
        if terminal.json:
            terminal.write(json.dumps({"port": server.port, "token": server.token, "url": server.url}) + "\n")
        else:
            terminal.print([f"Serving {estate.path.name}, read-only, at", "", f"    {server.url}", ""])
            terminal.note("Press Ctrl-C to stop.")
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()
