"""Declarations as CUE text, laid out as a person would."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import Any

from ..address import Address, address_steps, format_address, format_label, quote
from ..records.references import Reference, Template
from ..values.value import Value, leaves

_WIDTH = 80
_RESERVED = re.compile(
    r"package|import|for|in|if|let|true|false|null|len|close|and|or|div|mod|quo|rem|error|self"
    r"|bool|string|bytes|number|float|int"
)


@dataclass(frozen=True, slots=True)
class Expression:
    """CUE that is written as it stands."""

    text: str


@dataclass(frozen=True, slots=True)
class Decoded:
    """A value that is no string, read as JSON from one."""

    text: Reference
    if_empty: Value = None  # None where it may not be empty


@dataclass(frozen=True, slots=True)
class OnlyIfSet:
    """A field that is there only while none of these strings is empty."""

    texts: tuple[Reference, ...]
    value: Any


@dataclass(frozen=True, slots=True)
class Declared:
    """`definition & {fields}`, with comments above it."""

    definition: str
    fields: dict[str, Any]
    comments: tuple[str, ...] = ()
    meta: dict[str, Any] = field(default_factory=dict)  # the `$` fields


class _Branch(dict[str | int, Any]):
    """The declarations below one place."""


def cue_file(
    package: str | None, imports: Mapping[str, str], declarations: Mapping[Address, Declared]
) -> str:
    """`imports` maps each name to its import line."""
    root = _Branch()
    for address, declared in declarations.items():
        *steps, last = address_steps(address)
        branch = root
        for step in steps:
            branch = branch.setdefault(step, _Branch())
        branch[last] = declared
    read = {name for declared in declarations.values() for name in _names_read(declared)}
    writer = _Writer(read | imports.keys())
    lines = sorted(imports.values(), key=lambda line: line.partition('"')[2])
    heading = [f"package {package}"] if package else []
    if lines:
        block = "\n".join(["import (", *(f"\t{line}" for line in lines), ")"])
        heading.append(block if lines[1:] else f"import {lines[0]}")
    body = (
        paragraph
        for label, below in root.items()
        for paragraph in writer.paragraphs(f"{_label(str(label), imports)}: ", below, "")
    )
    return "\n\n".join([*heading, *body]) + "\n"


def expression_for(address: Address) -> str:
    """cue takes the empty label as an index only."""
    first, *rest = address_steps(address)
    parts = ('[""]' if step == "" else format_address(["x", step]).removeprefix("x") for step in rest)
    return format_address([first]) + "".join(parts)


def is_nameable(address: Address) -> bool:
    """Whether an expression can refer to it. A label in quotes binds no name."""
    first = address_steps(address)[0]
    return isinstance(first, str) and _label(first, ()) == first


def uses_json(declared: Declared) -> bool:
    fields = [each.value if isinstance(each, OnlyIfSet) else each for each in declared.fields.values()]
    return any(isinstance(leaf, Decoded) for _, leaf in leaves(fields))


def _names_read(value: Any) -> Iterator[str]:
    if isinstance(value, Declared):
        yield from _names_read([Expression(value.definition), value.fields, value.meta])
    elif isinstance(value, Expression):
        yield re.split(r"[.\[]", value.text)[0]
    elif isinstance(value, Template):
        yield from (str(address_steps(each.address)[0]) for each in value.references)
    elif isinstance(value, OnlyIfSet):
        yield from _names_read(value.value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _names_read(item)


def _label(name: str, taken: Collection[str]) -> str:
    return quote(name) if name in taken or _RESERVED.fullmatch(name) else format_label(name)


class _Writer:
    def __init__(self, read: Collection[str]) -> None:
        self._read = read  # an inner label of the same name is quoted, so that it hides nothing

    def paragraphs(self, prefix: str, node: Any, margin: str) -> Iterator[str]:
        inner = margin + "\t"
        if isinstance(node, Declared):
            comments = "".join(f"{margin}// {_one_line(comment)}\n" for comment in node.comments)
            body = self._struct(node.fields, margin, node.meta)
            yield f"{comments}{margin}{prefix}{node.definition} & {body}"
        elif node is None:
            yield f"{margin}{prefix}null"
        elif all(isinstance(step, int) for step in node):
            elements = (self._element(node.get(index), inner) + ",\n" for index in range(max(node) + 1))
            yield f"{margin}{prefix}[\n{''.join(elements)}{margin}]"
        else:
            for label, below in node.items():
                yield from self.paragraphs(f"{prefix}{_label(str(label), self._read)}: ", below, margin)

    def _element(self, node: Any, margin: str) -> str:
        if not isinstance(node, _Branch) or all(isinstance(step, int) for step in node):
            return next(self.paragraphs("", node, margin))
        return f"{margin}{{\n" + "\n\n".join(self.paragraphs("", node, margin + "\t")) + f"\n{margin}}}"

    def _struct(self, fields: Mapping[str, Any], margin: str, meta: Mapping[str, Any] | None = None) -> str:
        inner = margin + "\t"
        labelled = [
            *(
                (quote(key) if key[:1] == "$" else _label(key, self._read), item)
                for key, item in fields.items()
                if not isinstance(item, OnlyIfSet)
            ),
            *(meta or {}).items(),
        ]
        rows = [(label, self._field(item, inner), isinstance(item, dict | list)) for label, item in labelled]
        lines: list[str] = []
        # As `cue fmt` does it: values line up, until a list or a struct breaks the run.
        for is_composite, run in groupby(rows, key=lambda row: row[2]):
            run = list(run)
            width = 0 if is_composite else max(len(label) for label, _, _ in run) + 1
            lines += [f"{inner}{(label + ':').ljust(width)} {text}\n" for label, text, _ in run]
        for key, item in fields.items():
            if isinstance(item, OnlyIfSet):
                condition = " && ".join(map(_is_set, item.texts))
                lines.append(f"{inner}if {condition} {self._struct({key: item.value}, inner)}\n")
        return f"{{\n{''.join(lines)}{margin}}}" if lines else "{}"

    def _field(self, value: Any, margin: str) -> str:
        """A struct with one short field needs no braces."""
        text = self._value(value, margin)
        return text.split("\n")[1].strip() if isinstance(value, dict) and text.count("\n") == 2 else text

    def _value(self, value: Any, margin: str) -> str:
        if isinstance(value, dict):
            return self._struct(value, margin)
        if isinstance(value, list):
            return self._list(value, margin)
        if isinstance(value, Expression):
            return value.text
        if isinstance(value, Decoded):
            decoded = f"json.Unmarshal({_selector(value.text)})"
            if value.if_empty is None:
                return decoded
            return f"[if {_is_set(value.text)} {{{decoded}}}, {self._value(value.if_empty, margin)}][0]"
        if isinstance(value, Template | str):
            return _string(value.parts if isinstance(value, Template) else (value,), margin)
        if isinstance(value, Decimal):
            return format(value, "f")
        return "null" if value is None else str(value).lower()

    def _list(self, items: list[Any], margin: str) -> str:
        is_flat = not any(isinstance(item, list) for item in items)
        joined = ", ".join(self._value(item, margin) for item in items) if is_flat else "\n"
        if all(isinstance(item, dict) for item in items) or ("\n" not in joined and len(joined) <= _WIDTH):
            return f"[{joined}]"
        inner = margin + "\t"
        return "[\n" + "".join(f"{inner}{self._value(item, inner)},\n" for item in items) + f"{margin}]"


def _string(parts: tuple[str | Reference, ...], margin: str) -> str:
    if len(parts) == 1 and isinstance(parts[0], Reference):
        return _selector(parts[0])
    literal = "\0".join(part for part in parts if isinstance(part, str))
    is_plain = all(part.replace("\n", "").isprintable() for part in parts if isinstance(part, str))
    if is_plain and literal.count("\n") > 1 and '"""' not in literal and not re.search(r" (\n|$)", literal):
        text = _joined(parts, "", lambda part: part.replace("\\", "\\\\"))
        lines = (f"{margin}\t{line}" if line else "" for line in text.split("\n"))
        return "\n".join(['"""', *lines, f'{margin}\t"""'])
    if is_plain and '"' in literal and not re.search(r'^"|"#|\\#|\\$|\\\0|\n', literal):
        return '#"' + _joined(parts, "#", str) + '"#'
    return '"' + _joined(parts, "", _escaped) + '"'


def _joined(parts: Iterable[str | Reference], hashes: str, escape: Callable[[str], str]) -> str:
    return "".join(
        escape(part) if isinstance(part, str) else f"\\{hashes}({_selector(part)})" for part in parts
    )


def _escaped(text: str) -> str:
    return "".join(
        f"\\U{ord(char):08x}" if char > "\uffff" and not char.isprintable() else quote(char)[1:-1]
        for char in text
    )


def _is_set(text: Reference) -> str:
    return f'{_selector(text)} != ""'


def _selector(reference: Reference) -> str:
    return expression_for(format_address((*address_steps(reference.address), reference.attribute)))


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
