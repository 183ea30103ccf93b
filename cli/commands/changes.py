"""Commands that change real infrastructure, or say what would change."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ...domain.errors import DeedError, InvalidCommand
from ..flags import (
    AddressArguments,
    AutoApprove,
    Summary,
)
from ..registry import Call, Commands
from ..terminal import Lines

commands = Commands("Changes")


@commands.add("plan", model="commands.plan:Plan", example="deed plan -t env=prod --replace web.key")
def plan(
    call: Call,
    where: Annotated[Path | None, typer.Argument(metavar="DIR", help="The project, as with -C.")] = None,
    detailed_exitcode: Annotated[bool, typer.Option("--detailed-exitcode", hidden=True)] = False,
    summary: Summary = False,
) -> int:
    """Say what an apply would do. Exits 0 for nothing, 2 for something, and 1 if that is not known."""
    from ..plan_text import show_plan

    estate = call.estate.at(where) if where else call.estate
    return show_plan(call.terminal, estate.plan(**call.options), summary=summary)


@commands.add("diff", model="commands.diff:DiffSpec", example="deed diff --markdown, or deed diff r3 r7")
def diff(
    call: Call,
    old: Annotated[str | None, typer.Argument(metavar="REV", help="Compare two revisions instead.")] = None,
    new: Annotated[str | None, typer.Argument(metavar="REV", help="The newest, if left out.")] = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="For a pull request's comment.")] = False,
    theme: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Colour with a VS Code theme file.")
    ] = None,
) -> int:
    """Show only the changes, writing nothing. Exits as plan does."""
    from ...highlight import AnsiRenderer, Markdown, load_theme
    from ..history_text import revision_diff_lines

    terminal = call.terminal
    terminal.refuse_beside_json("--markdown", markdown)
    themed = AnsiRenderer(load_theme(theme)) if theme else None
    if old is None:
        result = call.estate.diff(**call.options)
        lines: Lines = [result.pieces()]
        status = result.exit_code
    elif call.options.keys() - {"reveal_sensitive"}:
        raise InvalidCommand(
            "two revisions are compared whole, as they were recorded",
            hint="Drop the flags for planning. `deed log ADDR -p` shows one resource's changes.",
        )
    else:
        result = call.estate.diff_revisions(old, new, reveal_sensitive=call.reveal)
        lines, status = revision_diff_lines(result), 2 if result.changed() else 0
    if terminal.json:
        terminal.result(result, list)
    else:
        terminal.print(lines, Markdown if markdown else themed if terminal.colour else None)
    return status


@commands.add(
    "apply", model="commands.apply:Apply", example='deed apply --reason "Raise the quota" --meta pr=412'
)
def apply(
    call: Call,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE|ID", help="A saved plan or a proposal. Neither asks.")
    ] = None,
    auto_approve: AutoApprove = False,
    summary: Summary = False,
) -> int:
    """Plan, ask, and make the infrastructure match the spec; or carry out a saved plan."""
    from ..apply_text import run_approved

    if file is None:
        act = partial(call.estate.apply, **call.options)
        return run_approved(call.terminal, "Apply", act, auto_approve=auto_approve, summary=summary)
    if call.options.keys() & {
        "tags",
        "system_tags",
        "variables",
        "var_files",
        "replace",
        "recorded",
        "allow_destroy",
        "against",
    }:
        raise InvalidCommand(
            "a saved plan is carried out as it was made",
            hint="Give -t, -T, --var, --var-file, --replace, --against and --allow-destroy to `deed plan`.",
        )

    is_proposal = not file.exists() and re.fullmatch(r"[0-9a-fA-F]{4,16}", str(file))

    def carry_out(review: Any, approve: object) -> Any:
        if is_proposal:
            return call.estate.apply_proposal(str(file), review=review, **call.options)
        return call.estate.apply_saved(file, review=review, **call.options)

    return run_approved(call.terminal, "Apply", carry_out, auto_approve=True, summary=summary)


@commands.add("destroy", model="commands.destroy:Destroy", example="deed destroy --auto-approve")
def destroy(call: Call, auto_approve: AutoApprove = False, summary: Summary = False) -> int:
    """Delete every recorded object, dependents first."""
    from ..apply_text import run_approved

    act = partial(call.estate.destroy, **call.options)
    return run_approved(call.terminal, "Destroy", act, auto_approve=auto_approve, summary=summary)


@commands.add("drift", model="commands.drift:Drift", example="deed drift --json")
def drift(
    call: Call,
    markdown: Annotated[bool, typer.Option("--markdown", help="For an issue or a comment.")] = False,
) -> int:
    """Read every record through its provider, and note what changed outside deed. Exits as plan does."""
    from ...highlight import Markdown
    from ..plan_text import drift_lines

    call.terminal.refuse_beside_json("--markdown", markdown)
    result = call.estate.drift(**call.options)
    call.terminal.warn(result.warnings)
    if markdown:
        call.terminal.print(drift_lines(result), Markdown)
    else:
        call.terminal.result(result, lambda: drift_lines(result))
    if result.undelivered:
        call.terminal.error(DeedError(result.undelivered, hint="What was read is recorded all the same."))
    return result.exit_code


@commands.add("why", model="commands.why:Why", example="deed why web.config")
def why(call: Call, addresses: AddressArguments) -> None:
    """Say what an apply would do with a resource, why, and what depends on it."""
    found = call.estate.why(*addresses, **call.options)

    def lines() -> Lines:
        for each in found:
            yield f"{each.addr}: {each.action or 'not found'}"
            yield from (f"  - {line}" for reason in each.reasons for line in reason.splitlines())
            if each.dependents:
                yield f"  dependents: {', '.join(each.dependents)}"

    call.terminal.result(found, lines)
