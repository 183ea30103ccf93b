"""One command line in, one exit code out."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import typer

from ..domain.errors import DeedError, Interrupted, InvalidCommand
from ..domain.release import VERSION
from . import changing, history, keeping, records, serving, sharing, terraform, writing
from .commands import Commands
from .terminal import Terminal

# These say whether there is something to do, so every failure of theirs is "not known".
_THREE_ANSWERS = ("plan", "diff", "drift")
_GLOBAL_WITH_VALUE = ("-C", "--directory", "--env", "--actor", "--reason")
_GLOBAL_FLAGS = ("--json", "--no-color", "--reveal-sensitive")


def run(arguments: Sequence[str]) -> int:
    commands = all_commands()
    ordered = _command_first(commands.with_two_dashes(arguments), commands)
    terminal = Terminal(json="--json" in ordered, colour="--no-color" not in ordered)
    try:
        app = commands.app(
            terminal, only=None if "_DEED_COMPLETE" in os.environ else next(iter(ordered), None)
        )
        app.callback(invoke_without_command=True)(_program)
        return app(ordered or ["--help"], prog_name="deed", standalone_mode=False) or 0
    except typer.TyperException as misuse:
        context = getattr(misuse, "ctx", None)
        hint = f"See `{context.command_path if context else 'deed'} --help`."
        error: DeedError = InvalidCommand(misuse.format_message(), hint=hint)
    except (KeyboardInterrupt, typer.Abort):
        error = Interrupted("interrupted")
    except DeedError as failure:
        error = failure
    finally:
        terminal.progress.close()
    if next(iter(ordered), None) in _THREE_ANSWERS:
        error.exit_code = 1
    with suppress(BrokenPipeError):
        terminal.fail(error)
    return error.exit_code


def all_commands() -> Commands:
    return Commands.joined(
        writing.commands,
        changing.commands,
        records.commands,
        terraform.commands,
        history.commands,
        keeping.commands,
        sharing.commands,
        serving.commands,
    )


def _program(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print deed's version.")] = False,
) -> None:
    """Make infrastructure match a CUE specification, and keep every step in a signed log.

    Every command takes -C DIR, --env, --json, --no-color, --actor and --reason, before or after its name.
    """
    if version:
        print(f"deed {VERSION}")
    elif context.invoked_subcommand is None:
        print(context.get_help())


def _command_first(arguments: list[str], commands: Commands) -> list[str]:
    """Flags that every command takes may come before its name. They are moved to just after it."""
    names, flags, rest = list[str](), list[str](), arguments[:]
    while rest and (not names or commands.is_group(names)):
        word = rest[0]
        if word in _GLOBAL_WITH_VALUE:
            flags, rest = flags + rest[:2], rest[2:]
        elif word in _GLOBAL_FLAGS or word.partition("=")[0] in _GLOBAL_WITH_VALUE or word.startswith("-C"):
            flags.append(rest.pop(0))
        elif word.startswith("-"):
            return [*names, *rest]
        else:
            names.append(rest.pop(0))
    return [*names, *flags, *rest] if names else []
