"""Blocks of a .tf file, with the literals that may be secret masked."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any

from ...domain.errors import SourcePosition
from ...domain.secrets.names import looks_secret
from ...spec.cue.source import Source
from ...spec.hcl.syntax.scanner import Token, scan
from .redaction import Withholder
from .source_text import MASK, shown_block

_OPENING = ("(", "[", "{", "${", "%{", "template", "heredoc")
_CLOSING = (")", "]", "}", "~}", "end template")
_SECRET_VARIABLE = re.compile(
    r'^\s*variable\s+"?([\w-]+)"?\s*\{(?:(?!^\s*variable\s).)*?\b(?:sensitive|ephemeral)\s*=\s*"?true',
    re.M | re.S,
)


def secret_variables(texts: Iterable[str]) -> set[str]:
    """An argument of such a name may be a secret, whichever module it is given to."""
    return {name for text in texts for name in _SECRET_VARIABLE.findall(text)}


class HclSourceText:
    def __init__(self, name: str, text: str, suspect_names: Collection[str]) -> None:
        self._source, self._suspect_names = Source(name, text), suspect_names

    def block(self, position: SourcePosition, withholder: Withholder) -> dict[str, Any]:
        """The block that starts at the position."""
        text, start = self._source.text, self._source.line_starts[position.line - 1]
        tokens = scan(self._source)
        tokens = _first_block(tokens[bisect_left(tokens, start, key=lambda token: token[2]) :])
        end, at, pieces = tokens[-1][2] + 1, start, list[str]()
        for first, last in self._secret_spans(tokens, withholder):
            pieces += [text[at:first], re.sub(r"\S[^\n]*", MASK, text[first:last])]
            at = last
        return shown_block(position, text[start:end], "".join([*pieces, text[at:end]]), withholder)

    def _secret_spans(self, tokens: list[Token], withholder: Withholder) -> Iterator[tuple[int, int]]:
        """A literal is masked by the names that lead to it, or by what it holds."""
        around, is_guarded = [False], False
        for (kind, word, offset), (following, _, next_offset) in pairwise(tokens):
            is_label = kind in ("name", "string") and following in ("=", ":", "{", "(") and len(around) > 1
            is_value = kind in ("string", "text") and following != "=" and len(around) > 1
            if is_value and (
                is_guarded or withholder.holds_secret(word) or withholder.is_part_of_secret(word)
            ):
                yield (offset + 1, offset + 1 + len(word)) if kind == "string" else (offset, next_offset)
            if is_label:
                is_guarded |= word in self._suspect_names or word == "sensitive" or looks_secret(word)
            elif kind in _OPENING:
                around.append(is_guarded)
            elif kind in _CLOSING and len(around) > 1:
                is_guarded = around.pop()
            elif kind in ("newline", ","):
                is_guarded = around[-1]


def _first_block(tokens: list[Token]) -> list[Token]:
    depth = 0
    for count, (kind, _, _) in enumerate(tokens, 1):
        depth += (kind in _OPENING) - (kind in _CLOSING)
        if depth <= 0 and kind == "}":
            return tokens[:count]
    return tokens
