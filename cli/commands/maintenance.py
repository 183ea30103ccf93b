"""Commands for proving the log sound, and keeping it and its keys."""

import getpass
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...domain.errors import DeedError, InvalidCommand
from ..flags import AutoApprove
from ..registry import Call, Commands
from ..terminal import Lines, counted, one_line, table

if TYPE_CHECKING:
    from ...handlers.commands.key.erase import Erasure
    from ...handlers.commands.key.show import Keys

commands = Commands("Maintenance")

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup.")]


@commands.add("verify", model="commands.verify:Verify", example="deed verify --head 9c1185a5c5e9fc54")
def verify(
    call: Call,
    proof: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Check this instead. It needs no log.")
    ] = None,
) -> None:
    """Check the chain, its signatures and the projections, with no secret. Exits 7 if they fail."""
    if proof is not None:
        from ..team_text import proven_lines

        if "signer" not in call.options:
            raise InvalidCommand(
                "--proof needs --signer, the public key of whoever made the proof",
                hint="Ask them for the line that `deed team id` prints.",
            )
        if len(call.options) > 1:
            raise InvalidCommand(
                "--proof goes with --signer alone", hint="Check the log itself with a separate `deed verify`."
            )
        proven = call.estate.verify_proof(proof, **call.options)
        call.terminal.result(proven, lambda: proven_lines(proven))
        return
    result = call.estate.verify(**call.options)

    def lines() -> Lines:
        yield f"The log is sound: {counted(result.events, 'event')} in {counted(result.link, 'signed link')}."
        yield from table(
            ((each.actor, each.key, counted(each.links, "link")) for each in result.signers), "  "
        )
        if not result.signers_checked:
            yield "Any key may sign, since deed.toml has no trusted_signers."
        if result.has_team:
            yield "Each link is a member's, and each change had the approvals that it needed" + (
                ", but for these:" if result.unapproved else "."
            )
            yield from (f"  {one_line(each)}" for each in result.unapproved)
        if result.checkpoint_link:
            yield f"It begins with {result.checkpoint_signer}'s checkpoint, at link {result.checkpoint_link}."
        if result.ancestor_link:
            yield f"The head that you noted is link {result.ancestor_link}."
        yield f"Head: {result.head}"

    call.terminal.result(result, lines)


@commands.add("rebuild", example="deed rebuild")
def rebuild(call: Call) -> None:
    """Make the projections again from the events alone."""
    result = call.estate.rebuild()
    counts = f"{counted(result.records, 'record')} and {counted(result.revisions, 'revision')}"
    call.terminal.result(result, lambda: [f"Rebuilt {counts} from {counted(result.link, 'link')}."])


@commands.add("backup", model="commands.backup:Backup", example="deed backup /backups/prod.db")
def backup(call: Call, file: File) -> None:
    """Copy the log to a file, even while an apply runs."""
    result = call.estate.backup(file, **call.options)
    keys = (
        "It holds the keys, wrapped."
        if result.has_keys
        else f"It holds no key, and its values cannot be read without {result.key_file}."
        " Keep a copy of that elsewhere, or set DEED_PASSPHRASE to include it wrapped."
    )
    call.terminal.result(
        result,
        lambda: [f"Wrote {counted(result.link, 'link')} to {result.file}.", keys, f"Head: {result.head}"],
    )


@commands.add("restore", example="deed restore /backups/prod.db")
def restore(call: Call, file: File) -> None:
    """Bring the log back from a backup. It never overwrites events that the backup lacks."""
    result = call.estate.restore(file)
    if result.key_missing:
        call.terminal.warn(
            [f"values need key {result.key_missing}: put the key file back, or set DEED_PASSPHRASE"]
        )
    call.terminal.result(
        result, lambda: [f"Restored {counted(result.links_added, 'link')}.", f"Head: {result.head}"]
    )


@commands.add("key show", example="deed key show --json")
def show_keys(call: Call) -> None:
    """Print the sealing keys' ids, and your public signing key."""
    _print_keys(call, call.estate.keys())


@commands.add("key wrap", example="DEED_PASSPHRASE=… deed key wrap")
def wrap(call: Call) -> None:
    """Protect the key file with a passphrase: DEED_NEW_PASSPHRASE, DEED_PASSPHRASE, or one that you type."""
    from ...handlers.project.passphrase import passphrase as given_passphrase

    passphrase = os.environ.get("DEED_NEW_PASSPHRASE") or given_passphrase()
    if not passphrase:
        if not sys.stdin.isatty():
            raise DeedError("no passphrase is given", hint="Set DEED_PASSPHRASE, or run this on a terminal.")
        passphrase = getpass.getpass("New passphrase: ")
        if passphrase != getpass.getpass("The same again: "):
            raise DeedError("the two passphrases differ", hint="Nothing was changed.")
    _print_keys(call, call.estate.wrap_keys(passphrase))


@commands.add("key rotate", model="options:AuditedCommand", example='deed key rotate --reason "Yearly"')
def rotate(call: Call) -> None:
    """Seal new events with a new key."""
    _print_keys(call, call.estate.rotate_key(**call.options))


@commands.add("key erase", model="commands.key.erase:EraseKeys", example="deed key erase 3f2a9c01b7d4")
def erase(
    call: Call,
    keys: Annotated[
        list[str] | None, typer.Argument(metavar="KEY", help="Every old key, if left out.")
    ] = None,
    auto_approve: AutoApprove = False,
) -> None:
    """Destroy old keys, so that old values are gone for good. The log still verifies."""

    def approve(erasure: "Erasure") -> bool:
        if not call.terminal.json:
            lost = ", ".join(erasure.revisions_lost) or "none"
            call.terminal.print(
                [f"Keys to erase: {', '.join(erasure.keys)}", f"Revisions that lose rollback: {lost}"]
            )
        return auto_approve or call.terminal.confirm("Erase them for good?")

    result = call.estate.erase_keys(*keys or (), approve=approve, **call.options)
    copies = "Copies of the key file, and backups that hold it, still have the keys."
    call.terminal.result(
        result, lambda: [copies, f"Erased {counted(len(result.keys), 'key')}. [txn {result.txn}]"]
    )


def _print_keys(call: Call, keys: "Keys") -> None:
    facts = [
        ("Current key:", keys.current),
        ("Older keys:", ", ".join(keys.older)),
        ("Erased keys:", ", ".join(keys.erased)),
        ("Key file:", keys.key_file and f"{keys.key_file} ({'wrapped' if keys.wrapped else 'not wrapped'})"),
        ("You sign as:", f"{keys.actor}, with {keys.signing_key}"),
    ]
    call.terminal.result(keys, lambda: table((label, text) for label, text in facts if text))
