"""`--map FILE`: where in an existing spec each of a state's resources and providers belongs."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from unicodedata import normalize

from ..address import Address, address_steps, format_address, quote
from ..errors import DeedError, did_you_mean
from .addresses import ADDRESS_PATTERN, Steps, TerraformAddress, has_surrogate, parts_of
from .providers import TerraformProvider

_LINE = re.compile(rf"({ADDRESS_PATTERN})(?:\s*(?:->|=>|[=:,;])\s*|\s+)(\S.*)")
_QUOTED_LINE = re.compile(r'("(?:[^"\\]|\\.)*")\s*[:=,;]\s*("(?:[^"\\]|\\.)*")')
_FORM = "Write one pair on each line, as in `aws_instance.web -> servers`, or a JSON object of them."


@dataclass(frozen=True, slots=True)
class _Entry:
    target: Steps
    where: str
    old: str


class AddressMap:
    def __init__(self, text: str, name: str) -> None:
        self._resources: dict[Steps, _Entry] = {}
        self._providers: dict[Steps, _Entry] = {}
        for where, old, new in _pairs(normalize("NFC", text), name):  # as Terraform has its keys
            try:
                start, target = _steps(old), address_steps(new)
            except ValueError:
                raise DeedError(f"{where}: {quote(old)} is not a Terraform address", hint=_FORM) from None
            except DeedError as error:
                raise DeedError(
                    f"{where}: {error.what}", hint='Quote a label that is no identifier: pets."eu-west".'
                ) from None
            if has_surrogate("".join(map(str, target))):
                raise DeedError(f"{where}: {quote(new)} holds a lone surrogate", hint="Remove that escape.")
            entries = self._providers if _is_provider(old) else self._resources
            if entries.setdefault(start, _Entry(target, where, old)).target != target:
                raise DeedError(f"{where}: {old} is mapped twice", hint="Keep one of the two.")

    def place(
        self, addresses: Iterable[TerraformAddress], homes: Mapping[TerraformAddress, Address]
    ) -> dict[TerraformAddress, Address]:
        """The longest entry that starts an address moves it. Any other goes home, or keeps its own shape."""
        placed: dict[TerraformAddress, Address] = {}
        unused = dict(self._resources)
        for address in addresses:
            steps = address.steps
            starts = [steps[:end] for end in range(len(steps), 0, -1) if steps[:end] in self._resources]
            for start in starts:
                unused.pop(start, None)
            if starts:
                placed[address] = format_address(
                    (*self._resources[starts[0]].target, *steps[len(starts[0]) :])
                )
            else:
                placed[address] = homes.get(address) or format_address(steps)
        for entry in unused.values():
            raise DeedError(
                f"{entry.where}: the state has no managed resource at {entry.old}",
                hint=did_you_mean(entry.old, map(str, placed)) or "`tofu state list` prints its addresses.",
            )
        _refuse_overlaps(placed)
        return placed

    def providers(self, used: Collection[TerraformProvider]) -> dict[TerraformProvider, Address]:
        starts = {each: _steps(each.short) for each in used}
        for start, entry in self._providers.items():
            if start not in starts.values():
                raise DeedError(
                    f"{entry.where}: no resource in the state uses {entry.old}",
                    hint=f"They use {', '.join(sorted({each.short for each in used})) or 'none'}.",
                )
        return {
            each: format_address(self._providers[start].target)
            for each, start in starts.items()
            if start in self._providers
        }


def _steps(text: str) -> Steps:
    return tuple(step for part in parts_of(text or ".") for step in part if step is not None)


def _is_provider(text: str) -> bool:
    return next((name for name, _ in parts_of(text)[::2] if name != "module"), None) == "provider"


def _pairs(text: str, name: str) -> Iterator[tuple[str, str, str]]:
    if text.lstrip().startswith("{"):
        try:
            pairs = json.loads(text, object_pairs_hook=list)
        except json.JSONDecodeError as error:
            raise DeedError(f"{name}, line {error.lineno}: {error.msg}", hint=_FORM) from None
        except (ValueError, RecursionError):
            raise DeedError(f"{name} is not JSON that a map could hold", hint=_FORM) from None
        for old, new in pairs:
            if not isinstance(new, str):
                raise DeedError(f"{name}: {quote(old)} must map to an address in quotes", hint=_FORM)
            yield name, old.strip(), new.strip()
        return
    # A spreadsheet ends its lines with separators.
    for number, line in enumerate((line.strip(" \t,;") for line in re.split(r"\r\n?|\n", text)), 1):
        where = f"{name}, line {number}"
        if not line or line.startswith(("#", "//")):
            continue
        if plain := _LINE.fullmatch(line):
            yield where, plain[1], plain[2]
            continue
        try:
            old, new = map(json.loads, quoted.groups() if (quoted := _QUOTED_LINE.fullmatch(line)) else ())
        except ValueError:
            raise DeedError(f"{where}: {quote(line)} is not a pair of addresses", hint=_FORM) from None
        yield where, old, new


def _refuse_overlaps(placed: dict[TerraformAddress, Address]) -> None:
    first: dict[Address, TerraformAddress] = {}
    for old, new in placed.items():
        if first.setdefault(new, old) != old:
            raise DeedError(
                f"{first[new]} and {old} would both be recorded at {new}",
                hint="Give each its own address with --map.",
            )
    kinds: dict[Steps, tuple[type, Address]] = {}
    for new, old in first.items():
        steps = address_steps(new)
        for end, step in enumerate(steps):
            kind, other = kinds.setdefault(steps[:end], (type(step), new))
            if kind is not type(step):
                raise DeedError(
                    f"{first[other]} and {old} would be recorded at {other} and {new},"
                    " in what is both a list and a struct",
                    hint="Give each its own address with --map.",
                )
        for outer in filter(
            first.__contains__, (format_address(steps[:end]) for end in range(1, len(steps)))
        ):
            raise DeedError(
                f"{old} would be recorded at {new}, inside the resource {outer}",
                hint="Give each its own address with --map.",
            )
