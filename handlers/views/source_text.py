"""Blocks of a spec's files, with the literals that may be secret masked."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ...domain.address import Address, address_steps
from ...domain.errors import SourcePosition
from ...domain.secrets.names import looks_secret
from ...domain.secrets.redaction import HIDDEN
from ...spec.cue.scanner import Quoted, Token, scan
from ...spec.cue.source import Source
from .redaction import MASK, Withholder

MOST_LINES = 200

_OPENER = re.compile(r"""#*(?:"{3}|'{3}|"|')""")
_FAMILIES = ("#Resource", "#Data", "#Ephemeral")
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


@dataclass(frozen=True, slots=True)
class Names:
    """The labels in a spec's addresses."""

    nodes: frozenset[str]
    modules: frozenset[str]

    @classmethod
    def of(cls, addresses: Iterable[Address]) -> "Names":
        paths = [[str(step) for step in address_steps(address)] for address in addresses]
        modules = frozenset(step for path in paths for step in path[:-1])
        return cls(frozenset(path[-1] for path in paths) - modules, modules)

    def __contains__(self, label: str) -> bool:
        return label in self.nodes or label in self.modules


@dataclass(slots=True)
class _Scope:
    """What the brackets around a token, and the labels before it, say of it."""

    guarded: bool = False  # by its name: it is secret for certain
    suspect: bool = False  # by its type's schema, or by some type's where its own cannot be told
    type: str | None = None
    names_a_node: bool = False  # `password: random_password & {…}` is a resource, not a secret
    in_module: bool = False  # in `secrets: {…}`, a node is no secret either, but its plain neighbours are


@dataclass(frozen=True, slots=True)
class _Literal:
    token: Token
    end: int
    guarded: bool
    suspect: bool


class SourceText:
    def __init__(self, name: str, text: str, sensitive: Mapping[str, Collection[str]], names: Names) -> None:
        self._source = Source(name, text)
        self._tokens = scan(self._source)
        self._sensitive, self._names = sensitive, names
        self._sensitive_anywhere = {name for names in sensitive.values() for name in names}
        self._literals = list(self._literals_in(self._tokens, _Scope()))

    def named_secrets(self) -> Iterator[str]:
        for literal in self._literals:
            parts = literal.token.value.parts
            if (
                literal.guarded
                and len(parts) == 1
                and isinstance(parts[0], str)
                and parts[0] not in self._names
            ):
                yield parts[0]

    def block(self, position: SourcePosition, withholder: Withholder) -> dict[str, Any]:
        """The declaration that starts at the position."""
        text, starts = self._source.text, self._source.line_starts
        end = self._end_of(starts[position.line - 1] + position.column - 1)
        end = text.find("\n", end) if "\n" in text[end:] else len(text)
        start = starts[position.line - 1]
        return shown_block(position, text[start:end], self._masked(start, end, withholder), withholder)

    def _end_of(self, offset: int) -> int:
        depth = 0
        for token in self._tokens[bisect_left(self._tokens, offset, key=lambda token: token.offset) :]:
            depth += (token.kind in _OPENING) - (token.kind in _CLOSING)
            if depth < 0 or (depth == 0 and token.kind == ","):
                return token.offset
        return len(self._source.text)

    def _masked(self, start: int, end: int, withholder: Withholder) -> str:
        text, pieces = self._source.text, []
        spans = sorted(
            span
            for literal in self._literals
            if literal.end > start and literal.token.offset < end
            if literal.guarded or literal.suspect or _holds_secret(literal.token.value, withholder)
            for span in self._text_spans(literal)
        )
        for first, last in spans:
            first, last = max(first, start), min(last, end)
            if first < last:
                pieces += [text[start:first], re.sub(r"\S[^\n]*", MASK, text[first:last])]
                start = last
        return "".join([*pieces, text[start:end]])

    def _text_spans(self, literal: _Literal) -> Iterator[tuple[int, int]]:
        """What stands between the quotes, apart from interpolations: a reference is not its value."""
        text = self._source.text
        opener = _OPENER.match(text, literal.token.offset)
        assert opener is not None
        start, hashes = opener.end(), opener[0].count("#")
        for part in literal.token.value.parts:
            if isinstance(part, list):
                yield start, text.rindex(f"\\{'#' * hashes}(", start, part[0].offset)
                start = part[-1].offset + 1
        yield start, text.rindex(opener[0][::-1], start, literal.end)

    def _literals_in(self, tokens: list[Token], outermost: _Scope) -> Iterator[_Literal]:
        around, scope = [outermost], _inherited(outermost)
        for index, token in enumerate(tokens[:-1]):
            following = tokens[index + 1]
            label = _label(tokens, index)
            if label is not None:
                scope.names_a_node = label in self._names.nodes and (scope.in_module or not scope.guarded)
                scope.in_module = label in self._names.modules
                scope.guarded = (
                    scope.guarded and not _follows_node(tokens, index, self._names.nodes)
                ) or looks_secret(label)
                scope.suspect |= label in self._sensitive.get(scope.type or "", self._sensitive_anywhere)
            elif token.kind == "string":
                yield _Literal(token, following.offset, scope.guarded, scope.suspect)
                for part in token.value.parts:
                    if isinstance(part, list):
                        yield from self._literals_in(part, _Scope(suspect=scope.guarded or scope.suspect))
            elif token.kind == "name" and index > 1 and tokens[index - 2].value in _FAMILIES:
                scope = _Scope(type=token.value)
            elif token.kind in _OPENING:
                around.append(scope)
                holds_nodes = scope.names_a_node and token.kind == "{"
                around.append(_Scope(type=scope.type) if holds_nodes else scope)
                scope = _inherited(around[-1])
            elif token.kind in _CLOSING and len(around) > 1:
                around.pop()
                scope = around.pop()
            elif token.kind == ",":
                scope = _inherited(around[-1])


def shown_block(position: SourcePosition, text: str, masked: str, withholder: Withholder) -> dict[str, Any]:
    written = text.split("\n")
    lines = [withholder.text(line).replace(HIDDEN, MASK) for line in masked.split("\n")[:MOST_LINES]]
    return {
        "file": position.file,
        "line": position.line,
        "text": "\n".join(lines),
        "masked": [
            number
            for number, (line, original) in enumerate(zip(lines, written, strict=False), position.line)
            if line != original and MASK in line
        ],
        "more": len(written) - len(lines),
    }


def _inherited(scope: _Scope) -> _Scope:
    return _Scope(scope.guarded, scope.suspect, scope.type, in_module=scope.in_module)


def _label(tokens: list[Token], index: int) -> str | None:
    token, after = tokens[index], [each.kind for each in tokens[index + 1 : index + 3]]
    if after[0] != ":" and after not in (["?", ":"], ["!", ":"]):
        return None
    if token.kind == "string":
        return "".join(part for part in token.value.parts if isinstance(part, str))
    return token.value if token.kind == "name" else None


def _follows_node(tokens: list[Token], index: int, node_names: Collection[str]) -> bool:
    """As `length` does in `password: length: 8`."""
    return index > 1 and tokens[index - 1].kind == ":" and _label(tokens, index - 2) in node_names


def _holds_secret(quoted: Quoted, withholder: Withholder) -> bool:
    texts = (each.decode(errors="replace") if isinstance(each, bytes) else each for each in quoted.parts)
    return any(
        isinstance(text, str) and (withholder.holds_secret(text) or withholder.is_part_of_secret(text))
        for text in texts
    )
