"""`--map FILE`: where in an existing spec each of a state's resources belongs."""

import json
import re
from collections.abc import Iterable, Iterator

from ..address import Address, address_steps, format_address, quote
from ..errors import DeedError, did_you_mean
from .addresses import ADDRESS_PATTERN, Steps, TerraformAddress, parts_of

_LINE = re.compile(rf"({ADDRESS_PATTERN})(?:\s*(?:->|=>|[=:,;])\s*|\s+)(\S.*)")
_QUOTED_LINE = re.compile(r'("(?:[^"\\]|\\.)*")\s*[:=,;]\s*("(?:[^"\\]|\\.)*")')
_FORM = "Write one pair on each line, as in `aws_instance.web -> servers`, or a JSON object of them."


def place(addresses: Iterable[TerraformAddress], text: str, name: str) -> dict[TerraformAddress, Address]:
    """The longest entry that starts an address moves it. An address that none starts keeps its own shape."""
    entries: dict[Steps, tuple[Steps, str, str]] = {}
    for where, old, new in _pairs(text, name):
        try:
            start = tuple(step for part in parts_of(old or ".") for step in part if step is not None)
            target = address_steps(new)
        except ValueError:
            raise DeedError(f"{where}: {quote(old)} is not a Terraform address", hint=_FORM) from None
        except DeedError as error:
            raise DeedError(
                f"{where}: {error.what}", hint='Quote a label that is no identifier: pets."eu-west".'
            ) from None
        if entries.setdefault(start, (target, where, old))[0] != target:
            raise DeedError(f"{where}: {old} is mapped twice", hint="Keep one of the two.")
    placed: dict[TerraformAddress, Address] = {}
    unused = dict(entries)
    for address in addresses:
        steps = address.steps
        starts = [steps[:length] for length in range(len(steps), 0, -1) if steps[:length] in entries]
        for start in starts:
            unused.pop(start, None)
        moved = (*entries[starts[0]][0], *steps[len(starts[0]) :]) if starts else steps
        placed[address] = format_address(moved)
    for _, where, old in unused.values():
        raise DeedError(
            f"{where}: the state has no managed resource at {old}",
            hint=did_you_mean(old, map(str, placed)) or "`tofu state list` prints its addresses.",
        )
    _refuse_overlaps(placed)
    return placed


def _pairs(text: str, name: str) -> Iterator[tuple[str, str, str]]:
    if text.lstrip().startswith("{"):
        try:
            pairs = json.loads(text, object_pairs_hook=list)
        except json.JSONDecodeError as error:
            raise DeedError(f"{name}, line {error.lineno}: {error.msg}", hint=_FORM) from None
        for old, new in pairs:
            if not isinstance(new, str):
                raise DeedError(f"{name}: {quote(old)} must map to an address in quotes", hint=_FORM)
            yield name, old.strip(), new.strip()
        return
    # A spreadsheet ends its lines with separators.
    for number, line in enumerate((line.strip(" \t\r,;") for line in text.split("\n")), 1):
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
    for new, old in first.items():
        steps = address_steps(new)
        for outer in filter(
            first.__contains__, (format_address(steps[:end]) for end in range(1, len(steps)))
        ):
            raise DeedError(
                f"{old} would be recorded at {new}, inside the resource {outer}",
                hint="Give each its own address with --map.",
            )
