"""Commands for the past."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ...domain.errors import InvalidCommand
from ...domain.secrets.redaction import HIDDEN
from ...domain.text_output import command_line
from ..flags import AddressArgument, AutoApprove, SelectFlags, complete_address, listed
from ..registry import Call, Commands
from ..terminal import Lines, counted, table

commands = Commands("History")

Moment = Annotated[str, typer.Argument(metavar="REV|TXN|TIME")]
OnlyPlan = Annotated[bool, typer.Option("--plan", help="Show the plan and stop. Exits as plan does.")]


@commands.add("log", example='deed log web.config --since "2d ago" -p')
def log(
    call: Call,
    address: Annotated[str | None, typer.Argument(metavar="ADDR", autocompletion=complete_address)] = None,
    by: Annotated[str | None, typer.Option(metavar="ACTOR", help="Only this actor's.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="Only of this kind: apply, plan, rollback, …")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="None older.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="None newer.")] = None,
    limit: Annotated[int | None, typer.Option("-n", "--limit", min=0, help="At most so many.")] = None,
    patch: Annotated[bool, typer.Option("-p", "--patch", help="Show each transaction's changes.")] = False,
    events: Annotated[bool, typer.Option("--events", help="Show each transaction's events.")] = False,
    csv: Annotated[bool, typer.Option("--csv", help="A row for each change, for an auditor.")] = False,
) -> None:
    """List transactions, newest first."""
    from ..history_text import audit_csv, log_lines

    call.terminal.refuse_beside_json("--csv", csv)
    if csv and events:
        raise InvalidCommand("--csv and --events cannot be used together", hint="Drop one of them.")
    views = call.estate.log(
        address,
        by=by,
        kinds=listed(kind),
        since=since,
        until=until,
        limit=limit,
        changes=patch or csv,
        events=events,
        reveal_sensitive=call.reveal,
    )
    if csv:
        call.terminal.write(audit_csv(views))
    else:
        call.terminal.result(views, lambda: log_lines(views))


@commands.add("show", example="deed show r7, or deed show prod.plan")
def show(call: Call, moment: Annotated[str, typer.Argument(metavar="REV|TXN|FILE")]) -> None:
    """Say who did one transaction, when, why, and what came of each change; or print a saved plan."""
    from ..history_text import transaction_lines
    from ..plan_text import show_plan

    if Path(moment).is_file() or "/" in moment or re.search(r"\.[A-Za-z]", moment):
        show_plan(call.terminal, call.estate.saved_plan(moment, reveal_sensitive=call.reveal))
        return
    view = call.estate.show(moment, reveal_sensitive=call.reveal)
    call.terminal.result(view, lambda: transaction_lines(view))


@commands.add("blame", example="deed blame web.config")
def blame(call: Call, address: AddressArgument) -> None:
    """Say which transaction last changed each attribute."""
    from ..history_text import blame_lines

    lines = call.estate.blame(address, reveal_sensitive=call.reveal)
    call.terminal.result(lines, lambda: blame_lines(lines))


@commands.add("checkout", example="deed checkout r3 /tmp/r3")
def checkout(
    call: Call,
    moment: Moment,
    into: Annotated[Path, typer.Argument(metavar="DIR")],
    force: Annotated[bool, typer.Option("--force", help="Overwrite files that differ.")] = False,
) -> None:
    """Write out the spec as it was."""
    result = call.estate.checkout(moment, into, force=force, reveal_sensitive=call.reveal)

    def lines() -> Lines:
        yield f"Wrote {counted(len(result.files), 'file')} of {result.revision} to {result.directory}."
        yield from (f"  -t {_assignment(name, value)}" for name, value in result.tags.items())
        yield from (f"  environment {_assignment(name, value)}" for name, value in result.env.items())
        if result.inputs_file:
            yield f"It was applied with those inputs. Their values are in {result.inputs_file}."
        if result.left_over:
            yield f"These were there already, and are no part of it: {', '.join(result.left_over)}"
        if not result.whole:
            yield f"{result.revision} is mixed, so a plan of this spec may find changes."
        if result.unexplained:
            yield "It does not explain these records:"
            yield from (f"  {address}" for address in result.unexplained)

    call.terminal.result(result, lines)


@commands.add("replay", example="deed replay --all")
def replay(
    call: Call,
    moment: Annotated[str | None, typer.Argument(metavar="REV|TXN")] = None,
    all: Annotated[bool, typer.Option("--all", help="Every transaction that changed something.")] = False,
) -> int:
    """Make a transaction's decisions again from what it stored. Exits 0 only if every step is the same."""
    if all == (moment is not None):
        raise InvalidCommand("replay takes one transaction, or --all", hint="`deed log` lists them.")
    result = call.estate.replay(moment)

    def lines() -> Lines:
        for each in result.transactions:
            yield f"{each.revision or '-'} {each.txn} ({each.kind}): {each.verdict}"
            steps = [step for step in each.steps if not all or step.verdict != "same"]
            yield from table(((step.verdict, step.address, step.detail) for step in steps), "  ")
        verdicts = [step.verdict for each in result.transactions for step in each.steps]
        counts = (
            f"{verdicts.count(verdict)} {verdict}" for verdict in ("same", "different", "not replayable")
        )
        yield f"Replayed {counted(len(result.transactions), 'transaction')}. Steps: {', '.join(counts)}."

    call.terminal.result(result, lines)
    return 0 if result.verdict == "same" else 1


@commands.add("rollback", example='deed rollback r7 --reason "The new image does not start"')
def rollback(
    call: Call,
    moment: Moment,
    flags: SelectFlags,
    plan: OnlyPlan = False,
    records_only: Annotated[
        bool, typer.Option("--records-only", help="Mend the records, and touch nothing real.")
    ] = False,
    auto_approve: AutoApprove = False,
) -> int:
    """Plan the way back to a revision, ask, and apply it as a new transaction."""
    from ..apply_text import run_approved
    from ..plan_text import show_plan

    options: dict[str, Any] = flags.selecting(call) | {"records_only": records_only}
    if plan:
        return show_plan(call.terminal, call.estate.plan_rollback(moment, **options))
    return run_approved(
        call.terminal, "Rollback", partial(call.estate.rollback, moment, **options), auto_approve=auto_approve
    )


@commands.add("revert", example="deed revert 3fa9c2 --plan")
def revert(
    call: Call, moment: Moment, flags: SelectFlags, plan: OnlyPlan = False, auto_approve: AutoApprove = False
) -> int:
    """Undo one transaction, and keep later work."""
    from ..apply_text import run_approved
    from ..plan_text import show_plan

    options = flags.selecting(call)
    if plan:
        return show_plan(call.terminal, call.estate.plan_revert(moment, **options))
    return run_approved(
        call.terminal, "Revert", partial(call.estate.revert, moment, **options), auto_approve=auto_approve
    )


def _assignment(name: str, value: str) -> str:
    return f"{command_line(name)}={value if value == HIDDEN else command_line(value)}"
