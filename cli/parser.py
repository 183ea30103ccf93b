"""Where deed's parsing and help differ from typer's own."""

from contextlib import suppress
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from ..domain.errors import InvalidCommand
from .arguments import command_first

FLAG_ORDER = "deed.flag_order"  # in a context's `meta`: the name of each flag, each time that it was typed


class GroupParser(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_python_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class ProgramParser(GroupParser):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # a shell is completing, and its words come here as they were typed
            groups = [name for name, each in self.commands.items() if isinstance(each, TyperGroup)]
            with suppress(InvalidCommand):
                return super().parse_args(ctx, command_first(args, groups))
            args = []
        return super().parse_args(ctx, args)


class CommandParser(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            typed, _, order = self.make_parser(ctx).parse_args(list(args))
            self._refuse_what_is_no_path(typed)
            ctx.meta[FLAG_ORDER] = [each.name for each in order]
        return super().parse_args(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_python_types(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        pieces = super().collect_usage_pieces(ctx)
        return [piece.replace("{", "").replace("}", "") for piece in pieces]

    def _refuse_what_is_no_path(self, typed: dict[str, Any]) -> None:
        """This needs the text as typed: as a `Path`, an unset variable is the working directory."""
        parameters: list[Any] = self.params
        for parameter in parameters:
            if "Path" not in str(parameter.type_descriptor.annotation):
                continue
            given = typed.get(parameter.name)
            paths = given if isinstance(given, list | tuple) else [given]
            name = parameter.opts[0] if isinstance(parameter, TyperOption) else parameter.metavar
            if "" in paths:
                raise InvalidCommand(f"{name} is empty", hint="Give a path. Is a shell variable unset?")
            if "-" in paths:
                raise InvalidCommand(
                    f"{name} cannot be -, which is no name for standard input or output here",
                    hint="Give a path.",
                )


def _hide_python_types(parameters: list[Any]) -> None:
    """A flag shows only the word for its value. A switch takes none, and an argument's name says enough."""
    for parameter in parameters:
        takes_value = isinstance(parameter, TyperOption) and not parameter.is_flag
        word = (parameter.metavar or "TEXT") if takes_value else None
        parameter.display_type_rich = lambda ctx, word=word: word
