"""Commands for a team: its members, its proposals, and proofs for outsiders."""

from typing import TYPE_CHECKING, Annotated

import typer

from ...domain.errors import some_of
from ...domain.text_output import command_line
from ..registry import Call, Commands
from ..team_text import proposals_lines, status_line, update_lines
from ..terminal import Lines, counted, table

if TYPE_CHECKING:
    from ...handlers.operations.team_change import TeamUpdate

commands = Commands("Team")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The member's name in the log.")]
Identity = Annotated[str, typer.Argument(metavar="ID", help="What `deed team id` prints for them.")]
Proposal = Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, as `deed proposals` lists it.")]


@commands.add("team id", example="deed team id")
def identity(call: Call) -> None:
    """Print your public identity, for an admin to add."""
    line = call.estate.identity()
    call.terminal.result({"id": line}, lambda: [line])


@commands.add("team init", model="commands.team.init:InitTeam", example="deed team init --role apply")
def init(call: Call) -> None:
    """Start a team, with you as its first admin. The history stays as it is."""
    _print(call, call.estate.init_team(**call.options))


@commands.add(
    "team add", model="commands.team.add:AddMember", example="deed team add bob deed-id:… --role approve"
)
def add(call: Call, name: Name, identity: Identity) -> None:
    """Add a member, or give one other roles or another key."""
    _print(call, call.estate.add_member(name, identity, **call.options))


@commands.add("team remove", model="commands.team.remove:RemoveMember", example="deed team remove bob")
def remove(call: Call, name: Name) -> None:
    """Remove a member, and seal all that follows with a key that they lack."""
    _print(call, call.estate.remove_member(name, **call.options))


@commands.add(
    "team rekey",
    model="commands.team.rekey:ReplaceKey",
    example='deed team rekey "$(DEED_SIGNING_KEY=new.pem deed team id)"',
)
def rekey(call: Call, identity: Identity) -> None:
    """Replace your own key."""
    _print(call, call.estate.replace_key(identity, **call.options))


@commands.add(
    "team require", model="commands.team.require:RequireApprovals", example="deed team require --approvals 1"
)
def require(call: Call) -> None:
    """Say how many approvals a change needs."""
    _print(call, call.estate.require_approvals(**call.options))


@commands.add("team list", example="deed team list")
def list_team(call: Call) -> None:
    """List the members, and the rule."""
    team = call.estate.team()

    def lines() -> Lines:
        yield from table((each.name, ", ".join(each.roles), each.identity) for each in team.members)
        yield f"A change needs {counted(team.approvals, 'approval')}."
        yield from ["A recovery passphrase opens the values too."] * team.has_recovery_passphrase

    call.terminal.result(team, lines)


@commands.add("proposals", model="commands.proposals:ListProposals", example="deed proposals --meta pr=412")
def proposals(call: Call) -> None:
    """List the proposals that are open, newest first, and say which have gone stale."""
    views = call.estate.proposals(**call.options)
    call.terminal.result(views, lambda: proposals_lines(views))
    if not views:
        call.terminal.note("No proposal is open.")


@commands.add("approve", model="options:AuditedCommand", example="deed approve 3fa9c2")
def approve(call: Call, proposal: Proposal) -> None:
    """Approve a proposal. `deed show ID` prints it."""
    view = call.estate.approve(proposal, **call.options)
    call.terminal.result(view, lambda: [status_line(view)])


@commands.add(
    "reject", model="options:AuditedCommand", example='deed reject 3fa9c2 --reason "It drops a table"'
)
def reject(call: Call, proposal: Proposal) -> None:
    """Block a proposal, or withdraw your own."""
    view = call.estate.reject(proposal, **call.options)
    call.terminal.result(view, lambda: [status_line(view)])


@commands.add("checkpoint", example="deed checkpoint > checkpoint.txt")
def checkpoint(call: Call) -> None:
    """Print a signed checkpoint, to keep where deed's users cannot change it."""
    result = call.estate.checkpoint()
    call.terminal.result(result, lambda: result.note.splitlines())


@commands.add("prove", model="commands.prove:Prove", example="deed prove r7 web.config --out r7.proof")
def prove(
    call: Call,
    moment: Annotated[
        str, typer.Argument(metavar="REV|TXN", help="A revision such as r3, or a transaction's id.")
    ],
    addresses: Annotated[
        list[str] | None,
        typer.Argument(metavar="ADDR", help="A resource's address, as `deed state list` prints it."),
    ] = None,
) -> None:
    """Write a proof of one transaction, which can be checked with no log and no secret."""
    result = call.estate.prove(moment, *addresses or (), **call.options)

    def lines() -> Lines:
        yield f"Wrote {result.file}: {counted(result.commits, 'commit')}, whose values stay sealed."
        yield "A commit is proved whole, so it also discloses the hosts, reasons and notes in them, and:"
        disclosed = {
            "People:": result.people,
            "Other addresses:": result.other_addresses,
            "Other transactions:": result.other_transactions,
        }
        yield from table(((label, some_of(names, 12)) for label, names in disclosed.items() if names), "  ")
        check = command_line("deed", "verify", "--proof", result.file, "--signer", result.signer)
        yield f"Check it with: {check}"

    call.terminal.result(result, lines)


def _print(call: Call, update: "TeamUpdate") -> None:
    call.terminal.result(update, lambda: update_lines(update))
