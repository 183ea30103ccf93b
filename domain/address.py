"""Addresses: the CUE path at which a node's struct sits, kept as the text that CUE would print."""

import json
import re
from collections.abc import Iterable
from typing import TypeAlias

from .errors import DeedError
from .limits import ADDRESS_LENGTH

Address: TypeAlias = str  # always in the form that `format_address` gives, so equal places are equal texts

# A label that starts with `_` or `#` would name a hidden field or a definition, so it needs quotes.
_BARE_LABEL = re.compile(r"(?:[^\W\d_]|\$)[\w$]*")
_TYPED_LABEL = r"(?:[^\W\d]|\$)[\w$-]*"  # Terraform writes `_a` and `a-b` bare
_STEP = re.compile(
    rf"""(?P<dot>\.?)(?:(?P<bare>{_TYPED_LABEL})|(?P<quoted>"(?:[^"\\]|\\.)*"))"""
    r"""|\[(?:(?P<index>[0-9]{1,9})|(?P<key>"(?:[^"\\]|\\.)*"))\]"""
)
HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can spell one, and so can a byte that is not UTF-8
_HINT = """Write it as `deed state list` does, quoted for the shell: 'pets."eu-west"', 'servers[0]'."""


def quote(text: str) -> str:
    """The text as a CUE and JSON string, with nothing in it that a terminal would act on."""
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)


def format_label(label: str) -> str:
    return label if _BARE_LABEL.fullmatch(label) else quote(label)


def format_address(steps: Iterable[str | int]) -> Address:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{format_label(step)}" for step in steps)
    return text.removeprefix(".")


def address_steps(text: str) -> tuple[str | int, ...]:
    """The labels and indexes of an address as a person typed it."""
    steps: list[str | int] = []
    offset = 0
    while offset < len(text) or not steps:
        step = _STEP.match(text, offset)
        if step is None or (step["dot"] is not None and bool(step["dot"]) != bool(steps)):
            raise _not_an_address(text, offset)
        try:
            steps.append(int(step["index"]) if step["index"] else step["bare"] or _unquote(step))
        except ValueError:
            raise _not_an_address(text, offset) from None
        offset = step.end()
    return tuple(steps)


def refuse_long_address(text: str, hint: str = "Shorten its keys: no command could name it.") -> None:
    if len(text) > ADDRESS_LENGTH:
        what = f"the address {quote(text[:40])}… is longer than the limit of {ADDRESS_LENGTH:,} characters"
        raise DeedError(what, hint=hint)


def parse_address(text: str) -> Address:
    refuse_long_address(text, _HINT)
    steps = address_steps(text.strip())
    if any(HALF_CHARACTER.search(step) for step in steps if isinstance(step, str)):
        raise DeedError(f"{quote(text)} is not an address: it is not UTF-8 text", hint=_HINT)
    return format_address(steps)


def is_within(address: Address, container: Address) -> bool:
    """Whether the address is the container's own, or lies below it."""
    return address.startswith(container) and address[len(container) : len(container) + 1] in ("", ".", "[")


def _unquote(step: re.Match[str]) -> str:
    return json.loads(step["quoted"] or step["key"])


def _not_an_address(text: str, offset: int) -> DeedError:
    return DeedError(f"{quote(text)} is not an address (see character {offset + 1})", hint=_HINT)
