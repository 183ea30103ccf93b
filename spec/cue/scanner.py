"""CUE text to tokens."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from . import limits
from .errors import CueError, error_at
from .source import Pos, Source


class Token(NamedTuple):
    kind: str  # "name", "number", "string", "attribute", "end", or the punctuation itself
    value: Any
    offset: int


class Quoted(NamedTuple):
    """A string or bytes literal: its text, and the tokens of each interpolation."""

    parts: "list[str | bytes | list[Token]]"
    is_bytes: bool
    multiline: bool


_DIGITS = r"[0-9](?:_?[0-9])*"
_TOKEN = re.compile(
    rf"""[ \t\r]*(?:
      (?P<newline>\n|//[^\n]*)
    | (?P<quote>\#{{0,{limits.SYNTAX_DEPTH}}}+(?:\"\"\"|'''|"|'))
    | (?P<bottom>_\|_)
    | (?P<name>(?:_?\#)?(?:[^\W\d]|\$)[\w$]*|_?\#(?!\d))
    | (?P<number>0[xX](?:_?[0-9a-fA-F])+|0b(?:_?[01])+|0o(?:_?[0-7])+
        |(?:{_DIGITS}(?:\.(?!\.)(?:{_DIGITS})?)?|\.{_DIGITS})(?:[KMGTP]i?|[eE][+-]?{_DIGITS})?)
    | (?P<attribute>@[\w$]+\()
    | (?P<punctuation>\.\.\.|&&|\|\||[=!]~|[=!<>]=|[-+*/&|<>=!?:,.()\[\]{{}}~])
    | (?P<end>\Z)
    | (?P<other>.))""",
    re.VERBOSE,
)
_ENDS_A_LINE = {"name", "number", "string", "attribute", "_|_", ")", "]", "}", "?", "..."}
_CONTINUES = re.compile(r"(?>(?:[ \t\r\n]|//[^\n]*\n)*)(?=[,:])")
_ESCAPES = dict(zip("abfnrtv/\\", "\a\b\f\n\r\t\v/\\", strict=True))
_ATTRIBUTE_PART = re.compile(r""""(?:[^"\\\n]|\\.)*"?|[()\[\]{}]""")
_NUMBER_BOUND = 10**limits.DIGITS
# What a word processor, a web page or the joining of two files leaves behind.
_MISTYPED = {
    **dict.fromkeys("\u201c\u201d\u2018\u2019", 'It is a curly quote: type " in its place.'),
    **dict.fromkeys("\xa0\u202f\u3000", "It only looks like a space: type a plain one in its place."),
    **dict.fromkeys("\u200b\ufeff\x1a\f", "It is invisible: delete it."),
}


def scan(source: Source, *, header_only: bool = False) -> list[Token]:
    with limits.deep_calls():
        return _Scanner(source, ":" if header_only else None).tokens(0, 0)[0]


class _Scanner:
    def __init__(self, source: Source, last: str | None) -> None:
        self.source = source
        self.last = last  # the punctuation to stop after
        self.text = source.text

    def error(self, offset: int, what: str, hint: str | None = None) -> CueError:
        return error_at(Pos(self.source, offset), what, hint or "Mend the syntax at this place.")

    def tokens(self, offset: int, nesting: int) -> tuple[list[Token], int]:
        """To the end of the text or, within an interpolation, to its closing parenthesis."""
        if nesting > limits.SYNTAX_DEPTH:
            raise limits.exceeded(Pos(self.source, offset), "nested brackets", limits.SYNTAX_DEPTH)
        tokens: list[Token] = []
        depth = 0
        while True:
            match = _TOKEN.match(self.text, offset)
            assert match is not None and match.lastgroup is not None
            kind = match.lastgroup
            value, start, offset = match[kind], match.start(kind), match.end()
            if kind == "punctuation":
                kind = value
                if self.text.startswith("<-", start):
                    raise self.error(start, "cue reads '<-' as one token", "Put a space in it: < -1.")
                depth += (value == "(") - (value == ")")
                if value == self.last and not nesting:
                    return [*tokens, Token(kind, value, start), Token("end", None, offset)], offset
                if nesting and depth < 0:
                    return [*tokens, Token("end", None, start)], offset
            elif kind == "newline":
                if tokens and tokens[-1].kind in _ENDS_A_LINE:
                    if gap := _CONTINUES.match(self.text, start):
                        offset = gap.end()
                    else:
                        tokens.append(Token(",", "\n", start))
                continue
            elif kind == "quote":
                kind = "string"
                value, offset = self.quoted(value, start, nesting)
            elif kind == "number":
                value = self.number(value, start)
            elif kind == "bottom":
                kind = value
            elif kind == "attribute":
                end = self.attribute_end(offset)
                value, offset = (value[1:-1], self.text[offset : end - 1]), end
            elif kind == "end":
                if nesting:
                    raise self.error(start, "interpolation not terminated", "Close it with ).")
                return [*tokens, Token("end", None, start)], offset
            elif kind == "other":
                raise self.error(start, f"illegal character {value!a}", _MISTYPED.get(value))
            tokens.append(Token(kind, value, start))

    def number(self, text: str, start: int) -> int | Decimal:
        digits = text.replace("_", "")
        if len(digits) > limits.DIGITS:
            raise limits.exceeded(Pos(self.source, start), "digits in a number", limits.DIGITS)
        if digits[:2] in ("0x", "0X", "0b", "0o"):
            if (number := int(digits, 0)) >= _NUMBER_BOUND:
                raise limits.exceeded(Pos(self.source, start), "digits in a number", limits.DIGITS)
            return number
        if digits[0] == "0" and re.fullmatch("[0-9]{2,}|[0-9]+[KMGTP]i?", digits):
            raise self.error(start, "illegal integer number", "Write an octal number as 0o644.")
        if digits.isdigit():
            return int(digits)
        if multiplier := re.search("([KMGTP])(i?)$", digits):
            scale = (1024 if multiplier[2] else 1000) ** ("KMGTP".index(multiplier[1]) + 1)
            top, bottom = Decimal(digits[: multiplier.start()]).as_integer_ratio()
            if top * scale % bottom:
                raise self.error(start, "number cannot be represented as int")
            return top * scale // bottom
        if not re.fullmatch(r"[\d.]+(?:[eE][+-]?\d{1,5})?", digits):
            raise self.error(start, "illegal number")
        return Decimal(digits + "0" * digits.endswith("."))

    def attribute_end(self, offset: int) -> int:
        closers = [")"]
        for part in _ATTRIBUTE_PART.finditer(self.text, offset):
            if part[0] in "([{":
                closers.append(")]}"["([{".index(part[0])])
            elif part[0] in ")]}":
                if closers.pop() != part[0]:
                    break
                if not closers:
                    return part.end()
        raise self.error(offset, "attribute not terminated", "Close its brackets.")

    def quoted(self, opening: str, start: int, nesting: int) -> tuple[Quoted, int]:
        quote = opening.lstrip("#")
        hashes = opening[: -len(quote)]
        offset = start + len(opening)
        if len(quote) == 3 and hashes and not self.text.startswith(("\n", "\r\n"), offset):
            quote, offset = quote[0], offset - 2
        multiline, is_bytes = len(quote) == 3, quote[0] == "'"
        closing, escape = quote + hashes, "\\" + hashes
        stop = re.compile(f"{re.escape(escape)}|{re.escape(closing)}|\n")
        lines: list[list[Any]] = [[]]  # plain text as `str`, escapes as `bytes`
        while True:
            found = stop.search(self.text, offset)
            if found is None or (found[0] == "\n" and not multiline):
                raise self.error(start, "string literal not terminated", f"Close it with {closing}.")
            line = lines[-1]
            plain = self.text[offset : found.start()]
            line.append(plain.replace("\r", "") if multiline else plain)
            offset = found.end()
            if found[0] == "\n":
                lines.append([])
            elif found[0] == closing:
                if not multiline or (len(line) == 1 and not line[0].strip(" \t")):
                    break
                line.append(closing)
            elif self.text.startswith("(", offset):
                tokens, offset = self.tokens(offset + 1, nesting + 1)
                line.append(tokens)
            else:
                escaped, offset = self.escape(offset, quote[0], escape)
                line.append(escaped)
        pieces = self.dedented(lines, start) if multiline else lines[0]
        return Quoted(_joined(pieces, is_bytes), is_bytes, multiline), offset

    def dedented(self, lines: list[list[Any]], start: int) -> list[Any]:
        if len(lines) < 2 or lines[0] != [""]:
            hint = "Nothing may follow them on their line, not even a space."
            raise self.error(start, "expected a new line after the opening quotes", hint)
        indent = lines[-1][0]
        pieces: list[Any] = []
        for line in lines[1:-1]:
            if not line[0].startswith(indent) and line != [""]:
                raise self.error(
                    start,
                    "a line of this string is indented less than its closing quotes",
                    "Begin each line with the same tabs or spaces as the closing quotes.",
                )
            pieces += [line[0][len(indent) :], *line[1:], "\n"]
        return pieces[:-1]

    def escape(self, offset: int, quote: str, escape: str) -> tuple[bytes, int]:
        char = self.text[offset : offset + 1]
        if char == quote or char in _ESCAPES:
            return _ESCAPES.get(char, char).encode(), offset + 1
        rest = self.text[offset : offset + 9]
        if code := re.match("u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}", rest):
            point, end = int(code[0][1:], 16), offset + code.end()
            low = re.compile(re.escape(escape) + "u([dD][c-fC-F][0-9a-fA-F]{2})").match(self.text, end)
            if 0xD800 <= point < 0xDC00 and low:
                point, end = 0x10000 + ((point - 0xD800) << 10) + int(low[1], 16) - 0xDC00, low.end()
            if point <= 0x10FFFF and not 0xD800 <= point < 0xE000:
                return chr(point).encode(), end
        elif quote == "'" and (code := re.match("x([0-9a-fA-F]{2})|[0-3][0-7]{2}", rest)):
            return bytes([int(code[1], 16) if code[1] else int(code[0], 8)]), offset + code.end()
        raise self.error(offset - 1, "unknown escape sequence", 'Write \\\\ for a backslash, or use #"…"#.')


def _joined(pieces: list[Any], is_bytes: bool) -> "list[str | bytes | list[Token]]":
    """Text and interpolations by turns, beginning and ending with text."""
    runs: list[Any] = [[]]
    for piece in pieces:
        if isinstance(piece, list):
            runs += [piece, []]
        else:
            runs[-1].append(piece.encode(errors="replace") if isinstance(piece, str) else piece)
    for index in range(0, len(runs), 2):
        text = b"".join(runs[index])
        runs[index] = text if is_bytes else text.decode()
    return runs
