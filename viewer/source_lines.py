"""Blocks of source as lines of labelled text."""

from textwrap import dedent
from typing import Any

from ..highlight import cue_pieces


def with_coloured_source(node: dict[str, Any]) -> dict[str, Any]:
    return node | {"source": [_coloured(block) for block in node["source"]]}


def _coloured(block: dict[str, Any]) -> dict[str, Any]:
    lines: list[list[tuple[str, str]]] = [[]]
    for piece in cue_pieces(dedent(block["text"]).expandtabs(2)):
        first, *others = piece.text.split("\n")
        label = piece.scope.partition(".")[0]
        lines[-1].append((first, label))
        lines += [[(text, label)] for text in others]
    return {name: part for name, part in block.items() if name != "text"} | {"lines": lines}
