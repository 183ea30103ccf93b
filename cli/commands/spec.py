"""Commands for writing a spec."""

from typing import Annotated

import typer

from ..registry import Call, Commands
from ..terminal import Lines, counted

commands = Commands("Specification")


@commands.add("init", model="commands.init:Init", example="deed init --upgrade")
def init(call: Call) -> None:
    """Install and pin providers, write their packages for editors, and make the log."""
    result = call.estate.init(**call.options)

    def lines() -> Lines:
        yield from (f"Created {path}" for path in result.created)
        if result.providers:
            yield "Providers:"
        yield from (f"  {each.name} = {each.source} v{each.version}" for each in result.providers)
        for each in (each for each in result.providers if each.directory):
            yield (
                f"{'Generated' if each.generated else 'Up to date'} {each.directory}"
                f" ({each.resource_types} resource types, {each.data_sources} data sources,"
                f" {each.ephemerals} ephemeral, {each.functions} functions)"
            )
        yield from ("", 'deed has been initialised. Run "deed plan" to see what it would do.')

    call.terminal.result(result, lines)


@commands.add("validate", model="commands.validate:Validate", example="deed validate -t env=prod")
def validate(call: Call) -> None:
    """Check that the spec loads and suits its providers. It needs no log and no credentials."""
    result = call.estate.validate(**call.options)
    call.terminal.warn(result.warnings)
    counts = (
        counted(result.resources, "resource"),
        counted(result.data_sources, "data source"),
        counted(result.outputs, "output"),
    )
    agreed = (
        []
        if result.cross_checked is None
        else [f"cue agrees on all {counted(result.cross_checked, 'concrete value')}."]
    )
    call.terminal.result(result, lambda: [f"The configuration is valid: {', '.join(counts)}.", *agreed])


@commands.add("eval", model="commands.eval:Evaluate", example="deed eval -e web.filename")
def evaluate(call: Call) -> None:
    """Print the spec, with what the records know filled in."""
    result = call.estate.eval(**call.options)
    call.terminal.result(result, lambda: cue_lines(result.text))


@commands.add("schema", model="commands.schema:DescribeTypes", example="deed schema random_pet")
def schema(
    call: Call,
    names: Annotated[
        list[str], typer.Argument(metavar="TYPE", help="TYPE, PROVIDER/TYPE or NAMESPACE/PROVIDER/TYPE.")
    ],
) -> None:
    """Print a type or a function, with its provider's documentation."""
    found = call.estate.schema(*names, **call.options)
    call.terminal.result(found, lambda: cue_lines("\n\n".join(each.text.rstrip("\n") for each in found)))


def cue_lines(text: str) -> Lines:
    from ...highlight import cue_pieces

    return [cue_pieces(text.rstrip("\n") + "\n")]
