"""Commands for writing a spec."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from ..flags import TagFlags
from ..registry import Call, Commands
from ..terminal import Lines, counted

commands = Commands("Writing")


class Kind(StrEnum):
    resource = "resource"
    data = "data"
    ephemeral = "ephemeral"
    call = "call"


@commands.add("init", example="deed init --upgrade")
def init(
    call: Call,
    tags: TagFlags,
    upgrade: Annotated[bool, typer.Option("--upgrade", help="Choose providers' versions again.")] = False,
    new_estate: Annotated[
        bool, typer.Option("--new-estate", help="Start an empty log, though deed.toml names one.")
    ] = False,
) -> None:
    """Install and pin providers, write their packages for editors, and make the log."""
    result = call.estate.init(upgrade=upgrade, new_estate=new_estate, **tags.inputs(call))

    def lines() -> Lines:
        yield from (f"Created {path}" for path in result.created)
        if result.providers:
            yield "Providers:"
        yield from (f"  {each.name} = {each.source} v{each.version}" for each in result.providers)
        for each in result.providers:
            yield (
                f"{'Generated' if each.generated else 'Up to date'} {each.directory}"
                f" ({each.resource_types} resource types, {each.data_sources} data sources,"
                f" {each.ephemerals} ephemeral, {each.functions} functions)"
            )
        yield from ("", 'deed has been initialised. Run "deed plan" to see what it would do.')

    call.terminal.result(result, lines)


@commands.add("validate", example="deed validate -t env=prod")
def validate(
    call: Call,
    tags: TagFlags,
    cross_check: Annotated[
        bool, typer.Option("--cross-check", help="Compare every value with the cue program's.")
    ] = False,
) -> None:
    """Check that the spec loads and suits its providers. It needs no log and no credentials."""
    result = call.estate.validate(cross_check=cross_check, **tags.inputs(call))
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


@commands.add("eval", example="deed eval -e web.filename")
def evaluate(
    call: Call,
    tags: TagFlags,
    expression: Annotated[
        str | None, typer.Option("-e", "--expression", help="Only this expression.")
    ] = None,
    concrete: Annotated[
        bool, typer.Option("-c", "--concrete", help="Fail unless every value is concrete.")
    ] = False,
    optional: Annotated[
        bool, typer.Option("-O", "--show-optional", help="Show optional fields too.")
    ] = False,
) -> None:
    """Print the spec, with what the records know filled in."""
    result = call.estate.eval(expression, concrete=concrete, optional=optional, **tags.inputs(call))
    call.terminal.result(result, lambda: cue_lines(result.text))


@commands.add("schema", example="deed schema random_pet")
def schema(
    call: Call,
    tags: TagFlags,
    names: Annotated[
        list[str], typer.Argument(metavar="TYPE...", help="TYPE, PROVIDER/TYPE or NAMESPACE/PROVIDER/TYPE.")
    ],
    required: Annotated[bool, typer.Option("--required", help="Only what must be set.")] = False,
    kind: Annotated[
        Kind | None, typer.Option(help="Where a resource and a data source share the name.")
    ] = None,
) -> None:
    """Print a type or a function, with its provider's documentation."""
    wanted: Any = kind and kind.value
    found = call.estate.schema(*names, required=required, kind=wanted, **tags.inputs(call))
    call.terminal.result(found, lambda: cue_lines("\n\n".join(each.text.rstrip("\n") for each in found)))


def cue_lines(text: str) -> Lines:
    from ...highlight import cue_pieces

    return [cue_pieces(text.rstrip("\n") + "\n")]
