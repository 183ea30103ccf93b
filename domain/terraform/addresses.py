"""Terraform's addresses, and the deed addresses that stand for them."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from ..address import Address, address_steps, format_address, quote
from ..records.record import RecordMetadata

Key: TypeAlias = str | int | None  # of `for_each`, of `count`, or of neither
Modules: TypeAlias = tuple[tuple[str, Key], ...]
Steps: TypeAlias = tuple[str | int, ...]

_NAME = r"[^\W\d][\w-]*"
_KEY = r'\[(?:[0-9]{1,9}|"(?:[^"\\]|\\.)*")\]'
ADDRESS_PATTERN = rf"{_NAME}(?:{_KEY})?(?:\.{_NAME}(?:{_KEY})?)+"
_PART = re.compile(rf"({_NAME})({_KEY})?")


@dataclass(frozen=True, slots=True)
class TerraformAddress:
    """One instance of a managed resource."""

    modules: Modules
    type: str
    name: str
    key: Key = None

    @classmethod
    def parse(cls, text: str) -> "TerraformAddress":
        parts = parts_of(text)
        if len(parts) < 2 or parts[-2][1] is not None:
            raise ValueError(text)
        return cls(_modules(parts[:-2]), parts[-2][0], *parts[-1])

    @property
    def module(self) -> str:
        return ".".join(f"module.{name}{key_text(key)}" for name, key in self.modules)

    @property
    def declaration(self) -> str:
        """Without any key, which is how a state names a dependency."""
        return ".".join([*(f"module.{name}" for name, _ in self.modules), self.type, self.name])

    @property
    def steps(self) -> Steps:
        """Its place in a spec: `count` is a list, and `for_each` a struct."""
        modules = (step for name, key in self.modules for step in ("module", name, key))
        return tuple(step for step in (*modules, self.type, self.name, self.key) if step is not None)

    def __str__(self) -> str:
        return f"{self.module}.{self.type}.{self.name}{key_text(self.key)}".removeprefix(".")


def parts_of(text: str) -> list[tuple[str, Key]]:
    """Each name of an address or the start of one, with its key. Raises `ValueError` for other text."""
    if text and not re.fullmatch(ADDRESS_PATTERN, text):
        raise ValueError(text)
    return [(name, _key_of(key)) for name, key in _PART.findall(text)]


def modules_of(text: str) -> Modules:
    return _modules(parts_of(text))


def is_name(text: str) -> bool:
    return re.fullmatch(_NAME, text) is not None


def has_surrogate(text: str) -> bool:
    """JSON can spell half of a pair, which no encoding can."""
    return not text.isascii() and re.search("[\ud800-\udfff]", text) is not None


def as_name(text: str) -> str:
    name = re.sub(r"[^\w-]+", "_", text).strip("_")
    return name if is_name(name) else f"_{name}"


def exported_addresses(metadata: Mapping[Address, RecordMetadata]) -> dict[Address, TerraformAddress]:
    """A distinct place for each record. One that came from Terraform has the first claim on its old one."""
    placed: dict[Address, TerraformAddress] = {}
    taken: set[TerraformAddress] = set()
    key_kinds: dict[TerraformAddress, type] = {}
    for address in sorted(metadata, key=lambda address: (not metadata[address].terraform_address, address)):
        for choice in _choices(address, metadata[address].type, metadata[address].terraform_address):
            # One resource's instances are all counted, all keyed, or a single one.
            kind = key_kinds.setdefault(replace(choice, key=None), type(choice.key))
            if choice not in taken and kind is type(choice.key):
                placed[address] = choice
                taken.add(choice)
                break
    return placed


def terraform_address_of(address: Address, type_name: str) -> TerraformAddress | None:
    return _mirrored(address_steps(address), type_name)


def _choices(address: Address, type_name: str, original: str | None) -> Iterator[TerraformAddress]:
    if original:
        yield replace(TerraformAddress.parse(original), type=type_name)
    steps = address_steps(address)
    if mirrored := _mirrored(steps, type_name):
        yield mirrored
    key = steps[-1] if isinstance(steps[-1], int) else None
    name = as_name(format_address(steps if key is None else steps[:-1]))
    yield TerraformAddress((), type_name, name, key)
    number = 2
    while True:
        yield TerraformAddress((), type_name, f"{name}_{number}", key)
        number += 1


def _mirrored(steps: Steps, type_name: str) -> TerraformAddress | None:
    """The address whose `steps` these are, if there is one."""
    modules: list[tuple[str, Key]] = []
    while len(steps) > 3 and steps[0] == "module" and is_name(str(steps[1])):
        has_key = steps[2] not in ("module", type_name)
        modules.append((str(steps[1]), steps[2] if has_key else None))
        steps = steps[2 + has_key :]
    match steps:
        case [first, str(name), *key] if first == type_name and is_name(name) and len(key) < 2:
            return TerraformAddress(tuple(modules), type_name, name, *key)
        case _:
            return None


def _modules(parts: list[tuple[str, Key]]) -> Modules:
    if len(parts) % 2 or any(part != ("module", None) for part in parts[::2]):
        raise ValueError("not a module")
    return tuple(parts[1::2])


def key_text(key: Key) -> str:
    if isinstance(key, str):
        return '["' + re.sub(r"([$%])\{", r"\1\1{", "".join(map(_escaped, key))) + '"]'
    return "" if key is None else f"[{key}]"


def _escaped(char: str) -> str:
    """HCL lacks JSON's `\\b`, `\\f` and surrogate pairs."""
    if char.isprintable() or char in "\n\r\t":
        return quote(char)[1:-1]
    return f"\\u{ord(char):04x}" if char <= "\uffff" else f"\\U{ord(char):08x}"


def _key_of(text: str) -> Key:
    if not text:
        return None
    if text[1] != '"':
        return int(text[1:-1])
    key = json.loads(re.sub(r"\\(?:U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|.)", _as_json_escape, text[1:-1]))
    if has_surrogate(key):
        raise ValueError(text)
    # HCL doubles the mark of a template that is not one.
    return re.sub(r"([$%])\1\{", r"\1{", key)


def _as_json_escape(escape: re.Match[str]) -> str:
    return json.dumps(chr(int(escape[1], 16)))[1:-1] if escape[1] else escape[0]
