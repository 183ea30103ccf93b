"""Source files, and places in them."""

from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from ...domain.errors import SourcePosition


class Source:
    def __init__(self, name: str, text: str, *, generated: bool = False) -> None:
        self.name = name
        self.text = text.removeprefix("\ufeff")
        self.generated = generated  # not the user's, so never the place of an error

    @cached_property
    def line_starts(self) -> list[int]:
        starts = [0]
        for line in self.text.split("\n")[:-1]:
            starts.append(starts[-1] + len(line) + 1)
        return starts


class Pos(NamedTuple):
    source: Source
    offset: int

    def resolved(self) -> SourcePosition:
        starts = self.source.line_starts
        line = bisect_right(starts, self.offset)
        return SourcePosition(self.source.name, line, self.offset - starts[line - 1] + 1)

    def line_text(self) -> str:
        text = self.source.text
        end = text.find("\n", self.offset)
        return text[text.rfind("\n", 0, self.offset) + 1 : len(text) if end < 0 else end].rstrip("\r")


NOWHERE = Pos(Source("", "", generated=True), 0)


def user_positions(positions: "list[Pos] | tuple[Pos, ...]") -> list[Pos]:
    return [pos for pos in dict.fromkeys(positions) if not pos.source.generated]
