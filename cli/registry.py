"""The table of commands, and the flags that all of them take."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from ..domain.errors import BrokenLog, DeedError, Interrupted
from ..handlers.estate import Estate
from .arguments import command_first, has_one_dash, with_two_dashes
from .parser import CommandParser, ProgramParser
from .terminal import Terminal

Function = TypeVar("Function", bound=Callable[..., int | None])

_COMMON = "Common options"
_GROUPS = {
    "state": "Read and mend the records.",
    "key": "Look after the keys that seal the log's values.",
}


@dataclass(frozen=True)
class _Common:
    directory: Annotated[
        Path, typer.Option("-C", "--directory", help="The project's directory.", rich_help_panel=_COMMON)
    ] = Path(".")
    env: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="An environment of deed.toml (or DEED_ENV).", rich_help_panel=_COMMON
        ),
    ] = None
    json: Annotated[
        bool, typer.Option("--json", help="Print one JSON document.", rich_help_panel=_COMMON)
    ] = False
    no_color: Annotated[
        bool, typer.Option("--no-color", help="Print no colour.", rich_help_panel=_COMMON)
    ] = False
    actor: Annotated[
        str | None, typer.Option(help="Who is acting (or DEED_ACTOR).", rich_help_panel=_COMMON)
    ] = None
    reason: Annotated[
        str | None, typer.Option(help="Why, for the log. It is not sealed.", rich_help_panel=_COMMON)
    ] = None
    reveal_sensitive: Annotated[
        bool, typer.Option("--reveal-sensitive", help="Print secrets in clear.", rich_help_panel=_COMMON)
    ] = False


@dataclass(frozen=True)
class Call:
    """What a command's function gets first."""

    estate: Estate
    terminal: Terminal
    reason: str | None
    reveal: bool


@dataclass(frozen=True)
class _Command:
    words: tuple[str, ...]
    function: Callable[..., int | None]
    example: str
    panel: str


class Commands:
    """A command's function returns its exit code. A parameter whose type is a dataclass is a set of flags."""

    def __init__(self, panel: str = "") -> None:
        self.table: list[_Command] = []
        self._panel = panel

    @classmethod
    def joined(cls, *parts: "Commands") -> "Commands":
        whole = cls()
        whole.table = [command for part in parts for command in part.table]
        return whole

    def add(self, name: str, *, example: str) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.table.append(_Command(tuple(name.split()), function, example, self._panel))
            return function

        return register

    def in_order(self, arguments: Sequence[str]) -> list[str]:
        """With the command's name first, and two dashes on each long flag."""
        if has_one_dash(arguments):
            named = [command for command in self.table if command.words[0] in arguments]
            takes_value = {
                f"--{name.replace('_', '-')}": not isinstance(parameter.default, bool)
                for command in named or self.table
                for name, parameter in _parameters(command.function).items()
            }
            arguments = with_two_dashes(arguments, takes_value)
        return command_first(arguments, _GROUPS)

    def app(self, terminal: Terminal, only: str | None = None) -> typer.Typer:
        """With `only`, just the command or group of that name is built, which starts faster."""
        app = typer.Typer(
            cls=ProgramParser,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )
        groups: dict[str, typer.Typer] = {}
        for command in [each for each in self.table if each.words[0] == only] or self.table:
            *group, name = command.words
            if group and group[0] not in groups:
                groups[group[0]] = typer.Typer(help=_GROUPS[group[0]])
                app.add_typer(groups[group[0]], name=group[0], rich_help_panel=command.panel)
            parent = groups[group[0]] if group else app
            register = parent.command(
                name, cls=CommandParser, epilog=f"Example: {command.example}", rich_help_panel=command.panel
            )
            register(_for_typer(command.function, terminal))
        return app


def _own_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())[1:]


def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """With each set of flags spread out."""
    found: dict[str, inspect.Parameter] = {}
    for parameter in (
        *_own_parameters(function),
        inspect.Parameter("_", inspect.Parameter.KEYWORD_ONLY, annotation=_Common),
    ):
        kind = parameter.annotation
        is_a_set = isinstance(kind, type) and is_dataclass(kind)
        for each in inspect.signature(kind).parameters.values() if is_a_set else [parameter]:
            found[each.name] = each.replace(kind=inspect.Parameter.KEYWORD_ONLY)
    return found


def _blame_damage(estate: Estate) -> None:
    try:
        estate.verify()
    except BrokenLog:
        raise
    except DeedError:
        pass


def _for_typer(function: Callable[..., int | None], terminal: Terminal) -> Callable[..., int | None]:
    @wraps(function)
    def invoke(**given: Any) -> int | None:
        def gathered(kind: Any) -> Any:
            return kind(**{field.name: given[field.name] for field in fields(kind)})

        common: _Common = gathered(_Common)
        terminal.json = common.json
        estate = Estate(common.directory, env=common.env, actor=common.actor, progress=terminal.progress)
        arguments = {
            each.name: gathered(each.annotation) if is_dataclass(each.annotation) else given[each.name]
            for each in _own_parameters(function)
        }
        try:
            return function(Call(estate, terminal, common.reason, common.reveal_sensitive), **arguments)
        except KeyboardInterrupt:
            raise Interrupted("interrupted") from None
        except (TypeError, ValueError, AttributeError, LookupError):
            _blame_damage(estate)  # a damaged projection's nonsense may fail only as it is printed
            raise

    parameters = _parameters(function)
    vars(invoke)["__signature__"] = inspect.Signature(list(parameters.values()))
    invoke.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return invoke
