"""The table of commands, and the flags that all of them take."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from ..domain.errors import BrokenLog, DeedError, Interrupted
from ..handlers.estate import Estate
from .arguments import command_first, has_one_dash, with_two_dashes
from .flags import ModelFlags
from .parser import FLAG_ORDER, CommandParser, GroupParser, ProgramParser
from .terminal import Terminal

Function = TypeVar("Function", bound=Callable[..., int | None])

_COMMON = "Common options"
_GROUPS = {
    "state": "Read and edit the state.",
    "team": "Say who may read, apply, approve and administer.",
    "key": "Look after the keys that seal the log's values.",
}


@dataclass(frozen=True)
class _Common:
    directory: Annotated[
        Path,
        typer.Option(
            "-C", "--directory", metavar="DIR", help="The project's directory.", rich_help_panel=_COMMON
        ),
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
        str | None,
        typer.Option(metavar="NAME", help="Who is acting (or DEED_ACTOR).", rich_help_panel=_COMMON),
    ] = None


# Every command accepts these, and its help shows those that its model has.
_WHERE_USED = {
    "reason": (str | None, None, "Why, for the log. It is not sealed."),
    "reveal_sensitive": (bool, False, "Print secrets in clear."),
}


@dataclass(frozen=True)
class Call:
    """What a command's function gets first."""

    estate: Estate
    terminal: Terminal
    options: dict[str, Any]  # the flags of the command's model that were given, as the library's keywords
    reveal: bool


@dataclass(frozen=True)
class _Command:
    words: tuple[str, ...]
    function: Callable[..., int | None]
    example: str
    panel: str
    model: str


class Commands:
    """A command's function has its operands and what only a terminal needs, and returns the exit code."""

    def __init__(self, panel: str = "") -> None:
        self.table: list[_Command] = []
        self._panel = panel

    @classmethod
    def joined(cls, *parts: "Commands") -> "Commands":
        whole = cls()
        whole.table = [command for part in parts for command in part.table]
        return whole

    def add(
        self, name: str, *, example: str, model: str = "options:Command"
    ) -> Callable[[Function], Function]:
        """The command also gets a flag for each field of `model` that declares one."""

        def register(function: Function) -> Function:
            self.table.append(_Command(tuple(name.split()), function, example, self._panel, model))
            return function

        return register

    def in_order(self, arguments: Sequence[str]) -> list[str]:
        """With the command's name first, and two dashes on each long flag."""
        if has_one_dash(arguments):
            named = [command for command in self.table if command.words[0] in arguments]
            takes_value = {
                spelling: not isinstance(parameter.default, bool)
                for command in named or self.table
                for parameter in _parameters(command, ModelFlags(command.model))
                for spelling in _spellings(parameter)
            }
            arguments = with_two_dashes(arguments, takes_value)
        return command_first(arguments, _GROUPS)

    def named_by(self, arguments: Sequence[str]) -> tuple[str, ...]:
        """The words of the command that they begin with, if any."""
        names = (each.words for each in self.table)
        return next((words for words in names if words == tuple(arguments[: len(words)])), ())

    def app(self, words: tuple[str, ...] | None = None) -> typer.Typer:
        """With `words`, only the command that they name gets its flags, so no other handler is loaded.

        It is run with a `Terminal` as its `obj`.
        """
        app = typer.Typer(
            cls=ProgramParser,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": ["-h", "--help"]},
        )
        groups: dict[str, typer.Typer] = {}
        named = [each for each in self.table if each.words == words]
        for command in named or self.table:
            flags = ModelFlags(command.model) if named or words is None else None
            *group, name = command.words
            if group and group[0] not in groups:
                groups[group[0]] = typer.Typer(cls=GroupParser, help=_GROUPS[group[0]])
                app.add_typer(groups[group[0]], name=group[0], rich_help_panel=command.panel)
            parent = groups[group[0]] if group else app
            register = parent.command(
                name, cls=CommandParser, epilog=f"Example: {command.example}", rich_help_panel=command.panel
            )
            register(_for_typer(command, flags))
        return app


def _own_parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())[1:]


def _parameters(command: _Command, flags: ModelFlags | None) -> list[inspect.Parameter]:
    where_used = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Annotated[
                kind,
                typer.Option(
                    f"--{name.replace('_', '-')}",
                    help=text,
                    hidden=not flags or name not in flags.fields,
                    rich_help_panel=_COMMON,
                ),
            ],
        )
        for name, (kind, default, text) in _WHERE_USED.items()
    ]
    every = [
        *(flags.parameters if flags else ()),
        *_own_parameters(command.function),
        *inspect.signature(_Common).parameters.values(),
        *where_used,
    ]
    return [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in every]


def _spellings(parameter: inspect.Parameter) -> list[str]:
    info = parameter.annotation.__metadata__[0]
    # In an annotation, typer keeps the first spelling where a default would go.
    declared = [info.default, *(info.param_decls or ())]
    return [each for each in declared if isinstance(each, str)] or [f"--{parameter.name.replace('_', '-')}"]


def _blame_damage(estate: Estate) -> None:
    try:
        estate.verify()
    except BrokenLog:
        raise
    except DeedError:
        pass


def _for_typer(command: _Command, flags: ModelFlags | None) -> Callable[..., int | None]:
    @wraps(command.function)
    def invoke(context: typer.Context, **given: Any) -> int | None:
        terminal: Terminal = context.obj
        common = _Common(**{field.name: given[field.name] for field in fields(_Common)})
        terminal.json = common.json
        terminal.refuse_beside_json("--summary", given.get("summary", False))
        estate = Estate(common.directory, env=common.env, actor=common.actor, progress=terminal.progress)
        options = flags.options(given, context.meta[FLAG_ORDER]) if flags else {}
        call = Call(estate, terminal, options, given["reveal_sensitive"])
        try:
            return command.function(
                call, **{each.name: given[each.name] for each in _own_parameters(command.function)}
            )
        except KeyboardInterrupt:
            raise Interrupted("interrupted") from None
        except (TypeError, ValueError, AttributeError, LookupError):
            _blame_damage(estate)  # a damaged projection's nonsense may fail only as it is printed
            raise

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    parameters = [context, *_parameters(command, flags)]
    vars(invoke)["__signature__"] = inspect.Signature(parameters)
    invoke.__annotations__ = {each.name: each.annotation for each in parameters}
    return invoke
