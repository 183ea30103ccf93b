"""A command's flags, made from the fields of its model. `handlers/options.py` says how one is declared."""

import csv
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args, get_origin

import typer

from ..domain.address import address_steps
from ..domain.errors import DeedError, InvalidCommand
from ..handlers.estate import Estate

if TYPE_CHECKING:
    from pydantic.fields import FieldInfo

    from ..handlers.options import Flag


def complete_address(context: typer.Context, incomplete: str) -> list[str]:
    try:
        records = Estate(context.params.get("directory") or ".", env=context.params.get("env")).records()
    except DeedError:
        return []
    return [record.address for record in records if record.address.startswith(incomplete)]


AddressArgument = Annotated[
    str,
    typer.Argument(
        metavar="ADDR",
        help="A resource's address, as `deed state list` prints it.",
        autocompletion=complete_address,
    ),
]
AddressArguments = Annotated[
    list[str],
    typer.Argument(
        metavar="ADDR",
        help="A resource's address, as `deed state list` prints it.",
        autocompletion=complete_address,
    ),
]
AutoApprove = Annotated[bool, typer.Option("--auto-approve", help="Do not ask.")]
Summary = Annotated[
    bool, typer.Option("--summary", help="Show only counts, grouped updates, and what is destroyed.")
]

_REFRESH = inspect.Parameter(
    "refresh",
    inspect.Parameter.KEYWORD_ONLY,
    default=None,
    annotation=Annotated[
        str | None, typer.Option(metavar="false", help="--refresh=false is --against state.")
    ],
)


@dataclass(frozen=True)
class _FieldFlag:
    name: str
    field: "FieldInfo"
    flag: "Flag"
    is_ignored: bool

    @property
    def spellings(self) -> tuple[str, ...]:
        return self.flag.names or (f"--{self.name.replace('_', '-')}",)

    @property
    def parameter(self) -> inspect.Parameter:
        kind, default = self.field.annotation, self.field.default
        if get_origin(kind) in (tuple, dict):
            kind, default = list[Path] | None if Path in get_args(kind) else list[str] | None, None
        bounds = {
            name: getattr(each, name, None)
            for each in self.field.metadata
            for name in ("ge", "le")
            if hasattr(each, name)
        }
        option = typer.Option(
            *self.spellings,
            help=self.flag.help,
            metavar=self.flag.metavar,
            hidden=self.is_ignored,
            min=bounds.get("ge"),
            max=bounds.get("le"),
            autocompletion=complete_address if self.flag.completes_addresses else None,
        )
        return inspect.Parameter(
            self.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=False if kind is bool else default,
            annotation=Annotated[_plain(kind), option],
        )

    def value(self, typed: Any) -> Any:
        kind = self.field.annotation
        if get_origin(kind) is dict:
            return _pairs(
                typed, self.spellings[0], bare=self.name == "tags", last_counts=self.name == "variables"
            )
        if get_origin(kind) is tuple:
            return tuple(typed or ()) if Path in get_args(kind) else tuple(listed(typed))
        return typed != self.field.default if kind is bool else typed


class ModelFlags:
    def __init__(self, model: str) -> None:
        """`model` is a class under `handlers`, as `commands.apply:Apply`. It is imported only now."""
        from ..handlers.options import Flag, RunOptions

        module, _, name = model.partition(":")
        command = getattr(import_module(f"..handlers.{module}", __package__), name)
        self.fields: Mapping[str, FieldInfo] = command.model_fields
        ignored = {name: RunOptions.model_fields[name] for name in getattr(command, "IGNORED_FLAGS", ())}
        self._flags = [
            _FieldFlag(name, field, flag, name in ignored)
            for name, field in {**self.fields, **ignored}.items()
            for flag in field.metadata
            if isinstance(flag, Flag)
        ]

    @property
    def parameters(self) -> list[inspect.Parameter]:
        in_order = sorted(self._flags, key=lambda each: each.spellings[-1])
        return [*(each.parameter for each in in_order), *([_REFRESH] if "against" in self.fields else [])]

    def options(self, typed: Mapping[str, Any], order: Sequence[str]) -> dict[str, Any]:
        """The library's keywords, for the flags that are not at their defaults."""
        values = {each.name: each.value(typed[each.name]) for each in self._flags if not each.is_ignored}
        values |= {name: typed[name] for name in ("reason", "reveal_sensitive") if name in self.fields}
        if values.get("variables"):
            values["var_files_after"] = _var_files_after(order, typed["variables"])
        if "against" in values:
            values["against"] = _against(values["against"], typed["refresh"])
        return {name: each for name, each in values.items() if each != self.fields[name].default}


def _var_files_after(order: Sequence[str], variables: Sequence[str]) -> dict[str, int]:
    counts = [order[at:].count("var_files") for at, name in enumerate(order) if name == "variables"]
    following = {each.partition("=")[0]: count for each, count in zip(variables, counts, strict=True)}
    return {name: count for name, count in following.items() if count}


def _plain(kind: Any) -> Any:
    """Without the validator of an optional address, which typer would take for its own business."""
    return str | None if any(get_origin(each) is Annotated for each in get_args(kind)) else kind


def _against(against: str | None, refresh: str | None) -> str | None:
    """`--refresh=false` is how people who come from Terraform say it."""
    if refresh not in (None, "true", "false"):
        raise InvalidCommand(
            f"--refresh={refresh} does not exist", hint="A plan reads every record, unless --refresh=false."
        )
    if refresh == "false" and against not in (None, "refreshed", "state"):
        raise InvalidCommand(f"--refresh=false and --against {against} disagree", hint="Drop one.")
    return "state" if refresh == "false" else against or (refresh and "refreshed")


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


def _pairs(values: list[str] | None, flag: str, *, bare: bool, last_counts: bool) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for each in values or ():
        key, has_value, value = each.partition("=")
        if not key or not (has_value or bare):
            raise InvalidCommand(f"{flag} takes KEY=VALUE", hint=f"As in {flag} name=value.")
        if pairs.get(key, value) != value and not last_counts:
            raise InvalidCommand(f"{flag} {key} is given twice, with different values", hint="Give it once.")
        pairs[key] = value
    return pairs
