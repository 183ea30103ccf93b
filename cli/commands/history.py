"""Commands for the past."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ...domain.errors import InvalidCommand
from ...domain.secrets.redaction import HIDDEN
from ...domain.text_output import command_line
from ..flags import AddressArgument, AutoApprove, Summary, complete_address, listed
from ..registry import Call, Commands
from ..terminal import Lines, counted, one_line, table

commands = Commands("History")

Moment = Annotated[
    str, typer.Argument(metavar="REV|TXN|TIME", help="A revision such as r3, a transaction's id, or a time.")
]
OnlyPlan = Annotated[bool, typer.Option("--plan", help="Show the plan and stop. Exits as plan does.")]


@commands.add("log", model="commands.log:ListTransactions", example='deed log web.config --since "2d ago" -p')
def log(
    call: Call,
    what: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="WHAT", help="An address, a module, a type or a glob.", autocompletion=complete_address
        ),
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="A row for each change, for an auditor.")] = False,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="A line for each change, oldest first.")] = False,
    after: Annotated[
        str | None, typer.Option(metavar="CURSOR", help="With --jsonl: go on from there.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", help="With --jsonl: wait for more.")] = False,
) -> None:
    """List transactions, newest first."""
    from ...handlers.documents import to_json
    from ..audit_csv import audit_csv
    from ..history_text import log_lines

    terminal, options = call.terminal, call.options
    forms = {"--csv": csv, "--jsonl": jsonl, "--json": terminal.json, "--events": "events" in options}
    given = [flag for flag, is_given in forms.items() if is_given]
    if given[1:] and (csv or jsonl):
        raise InvalidCommand(f"{given[0]} and {given[1]} cannot be used together", hint="Drop one of them.")
    if not jsonl and (follow or after is not None):
        raise InvalidCommand("--after and --follow need --jsonl", hint="Add --jsonl.")
    if jsonl:
        for entry in call.estate.feed(listed(what), after=after, follow=follow, **options):
            terminal.write(to_json(entry, indent=None) + "\n")
            if terminal.has_lost_its_reader:
                return
        return
    if csv:
        options["changes"] = True
    views = call.estate.log(listed(what), **options)
    if csv:
        terminal.write(audit_csv(views))
    else:
        terminal.result(views, lambda: log_lines(views))
    if not views and (what or options.keys() - {"limit", "changes", "events", "reveal_sensitive"}):
        terminal.note("No transaction matches.")


@commands.add("export", model="commands.export:Export", example="deed export audit.db")
def export(
    call: Call, file: Annotated[Path, typer.Argument(metavar="FILE.db", help="The SQLite file to write.")]
) -> None:
    """Write the history as a SQLite database, with secrets hidden."""
    result = call.estate.export(file)

    def lines() -> Lines:
        yield f"Wrote {result.file}: {', '.join(f'{count} {name}' for name, count in result.rows.items())}."
        if result.without_values:
            yield f"Without their key, {result.without_values} of the changes have no values."

    call.terminal.result(result, lines)


@commands.add("show", model="commands.show:Show", example="deed show r7, or deed show prod.plan")
def show(
    call: Call,
    moment: Annotated[
        str,
        typer.Argument(
            metavar="REV|TXN|FILE", help="A revision, a transaction or proposal, or a saved plan."
        ),
    ],
    terraform_json: Annotated[
        bool,
        typer.Option(
            "--terraform-json", help="A saved plan in Terraform's format, for policy and cost tools."
        ),
    ] = False,
) -> None:
    """Say who did one transaction, when, why, and what came of each change; or print a saved plan."""
    from ..history_text import transaction_lines
    from ..plan_text import show_plan

    is_file = Path(moment).is_file() or "/" in moment or re.search(r"\.[A-Za-z]", moment)
    if terraform_json:
        if not is_file:
            raise InvalidCommand(
                "--terraform-json prints a saved plan", hint="Save one with `deed plan --out FILE`."
            )
        call.terminal.document(call.estate.terraform_plan(moment, **call.options))
        return
    if is_file:
        show_plan(call.terminal, call.estate.saved_plan(moment, **call.options))
        return
    view = call.estate.show(moment, **call.options)
    if view.is_proposal:
        from ...handlers.documents import own_fields
        from ..team_text import proposal_lines

        detail = call.estate.proposal(view.txn, **call.options)
        document = own_fields(view) | {"proposal": detail.proposal, "proposed_plan": detail.plan}
        call.terminal.result(document, lambda: proposal_lines(detail))
        return
    call.terminal.result(view, lambda: transaction_lines(view))


@commands.add("blame", model="commands.blame:Blame", example="deed blame web.config")
def blame(
    call: Call,
    address: AddressArgument,
    path: Annotated[
        str | None,
        typer.Argument(metavar="PATH", help="An attribute, or a path within one, such as tags.Team."),
    ] = None,
) -> None:
    """Say which transaction last changed each attribute, or each leaf below PATH."""
    from ..history_text import blame_lines

    lines = call.estate.blame(address, path, **call.options)
    call.terminal.result(lines, lambda: blame_lines(lines))


@commands.add("checkout", model="commands.checkout:Checkout", example="deed checkout r3 /tmp/r3")
def checkout(
    call: Call,
    moment: Moment,
    into: Annotated[Path, typer.Argument(metavar="DIR", help="The directory to write to.")],
) -> None:
    """Write out the spec as it was."""
    result = call.estate.checkout(moment, into, **call.options)

    def lines() -> Lines:
        yield f"Wrote {counted(len(result.files), 'file')} of {result.revision} to {result.directory}."
        yield from (f"Removed {name}, which {held} has." for name, held in result.removed.items())
        yield from (f"  -t {_assignment(name, value)}" for name, value in result.tags.items())
        yield from (f"  environment {_assignment(name, value)}" for name, value in result.env.items())
        if result.inputs_file:
            yield f"It was applied with those inputs. Their values are in {result.inputs_file}."
        if result.var_file:
            yield f"Its variables had the values in {result.var_file}, which --var-file takes."
        if result.left_over:
            yield f"These were there already, and are no part of it: {', '.join(result.left_over)}"
        if not result.whole:
            yield f"{result.revision} is mixed, so a plan of this spec may find changes."
        if result.unexplained:
            yield "It does not explain these records:"
            yield from (f"  {address}" for address in result.unexplained)

    call.terminal.result(result, lines)
    if result.left_over:
        call.terminal.warn([f"the plan will not be clean until you move away {', '.join(result.left_over)}."])


@commands.add("replay", model="commands.replay:Replay", example="deed replay --all")
def replay(
    call: Call,
    moment: Annotated[
        str | None, typer.Argument(metavar="REV|TXN", help="A revision such as r3, or a transaction's id.")
    ] = None,
    all: Annotated[bool, typer.Option("--all", help="Every transaction that changed something.")] = False,
) -> int:
    """Make a transaction's decisions again from what it stored. Exits 0 only if every step is the same."""
    if all == (moment is not None):
        raise InvalidCommand("replay takes one transaction, or --all", hint="`deed log` lists them.")
    result = call.estate.replay(moment, **call.options)
    call.terminal.warn(result.warnings)

    def lines() -> Lines:
        for each in result.transactions:
            yield f"{each.revision or '-'} {each.txn} ({each.kind}): {each.verdict}"
            steps = [step for step in each.steps if not all or step.verdict != "same"]
            yield from table(((step.verdict, step.address, step.detail) for step in steps), "  ")
            yield from (f"  {one_line(str(violation))}" for violation in each.violations)
        verdicts = [step.verdict for each in result.transactions for step in each.steps]
        counts = (
            f"{verdicts.count(verdict)} {verdict}" for verdict in ("same", "different", "not replayable")
        )
        yield f"Replayed {counted(len(result.transactions), 'transaction')}. Steps: {', '.join(counts)}."
        if "policies" in call.options:
            refused = [each.revision or each.txn for each in result.transactions if each.violations]
            yield f"The policies would have refused {', '.join(refused) or 'none of them'}."

    call.terminal.result(result, lines)
    return result.exit_code


@commands.add(
    "rollback",
    model="commands.rollback:Rollback",
    example='deed rollback r7 --reason "The new image does not start"',
)
def rollback(
    call: Call,
    moment: Moment,
    plan: OnlyPlan = False,
    auto_approve: AutoApprove = False,
    summary: Summary = False,
) -> int:
    """Plan the way back to a revision, ask, and apply it as a new transaction."""
    from ..apply_text import run_approved
    from ..plan_text import show_plan

    if plan or "propose" in call.options:
        return show_plan(call.terminal, call.estate.plan_rollback(moment, **call.options), summary=summary)
    return run_approved(
        call.terminal,
        "Rollback",
        partial(call.estate.rollback, moment, **call.options),
        auto_approve=auto_approve,
        summary=summary,
    )


@commands.add("revert", model="commands.revert:Revert", example="deed revert 3fa9c2 --plan")
def revert(
    call: Call,
    moment: Moment,
    plan: OnlyPlan = False,
    auto_approve: AutoApprove = False,
    summary: Summary = False,
) -> int:
    """Undo one transaction, and keep later work."""
    from ..apply_text import run_approved
    from ..plan_text import show_plan

    if plan or "propose" in call.options:
        return show_plan(call.terminal, call.estate.plan_revert(moment, **call.options), summary=summary)
    return run_approved(
        call.terminal,
        "Revert",
        partial(call.estate.revert, moment, **call.options),
        auto_approve=auto_approve,
        summary=summary,
    )


def _assignment(name: str, value: str) -> str:
    return f"{command_line(name)}={value if value is HIDDEN else command_line(value)}"
