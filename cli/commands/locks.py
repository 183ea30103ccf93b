"""Commands for working beside others, and after a crash."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from ...domain.errors import InvalidCommand
from ...domain.text_output import command_line
from ...domain.times import age, format_time
from ..flags import AddressArguments
from ..registry import Call, Commands
from ..terminal import Lines, counted, table

if TYPE_CHECKING:
    from ...domain.state.locks import Lock
    from ...handlers.commands.recover import InDoubt

commands = Commands("Locks and recovery")


@commands.add("locks", example="deed locks --json")
def locks(call: Call) -> None:
    """List what is locked, frozen or reserved, by whom and why."""
    held = call.estate.locks()
    call.terminal.result(held, lambda: _lock_lines(held) or ["Nothing is locked."])


@commands.add("lock", model="commands.lock:Freeze", example='deed lock db --reason "Migration" --for 2h')
def lock(call: Call, addresses: AddressArguments) -> None:
    """Freeze resources or modules, so that no apply changes them."""
    result = call.estate.lock(*addresses, **call.options)
    call.terminal.result(result, lambda: [*_lock_lines(result.locks), f"Locked. [txn {result.txn}]"])


@commands.add("unlock", model="commands.unlock:Unlock", example="deed unlock db")
def unlock(call: Call, addresses: AddressArguments) -> None:
    """Free what is frozen or reserved. A crashed apply's locks need no unlocking."""
    result = call.estate.unlock(*addresses, **call.options)
    call.terminal.result(result, lambda: [*_lock_lines(result.locks), f"Unlocked. [txn {result.txn}]"])


@commands.add("recover", model="commands.recover:Adopt", example="deed recover web --adopt i-0abc123")
def recover(
    call: Call,
    addresses: Annotated[
        list[str] | None,
        typer.Argument(metavar="ADDR", help="A resource's address, as `deed state list` prints it."),
    ] = None,
    adopt: Annotated[str | None, typer.Option(metavar="ID", help="It exists, with this id.")] = None,
    absent: Annotated[bool, typer.Option("--absent", help="It does not exist.")] = False,
) -> None:
    """List what a crash left in doubt, or settle it."""
    named = addresses or []
    if adopt is not None and (absent or len(named) != 1):
        raise InvalidCommand(
            "--adopt takes one address, and no --absent", hint="Run it once for each object."
        )
    if adopt is not None:
        adopted = call.estate.adopt(named[0], adopt, **call.options)
        call.terminal.result(
            adopted, lambda: [f"Adopted {adopted.addresses[0]} as {adopted.revision}. [txn {adopted.txn}]"]
        )
    elif absent:
        audited = {name: each for name, each in call.options.items() if name in ("reason", "meta")}
        settled = call.estate.declare_absent(*named, **audited)
        closing = f"Settled {counted(len(settled.addresses), 'change')}. [txn {settled.txn}]"
        call.terminal.result(settled, lambda: [*settled.addresses, closing])
    else:
        doubts = call.estate.in_doubt(*named, reveal_sensitive=call.reveal)
        call.terminal.result(doubts, lambda: _doubt_lines(doubts) if doubts else ["Nothing is in doubt."])


def _lock_lines(held: "Iterable[Lock]") -> list[str]:
    now = datetime.now(UTC)
    return table(
        (
            *(each.address, each.kind, f"{each.actor} on {each.host}", f"taken {age(now - each.since)} ago"),
            *(f"until {format_time(each.until)}" if each.until else "", each.txn, each.reason or ""),
        )
        for each in held
    )


def _doubt_lines(doubts: "list[InDoubt]") -> Lines:
    from ..value_text import cue_text

    for each in doubts:
        began = f"{each.actor} began to {each.operation} it at {format_time(each.at)}"
        yield f"{each.address} ({each.type}): {began}, in txn {each.txn}."
        if isinstance(each.config, dict):
            sent = {name: value for name, value in each.config.items() if value not in (None, [], {})}
            yield from (f"    {line}" for line in cue_text(sent).expandtabs(4).splitlines())
        if each.holder == "out of touch":
            yield "  That command is out of touch, not proved dead. It may yet hand in its result."
        name = command_line(each.address)
        if each.operation == "create":
            yield f"  If it exists:  deed recover {name} --adopt ID"
            yield f"  If it doesn't: deed recover {name} --absent"
        elif each.settled_by_a_read:
            yield "  The next apply settles it by reading the object."
        else:
            yield f"  If it has stopped for good, let the next apply read it: deed recover {name} --absent"
        yield ""
    yield f"{counted(len(doubts), 'change')} in doubt."
