"""One command line in, one exit code out."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Annotated

import typer

from ..domain.errors import DeedError, Interrupted, InvalidCommand
from ..domain.release import VERSION
from ..handlers.estate.base import file_failure
from .arguments import INSTEAD_OF_TERRAFORMS
from .commands import changes, history, locks, maintenance, records, serve, spec, team, terraform
from .registry import Commands
from .terminal import OutputLost, Terminal

# These say whether there is something to do, so every failure of theirs is "not known".
_THREE_ANSWERS = ("plan", "diff", "drift")
_TYPERS_INTERRUPTED = 130


def run(arguments: Sequence[str]) -> int:
    commands, name = all_commands(), None
    typed = {word.lstrip("-") for word in arguments if word.startswith("-")}
    terminal = Terminal(json="json" in typed, colour="no-color" not in typed)
    try:
        ordered = commands.in_order(arguments) or ["--help"]
        name = ordered[0]
        if "--help" in ordered or "-h" in ordered:
            from typer import rich_utils

            rich_utils.COLOR_SYSTEM = "auto" if terminal.colour else None
        parser = _parser_for(None if "_DEED_COMPLETE" in os.environ else commands.named_by(ordered))
        status = parser(ordered, prog_name="deed", standalone_mode=False, obj=terminal) or 0
        if status != _TYPERS_INTERRUPTED:
            return status
        error: DeedError = Interrupted("interrupted")
    except typer.TyperException as misuse:
        context = getattr(misuse, "ctx", None)
        hint = INSTEAD_OF_TERRAFORMS.get(getattr(misuse, "option_name", ""))
        hint = hint or f"See `{context.command_path if context else 'deed'} --help`."
        error = InvalidCommand(misuse.format_message(), hint=hint)
    except (KeyboardInterrupt, typer.Abort):
        error = Interrupted("interrupted")
    except DeedError as failure:
        error = failure
    except OSError as failure:  # typer writes help and completion scripts itself
        error = file_failure(failure) if failure.filename else OutputLost(failure)
    finally:
        terminal.progress.close()
    if name in _THREE_ANSWERS:
        error.exit_code = 1
    terminal.fail(error)
    return error.exit_code


def all_commands() -> Commands:
    return Commands.joined(
        spec.commands,
        changes.commands,
        records.commands,
        terraform.commands,
        history.commands,
        team.commands,
        maintenance.commands,
        locks.commands,
        serve.commands,
    )


@cache
def _parser_for(words: tuple[str, ...] | None) -> Callable[..., int | None]:
    app = all_commands().app(words)
    app.callback(invoke_without_command=True)(_program)
    return typer.main.get_command(app)


def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print deed's version.")] = False,
) -> None:
    """Make infrastructure match a CUE specification, and keep every step in a signed log.

    Every command takes -C DIR, --env, --json, --no-color, --actor and --reason, before or after its name.
    """
    if version:
        print(f"deed {VERSION}", flush=True)
        raise typer.Exit  # a command that follows would run without the flags that came before
    if context.invoked_subcommand is None:
        print(context.get_help())
