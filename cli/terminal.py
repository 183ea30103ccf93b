"""Standard output and standard error. Whatever users and providers wrote stays text here."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TextIO

from ..domain.errors import NOTHING_CHANGED, DeedError, InvalidCommand, Refused
from .progress import ProgressDisplay

if TYPE_CHECKING:
    from ..domain.diff import Piece
    from ..highlight import Renderer

Lines = Iterable["str | list[Piece]"]  # a list of pieces brings its own line ends


class OutputLost(DeedError):
    def __init__(self, cause: OSError) -> None:
        super().__init__(
            f"the output cannot be written: {cause.strerror}",
            hint="Send it somewhere else. If the command changed anything, `deed log` has it.",
        )


class Terminal:
    def __init__(self, *, json: bool, colour: bool) -> None:
        self.json = json
        self.has_lost_its_reader = False
        self.colour = colour and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.progress = ProgressDisplay(lambda text: self.note(text), live=sys.stderr.isatty())

    def refuse_beside_json(self, flag: str, is_given: bool) -> None:
        if is_given and self.json:
            raise InvalidCommand(f"{flag} and --json cannot be used together", hint="Drop one of them.")

    def result(self, result: Any, lines: Callable[[], Lines]) -> None:
        """As one JSON document, or else as the lines."""
        if self.json:
            self.document(result)
        else:
            self.print(lines())

    def document(self, result: Any) -> None:
        from ..handlers.documents import to_json

        self.write(to_json(result) + "\n")

    def print(self, lines: Lines, renderer: "Renderer | None" = None) -> None:
        from ..domain.diff import Piece
        from ..highlight import ANSI, Text

        pieces = [
            piece for line in lines for piece in ([Piece(line + "\n")] if isinstance(line, str) else line)
        ]
        self.write((renderer or (ANSI if self.shows_colour else Text)).render(pieces))

    @property
    def shows_colour(self) -> bool:
        return self.colour and sys.stdout.isatty()

    def write(self, text: str) -> None:
        with self.progress.paused():
            self.has_lost_its_reader |= not _write(sys.stdout, text)

    def raw(self, text: str) -> None:
        """Byte for byte for a program, and made harmless for a screen."""
        from ..domain.diff import printable

        self.write(printable(text) if sys.stdout.isatty() else text)

    def note(self, text: str) -> None:
        from ..domain.diff import printable

        with self.progress.paused():
            _write(sys.stderr, printable(text) + "\n")

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.note(f"Warning: {warning}")

    def fail(self, error: DeedError) -> None:
        if self.json:
            with suppress(OutputLost):
                self.result(error, list)
                return
        self.error(error)

    def error(self, error: DeedError) -> None:
        self.note(f"\nError: {error}" if self.progress.has_spoken else f"Error: {error}")

    def confirm(self, question: str) -> bool:
        if self.json or not sys.stdin.isatty():
            raise Refused(
                "this needs approval, and there is no terminal to ask on"
                if not self.json
                else "--json never asks for approval",
                effect=NOTHING_CHANGED,
                hint="Pass --auto-approve.",
            )
        self.progress.close()
        _write(sys.stderr, f'\n{question} Only "yes" goes ahead: ')
        answer = ""
        try:
            answer = sys.stdin.readline()
        finally:
            if not answer.endswith("\n"):  # Ctrl-C and Ctrl-D leave the cursor after the question
                _write(sys.stderr, "\n")
        return answer.strip() == "yes"


def one_line(text: str) -> str:
    """For a table's cell, where a line break would let the text pass for another row."""
    return text.replace("\n", "\\n").replace("\t", " ")


def table(rows: Iterable[Iterable[str]], indent: str = "") -> list[str]:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _write(stream: TextIO, text: str) -> bool:
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError) and stream is sys.stdout and not stream.isatty():
            raise OutputLost(error) from None
        # The reader has gone. An apply must still run to its end, so the rest goes nowhere.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        return False
    return True
