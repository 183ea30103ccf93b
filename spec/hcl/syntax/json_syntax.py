"""HCL's JSON syntax. Python's `json` gives no positions, so it reads only the strings."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from ....domain.address import HALF_CHARACTER
from ....domain.errors import InvalidSpec
from .. import limits
from ..errors import Pos, Source, StringSource, error_at
from ..values.numbers import parse_number
from ..values.value import FALSE, NULL, TRUE, number, string
from .parser import parse_expression, parse_template
from .scanner import too_deep
from .tree import Attribute, Block, Body, Expression, Literal, ObjectConstructor, TupleConstructor

_TOKEN = re.compile(
    r'[ \t\r\n]*+("(?:[^"\\\n]++|\\.)*+"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?|[a-z]+|(?s:.)|)'
)
_KEYWORDS = {"true": TRUE, "false": FALSE, "null": NULL}
_Member = TypeVar("_Member")


def parse_json_file(source: Source) -> Body:
    reader = _Reader(source)
    with limits.deep_calls():
        root = reader.value(*reader.next(), 0)
    text, pos = reader.next()
    if text:
        raise _unexpected(pos, "nothing more")
    return _body(root)


def _unexpected(pos: Pos, wanted: str) -> InvalidSpec:
    hint = "JSON has no comments and no comma before a closing bracket, and its strings are in double quotes."
    return error_at(pos, f"this is not JSON: expected {wanted}", hint)


class _Reader:
    """Gives constants: what a string means is decided later."""

    def __init__(self, source: Source) -> None:
        self._source, self._tokens = source, _TOKEN.finditer(source.text)

    def next(self) -> tuple[str, Pos]:
        found = next(self._tokens)
        return found[1], Pos(self._source, found.start(1))

    def value(self, text: str, pos: Pos, depth: int) -> Expression:
        if depth > limits.SYNTAX_DEPTH:
            raise too_deep(pos)
        if text == "[":
            return TupleConstructor(pos, self._members("]", partial(self.value, depth=depth + 1)))
        if text == "{":
            return ObjectConstructor(pos, self._members("}", partial(self._property, depth=depth + 1)), True)
        if text in _KEYWORDS:
            return Literal(pos, _KEYWORDS[text])
        try:
            if text.startswith('"'):
                return Literal(pos, string(HALF_CHARACTER.sub("\ufffd", json.loads(text))))
            if text[-1:].isdigit() and (amount := parse_number(text)) is not None:
                return Literal(pos, number(amount))
        except ValueError:
            raise _unexpected(
                pos, "a string that is closed, with no control character or bad escape"
            ) from None
        except limits.LimitExceeded as error:
            raise error_at(pos, str(error), "Write a smaller value.") from None
        raise _unexpected(pos, "a value")

    def _property(self, text: str, pos: Pos, depth: int) -> tuple[Expression, Expression]:
        if not text.startswith('"'):
            raise _unexpected(pos, "a property's name")
        name, (colon, at) = self.value(text, pos, depth), self.next()
        if colon != ":":
            raise _unexpected(at, ":")
        return name, self.value(*self.next(), depth)

    def _members(self, bracket: str, member: Callable[[str, Pos], _Member]) -> list[_Member]:
        members = []
        text, pos = self.next()
        while text != bracket or members:
            members.append(member(text, pos))
            text, pos = self.next()
            if text == bracket:
                break
            if text != ",":
                raise _unexpected(pos, f"a comma or {bracket}")
            text, pos = self.next()
        return members


def _properties(node: Expression) -> list[tuple[str, Pos, Expression]]:
    """Of an object, or of a list of them."""
    if isinstance(node, Literal) and node.value.is_null:
        return []
    objects = node.elements if isinstance(node, TupleConstructor) else [node]
    found = []
    for each in objects:
        if not isinstance(each, ObjectConstructor):
            raise error_at(
                each.pos, "a JSON object is required here", "A block and each of its labels is one."
            )
        found += [(key.value.data, key.pos, value) for key, value in each.items if isinstance(key, Literal)]
    return found


def _body(node: Expression) -> Body:
    attributes: dict[str, _Property] = {}
    for name, pos, value in _properties(node):
        if name in attributes:
            attributes[name].repeats.append((pos, value))
        elif name != "//":
            attributes[name] = _Property(name, pos, value)
    return Body(dict(attributes), has_json=True)


def _blocks(type: str, labels: list[str], left: int, pos: Pos, node: Expression) -> list[Block]:
    if left:
        if not (labelled := _properties(node)):
            raise error_at(pos, f"this {type} block has a label missing", "Each label is a property's name.")
        return [
            block
            for label, at, inner in labelled
            for block in _blocks(type, [*labels, label], left - 1, at, inner)
        ]
    if isinstance(node, Literal) and node.value.is_null:
        return []
    bodies = node.elements if isinstance(node, TupleConstructor) else [node]
    return [Block(type, labels, _body(each), pos) for each in bodies]


class _Property(Attribute):
    __slots__ = ("_templated", "repeats")

    def __init__(self, name: str, pos: Pos, value: Expression) -> None:
        super().__init__(name, pos, value)
        self.repeats: list[tuple[Pos, Expression]] = []
        self._templated: Expression | None = None

    def constant(self) -> Expression:
        for pos, _ in self.repeats:
            raise error_at(pos, f"{self.name} is set twice", "Keep one of the two.", also=[self.pos])
        return self._expression

    def expression(self) -> Expression:
        if self._templated is None:
            self._templated = _with_strings(self.constant(), _as_template)
        return self._templated

    def syntax(self) -> Expression:
        return _with_strings(self.constant(), _as_native)

    def as_blocks(self, labels: int) -> list[Block]:
        written = [(self.pos, self._expression), *self.repeats]
        return [block for pos, node in written for block in _blocks(self.name, [], labels, pos, node)]


def _with_strings(node: Expression, meaning: Callable[[Literal], Expression]) -> Expression:
    if isinstance(node, TupleConstructor):
        return TupleConstructor(node.pos, [_with_strings(each, meaning) for each in node.elements])
    if isinstance(node, ObjectConstructor):
        items = [(_with_strings(key, meaning), _with_strings(value, meaning)) for key, value in node.items]
        return ObjectConstructor(node.pos, items, has_unique_keys=True)
    return meaning(node) if isinstance(node, Literal) and node.value.kind == "string" else node


def _as_template(node: Literal) -> Expression:
    text = node.value.data
    return parse_template(StringSource(node.value.data, node.pos)) if "${" in text or "%{" in text else node


def _as_native(node: Literal) -> Expression:
    return parse_expression(StringSource(node.value.data, node.pos))
