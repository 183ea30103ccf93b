"""Flags that several commands share, and how each becomes the library's arguments."""

import csv
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..domain.address import address_steps
from ..domain.errors import DeedError, InvalidCommand
from ..handlers.estate import Estate
from .registry import Call


def complete_address(context: typer.Context, incomplete: str) -> list[str]:
    try:
        records = Estate(context.params.get("directory") or ".", env=context.params.get("env")).records()
    except DeedError:
        return []
    return [record.address for record in records if record.address.startswith(incomplete)]


AddressArgument = Annotated[str, typer.Argument(metavar="ADDR", autocompletion=complete_address)]
AddressArguments = Annotated[list[str], typer.Argument(metavar="ADDR", autocompletion=complete_address)]
At = Annotated[str | None, typer.Option(metavar="REV|TXN|TIME", help="As it was then.")]
AutoApprove = Annotated[bool, typer.Option("--auto-approve", help="Do not ask.")]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHAT", help="Only these addresses, modules, types or globs.", autocompletion=complete_address
    ),
]


class Against(StrEnum):
    refreshed = "refreshed"
    state = "state"
    live = "live"
    recorded = "recorded"


@dataclass(frozen=True)
class TagFlags:
    tag: Annotated[list[str] | None, typer.Option("-t", "--tag", metavar="KEY=VALUE", help="Set a @tag.")] = (
        None
    )
    system_tags: Annotated[
        bool, typer.Option("-T", "--system-tags", help="Fill @tag(…,var=now) and its like.")
    ] = False

    def inputs(self, call: Call) -> dict[str, Any]:
        return {
            "tags": _pairs(self.tag, "-t", bare=True),
            "system_tags": self.system_tags,
            "reveal_sensitive": call.reveal,
        }


@dataclass(frozen=True)
class NoteFlags:
    meta: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Note a pull request, an approver or a run. Not sealed."),
    ] = None

    def noted(self, call: Call) -> dict[str, Any]:
        return {"reason": call.reason, "meta": _pairs(self.meta, "--meta"), "reveal_sensitive": call.reveal}


@dataclass(frozen=True)
class RunFlags(NoteFlags):
    parallelism: Annotated[int, typer.Option(min=1, max=1000, help="Provider operations at once.")] = 10

    def running(self, call: Call) -> dict[str, Any]:
        return self.noted(call) | {"parallelism": self.parallelism}


@dataclass(frozen=True)
class SelectFlags(RunFlags):
    only: Only = None
    allow_destroy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ADDR", help="Destroy it despite prevent_destroy.", autocompletion=complete_address
        ),
    ] = None

    policy: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A rule that the plan must satisfy.")
    ] = None
    lock_timeout: Annotated[
        str | None, typer.Option(metavar="DURATION", help="Wait so long for a lock, then plan again.")
    ] = None

    accept_vanished: Annotated[
        bool, typer.Option("--accept-vanished", help="Go on though most of a provider's objects are gone.")
    ] = False

    def guarded(self, call: Call) -> dict[str, Any]:
        return self.running(call) | {
            "policies": self.policy or (),
            "lock_timeout": self.lock_timeout,
            "only": listed(self.only),
            "accept_vanished": self.accept_vanished,
        }

    def selecting(self, call: Call) -> dict[str, Any]:
        return self.guarded(call) | {"allow_destroy": listed(self.allow_destroy)}


@dataclass(frozen=True)
class PlanFlags(SelectFlags, TagFlags):
    replace: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDR", help="Replace it, whatever differs.", autocompletion=complete_address),
    ] = None
    against: Annotated[
        Against, typer.Option(help="The records read again, or alone; listings too; a capture.")
    ] = Against.refreshed
    recorded: Annotated[Path | None, typer.Option(metavar="FILE", help="The capture to plan against.")] = None
    refresh: Annotated[
        str | None, typer.Option(metavar="false", help="--refresh=false is --against state.")
    ] = None

    accept_state_path: Annotated[
        bool, typer.Option("--accept-state-path", help="Go on though $settings.state.path has changed.")
    ] = False

    def planning(self, call: Call) -> dict[str, Any]:
        if self.refresh not in (None, "true", "false"):
            raise InvalidCommand(
                f"--refresh={self.refresh} does not exist",
                hint="A plan reads every record, unless --refresh=false.",
            )
        if self.refresh == "false" and self.against in (Against.live, Against.recorded):
            raise InvalidCommand(f"--refresh=false and --against {self.against} disagree", hint="Drop one.")
        against = "state" if self.refresh == "false" else self.against.value
        return (
            self.selecting(call)
            | self.inputs(call)
            | {"replace": listed(self.replace), "against": against, "recorded": self.recorded}
            | {"accept_state_path": self.accept_state_path}
        )


def listed(values: list[str] | None) -> list[str]:
    """Each value is one address as it is printed, or else a list read as CSV."""
    found: list[str] = []
    for value in values or ():
        try:
            is_one = bool(address_steps(value)) and value != '""'
        except DeedError:
            is_one = False
        try:
            found += (
                [value]
                if is_one
                else [field.strip() for field in next(csv.reader([value], strict=True)) or [""]]
            )
        except csv.Error:
            raise InvalidCommand(
                f"{value} is neither an address nor a CSV list of them", hint="Repeat the flag for each."
            ) from None
    return found


def _pairs(values: list[str] | None, flag: str, *, bare: bool = False) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in values or ():
        key, has_value, value = each.partition("=")
        if not key or not (has_value or bare):
            raise InvalidCommand(f"{flag} takes KEY=VALUE", hint=f"As in {flag} name=value.")
        if pairs.setdefault(key, value) != value:
            raise InvalidCommand(f"{flag} {key} is given twice, with different values", hint="Give it once.")
    return pairs
