"""Commands for taking in what exists already, and for leaving again."""

from pathlib import Path
from typing import Annotated

import typer

from ..registry import Call, Commands
from ..terminal import Lines, counted, table

commands = Commands("State")

StateFile = Annotated[Path, typer.Argument(metavar="FILE", help="A Terraform or OpenTofu state file.")]


@commands.add(
    "import",
    model="commands.import_:Import",
    example="deed import logs my-bucket --type aws_s3_bucket --generate logs.cue",
)
def import_object(
    call: Call,
    address: Annotated[
        str, typer.Argument(metavar="ADDR", help="A resource's address, as `deed state list` prints it.")
    ],
    id: Annotated[str, typer.Argument(metavar="ID", help="The id that its provider imports it by.")],
) -> None:
    """Record an object that exists already."""
    result = call.estate.import_object(address, id, **call.options)
    call.terminal.warn(result.warnings)
    closing = f"Imported {result.addresses[0]} as {result.revision}. [txn {result.txn}]"
    call.terminal.result(
        result, lambda: [*_section("What remains:", result.remaining), *_wrote(result.generated), closing]
    )


@commands.add(
    "state import-tfstate",
    model="commands.state.import_tfstate:ImportState",
    example="deed state import-tfstate terraform.tfstate --generate main.cue",
)
def import_tfstate(call: Call, file: StateFile) -> None:
    """Record all that a Terraform or OpenTofu state holds. Nothing real changes."""
    result = call.estate.import_tfstate(file, **call.options)
    call.terminal.warn(result.warnings)

    def lines() -> Lines:
        yield from table((old, "->", new) for old, new in result.addresses.items())
        yield ""
        yield from _section(
            "Providers:", tuple(table((old, "->", ", ".join(new)) for old, new in result.providers.items()))
        )
        yield from _section("Records that this replaces:", result.replaced)
        yield from _section("In the state, but not declared (no plan deletes these):", result.undeclared)
        yield from _section("Declared, but not in the state (an apply creates these):", result.unrecorded)
        yield from _section("Left out:", tuple(f"{at}: {why}" for at, why in result.left_out.items()))
        yield from _section("What remains:", result.remaining)
        yield from _wrote(result.generated)
        amount = counted(len(result.addresses), "resource")
        if result.txn:
            yield f"Imported {amount} as {result.revision}. [txn {result.txn}]"
        else:
            opening = "Would import" if "dry_run" in call.options else "The state holds"
            yield f"{opening} {amount}. Nothing was written."

    call.terminal.result(result, lines)


@commands.add(
    "state export-tfstate",
    model="commands.state.export_tfstate:ExportState",
    example="deed state export-tfstate terraform.tfstate",
)
def export_tfstate(call: Call, file: StateFile) -> None:
    """Write the records as a state for OpenTofu or Terraform, with secrets in clear."""
    result = call.estate.export_tfstate(file, **call.options)
    call.terminal.warn(result.warnings)
    closing = f"Exported {counted(len(result.addresses), 'resource')} at {result.revision} to {file}."
    pairs = table((old, "->", new) for old, new in result.addresses.items())
    backup = [f"Kept the state that was there as {result.backup}."] if result.backup else []
    call.terminal.result(result, lambda: [*pairs, *backup, closing])


def _wrote(generated: Path | None) -> list[str]:
    return [f"Wrote {generated.name}."] if generated else []


def _section(heading: str, entries: tuple[str, ...]) -> list[str]:
    lines = [f"  {line}" for entry in entries for line in entry.splitlines()]
    return [heading, *lines, ""] if lines else []
