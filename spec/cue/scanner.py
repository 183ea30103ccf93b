"""CUE text to tokens."""

import re
from decimal import Decimal
from functools import cache
from itertools import islice, takewhile
from operator import attrgetter, getitem
from typing import Any, NamedTuple

from . import limits
from .errors import CueError, error_at
from .source import Pos, Source


class Tokens(NamedTuple):
    """In columns, which are filled without a step of Python for each token."""

    kinds: list[str]  # "name", "number", "string", "attribute", "end", or the punctuation itself
    texts: list[Any]  # as written; but the value of a number or a string that is not plain
    offsets: list[int]

    def add(self, kind: str, text: Any, offset: int) -> None:
        self.kinds.append(kind)
        self.texts.append(text)
        self.offsets.append(offset)


class Token(NamedTuple):
    kind: str
    value: Any  # `Quoted` for a string, and the name and body for an attribute
    offset: int


class Quoted(NamedTuple):
    """A string or bytes literal: its text, and the tokens of each interpolation."""

    parts: list[Any]
    is_bytes: bool
    multiline: bool


_DIGITS = r"[0-9](?:_?[0-9])*"
_GAP = r"[ \t\r\n]*+(?://[^\n]*+[ \t\r\n]*+)*+"
_LINE_END = rf"[ \t\r]*+(?P<newline>(?=\n|//){_GAP})(?![,:])"
_TOKEN = re.compile(
    rf"""(?:(?<=[\w$\#"')\]}}?])|(?<=\.\.\.)){_LINE_END}
    | {_GAP}(?:
      (?P<punctuation>[-+*/?:,()\[\]{{}}~]|\.\.\.|\.(?![0-9])|&&?|\|\|?|[=!][=~]?|>=?|<(?!-)=?|_\|_)
    | (?P<name>(?:_?\#)?(?:[^\W\d]|\$)[\w$]*+|_?\#(?!\d|\#*+["']))
    | (?P<string>"(?!"")[^"\\\n]*+")
    | (?P<attribute>@[\w$]+\((?:[^"()\[\]{{}}]++|\[\])*+\))
    | (?P<whole>(?:0|[1-9][0-9]{{0,17}}+)(?![\w.]))
    | (?P<number>0[xX](?:_?[0-9a-fA-F])+|0b(?:_?[01])+|0o(?:_?[0-7])+
        |(?:{_DIGITS}(?:\.(?!\.)(?:{_DIGITS})?)?|\.{_DIGITS})(?:[KMGTP]i?|[eE][+-]?{_DIGITS})?)
    | (?P<quote>\#{{0,{limits.SYNTAX_DEPTH}}}+(?:\"\"\"|'''|"|'))
    | (?P<nested_attribute>@[\w$]+\()
    | (?P<end>\Z)
    | (?P<other>.))""",
    re.VERBOSE,
)
_PLAIN = {"newline", "punctuation", "name", "string", "attribute", "whole"}  # the match is all of the token
_KINDS = {"newline": ",", "name": "name", "string": "string", "attribute": "attribute", "whole": "number"}
_RUN = 1_000  # a match takes much more memory than its token
_GROUP = attrgetter("lastgroup")
_ESCAPES = dict(zip("abfnrtv/\\", "\a\b\f\n\r\t\v/\\", strict=True))
_ATTRIBUTE_PART = re.compile(r""""(?:[^"\\\n]|\\.)*"?|[()\[\]{}]""")
_NUMBER_BOUND = 10**limits.DIGITS
# What a word processor, a web page or the joining of two files leaves behind.
_MISTYPED = {
    **dict.fromkeys("\u201c\u201d\u2018\u2019", 'It is a curly quote: type " in its place.'),
    **dict.fromkeys("\xa0\u202f\u3000", "It only looks like a space: type a plain one in its place."),
    **dict.fromkeys("\u200b\ufeff\x1a\f", "It is invisible: delete it."),
}


def scan(source: Source) -> list[Token]:
    """One token after another, for those who do not parse them."""
    with limits.deep_calls():
        return _rows(tokens_of(source))


def _rows(tokens: Tokens) -> list[Token]:
    return [Token(kind, _value(kind, text), offset) for kind, text, offset in zip(*tokens, strict=True)]


def _value(kind: str, text: Any) -> Any:
    if kind != "string":
        return attribute_parts(text) if kind == "attribute" else text
    if type(text) is str:
        return Quoted([text[1:-1]], False, False)
    return text._replace(parts=[_rows(part) if type(part) is Tokens else part for part in text.parts])


def attribute_parts(text: str) -> tuple[str, str]:
    name, _, body = text[1:-1].partition("(")
    return name, body


def tokens_of(source: Source, *, header_only: bool = False) -> Tokens:
    return _Scanner(source, ":" if header_only else None).tokens(0, 0)[0]


class _Scanner:
    def __init__(self, source: Source, last: str | None) -> None:
        self.source = source
        self.last = last  # the punctuation to stop after
        self.text = source.text

    def error(self, offset: int, what: str, hint: str | None = None) -> CueError:
        return error_at(Pos(self.source, offset), what, hint or "Mend the syntax at this place.")

    def tokens(self, offset: int, nesting: int) -> tuple[Tokens, int]:
        """To the end of the text or, within an interpolation, to its closing parenthesis."""
        if nesting > limits.SYNTAX_DEPTH:
            raise limits.exceeded(Pos(self.source, offset), "nested brackets", limits.SYNTAX_DEPTH)
        tokens = Tokens([], [], [])
        depth = 0
        while True:
            if not nesting and not self.last:
                offset = self.plain_run(tokens, offset)
            match = _TOKEN.match(self.text, offset)
            assert match is not None and match.lastgroup is not None
            group = match.lastgroup
            text, start, offset = match[group], match.start(group), match.end()
            if group in _PLAIN:
                depth += (text == "(") - (text == ")")
                if nesting and depth < 0:
                    tokens.add("end", None, start)
                    return tokens, offset
                tokens.add(_KINDS.get(group, text), text, start)
                if text == self.last and not nesting:
                    tokens.add("end", None, offset)
                    return tokens, offset
            elif group == "quote":
                quoted, offset = self.quoted(text, start, nesting)
                tokens.add("string", quoted, start)
            elif group == "number":
                tokens.add("number", self.number(text, start), start)
                if text[-1] == "." and (line_end := re.compile(_LINE_END).match(self.text, offset)):
                    tokens.add(",", "\n", line_end.start(1))
            elif group == "nested_attribute":
                offset = self.attribute_end(offset)
                tokens.add("attribute", self.text[start:offset], start)
            elif group == "other":
                raise self.illegal(text, start)
            elif nesting:
                raise self.error(start, "interpolation not terminated", "Close it with ).")
            else:
                tokens.add("end", None, start)
                return tokens, offset

    def plain_run(self, tokens: Tokens, offset: int) -> int:
        """Takes the tokens up to the next that needs more than a match, and gives where they end."""
        ahead = islice(_TOKEN.finditer(self.text, offset), _RUN)
        matches = list(takewhile(lambda match: match.lastgroup in _PLAIN, ahead))
        if not matches:
            return offset
        groups = list(map(_GROUP, matches))
        texts = list(map(getitem, matches, groups))
        tokens.kinds.extend(map(_KINDS.get, groups, texts))
        tokens.texts.extend(texts)
        tokens.offsets.extend(map(re.Match.start, matches, groups))
        return matches[-1].end()

    def illegal(self, char: str, offset: int) -> CueError:
        if char == "<":
            return self.error(offset, "cue reads '<-' as one token", "Put a space in it: < -1.")
        return self.error(offset, f"illegal character {char!a}", _MISTYPED.get(char))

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
        stop = _stop(escape, closing, multiline)
        pieces: list[Any] = []  # plain text as `str`, escapes as `bytes`
        while True:
            found = stop.search(self.text, offset)
            if found is None or found[0] == "\n":
                raise self.error(start, "string literal not terminated", f"Close it with {closing}.")
            plain = self.text[offset : found.start()]
            pieces.append(plain.replace("\r", "") if multiline else plain)
            offset = found.end()
            if found[0] == closing:
                if not multiline or _starts_a_line(pieces):
                    break
                pieces.append(closing)
            elif self.text.startswith("(", offset):
                tokens, offset = self.tokens(offset + 1, nesting + 1)
                pieces.append(tokens)
            else:
                escaped, offset = self.escape(offset, quote[0], escape)
                pieces.append(escaped)
        if multiline:
            self.dedent(pieces, start)
        return Quoted(_joined(pieces, is_bytes), is_bytes, multiline), offset

    def dedent(self, pieces: list[Any], start: int) -> None:
        if not pieces[0].startswith("\n"):
            hint = "Nothing may follow them on their line, not even a space."
            raise self.error(start, "expected a new line after the opening quotes", hint)
        indent = pieces[-1].rpartition("\n")[2]
        for index, piece in enumerate(pieces):
            if type(piece) is str and "\n" in piece:
                _, *whole, last = piece.split("\n")
                if not last.startswith(indent) or not all(line.startswith(indent) for line in whole if line):
                    raise self.error(
                        start,
                        "a line of this string is indented less than its closing quotes",
                        "Begin each line with the same tabs or spaces as the closing quotes.",
                    )
                pieces[index] = piece.replace("\n" + indent, "\n")
        pieces[0] = pieces[0][1:]
        pieces[-1] = pieces[-1][:-1]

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


@cache
def _stop(escape: str, closing: str, multiline: bool) -> re.Pattern[str]:
    return re.compile(f"{re.escape(escape)}|{re.escape(closing)}" + "|\n" * (not multiline))


def _starts_a_line(pieces: list[Any]) -> bool:
    """Whether only blanks stand between the quotes that follow and a line's start, or the opening quotes."""
    _, newline, line = pieces[-1].rpartition("\n")
    return bool(newline or len(pieces) == 1) and not line.strip(" \t")


def _joined(pieces: list[Any], is_bytes: bool) -> list[Any]:
    """Text and interpolations by turns, beginning and ending with text."""
    runs: list[Any] = [[]]
    for piece in pieces:
        if type(piece) is Tokens:
            runs += [piece, []]
        else:
            runs[-1].append(piece.encode(errors="replace") if isinstance(piece, str) else piece)
    for index in range(0, len(runs), 2):
        text = b"".join(runs[index])
        runs[index] = text if is_bytes else text.decode()
    return runs
