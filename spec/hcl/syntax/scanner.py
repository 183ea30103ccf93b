"""Text to tokens."""

import re
from typing import TypeAlias

from ....domain.address import quote
from .. import limits
from ..errors import Pos, Source, error_at
from ..values.text import SPACES

# Its kind, its text and its offset. The kinds are "name", "number", "string" (with no template in it),
# "text" (within a template), "template", "heredoc", "end template", "newline", "end", and each symbol.
Token: TypeAlias = tuple[str, str, int]

_NAME = r"[^\W\d](?:[\w-]|[^\x00-\x7f])*+"
# A lone carriage return ends a comment, so that a file with such line ends does not read as empty.
_COMMENT = r"(?:\#|//)[^\r\n]*+|/\*(?s:.*?)\*/"
_TOKEN = re.compile(
    rf"""[ \t]*+(?:
        ([A-Za-z_][A-Za-z0-9_-]*+)(?![^\x00-\x7f])
      | "([^"\\$%\r\n]*+)"
      | ((?:(?:\#|//)[^\r\n]*+)?\r?\n(?:[ \t]*+\r?\n)*+)
      | ({_COMMENT})
      | <<(-?{_NAME})\r?\n
      | (==|!=|<=|>=|&&|\|\||=>|::|\.\.\.|~\}}|/(?!\*)|[][(){{}}.,*%+\-=<>!?:"])
      | ([0-9](?:\.*+(?:[0-9]|[eE][+-]?[0-9]))*+)
      | ({_NAME})
      | (\Z)
    )""",
    re.VERBOSE,
)
_FOR_FOLLOWS = re.compile(rf"(?:\s|{_COMMENT})*+for(?:\s|{_COMMENT})++[^\W\d]")
_QUOTED_TEXT = re.compile(r'(?:[^"\\$%\r\n]++|\\[^\r\n]|\$\$\{|%%\{|[$%](?!\{))*+')
_LINE_OF_TEXT = re.compile(r"(?:[^$%\n]++|\$\$\{|%%\{|[$%](?!\{))*+\n?")
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\$\$\{|%%\{")
_ESCAPED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"', "\\\\": "\\", "$${": "${", "%%{": "%{"}
_STRAY = {
    "'": "Strings are written in double quotes.",
    "`": "Strings are written in double quotes, or as a heredoc.",
    ";": "Put each argument on a line of its own, and commas between elements.",
    "&": "The operator is &&.",
    "|": "The operator is ||.",
    "$": "Outside a string, write the expression with no ${ } around it.",
    "\r": "Save the file with Unix or Windows line endings.",
    **dict.fromkeys("\u201c\u201d\u2018\u2019", 'Use the plain double quote, ".'),
}


def is_name(text: str) -> bool:
    return text[:1] != "-" and text.replace("-", "_").isidentifier()


def scan(source: Source, *, in_brackets: bool = False) -> list[Token]:
    scanner = _Scanner(source)
    scanner.code(0, [not in_brackets])
    return scanner.tokens


def scan_template(source: Source) -> list[Token]:
    """For text that is a template from its first character to its last."""
    scanner = _Scanner(source)
    scanner.tokens.append(("template", "", 0))
    scanner.lines(0, None)
    return [*scanner.tokens, ("end", "", len(source.text))]


class _Scanner:
    def __init__(self, source: Source) -> None:
        self.tokens: list[Token] = []
        self._source, self._text = source, source.text
        self._templates = 0

    def _error(self, at: int, what: str, hint: str | None = None) -> Exception:
        return error_at(Pos(self._source, at), what, hint)

    def code(self, at: int, lines_count: list[bool], opened: int | None = None) -> int:
        """Up to the end, or to the brace that closes the template's sequence at `opened`.

        `lines_count` says, for each open bracket, whether a new line means something within it.
        """
        text, add, match = self._text, self.tokens.append, _TOKEN.match
        while found := match(text, at):
            group, at = found.lastindex or 0, found.end()
            word, start = found[group], found.start(group)
            if group == 1:
                add(("name", word, start))
            elif group == 6:
                if word == '"':
                    at = self._quoted(start)
                    continue
                if word in "([":
                    lines_count.append(False)
                elif word == "{":
                    lines_count.append(not _FOR_FOLLOWS.match(text, at))
                elif word in ")]~}" and len(lines_count) > 1:
                    lines_count.pop()
                elif word in "~}" and opened is not None:
                    add(("}", word, start))
                    return at
                add((word, word, start))
            elif group == 3:
                if lines_count[-1]:
                    add(("newline", "", start))
            elif group == 2:
                add(("string", word, start - 1))
            elif group == 7:
                add(("number", word, start))
            elif group == 5:
                add(("heredoc", word, start - 2))
                at = self.lines(at, word.removeprefix("-"))
            elif group == 8:
                if not is_name(word):
                    raise self._stray(start + next(n for n in range(len(word)) if not is_name(word[: n + 1])))
                add(("name", word, start))
            elif group == 9:
                if opened is not None:
                    raise self._error(opened, "this template sequence is never closed", "End it with }.")
                add(("end", "", at))
                return at
        raise self._stray(len(text) - len(text[at:].lstrip(" \t")))

    def _stray(self, at: int) -> Exception:
        if self._text.startswith("/*", at):
            return self._error(at, "this comment is never closed", "End it with */.")
        char = self._text[at]
        return self._error(
            at, f"the character {quote(char)} cannot stand here", _STRAY.get(char, "Remove it.")
        )

    def _quoted(self, start: int) -> int:
        text, at = self._text, start + 1
        self.tokens.append(("template", "", start))
        while True:
            found = _QUOTED_TEXT.match(text, at)
            assert found is not None
            if found[0]:
                self.tokens.append(("text", self._unescaped(found[0], at), at))
            at = found.end()
            if text.startswith('"', at):
                self.tokens.append(("end template", "", at))
                return at + 1
            if not text.startswith(("${", "%{"), at):
                hint = 'End it with " on the same line. For several lines, use \\n or a heredoc.'
                raise self._error(start, "this string is never closed", hint)
            at = self._sequence(at)

    def _unescaped(self, text: str, at: int) -> str:
        def meaning(escape: re.Match[str]) -> str:
            if escape[0] in _ESCAPED:
                return _ESCAPED[escape[0]]
            code = int(escape[0][2:], 16) if len(escape[0]) > 2 else -1
            if not 0 <= code <= 0x10FFFF or 0xD800 <= code <= 0xDFFF:
                hint = 'The escapes are \\n \\r \\t \\" \\\\ \\uNNNN \\UNNNNNNNN. For a backslash, write two.'
                raise self._error(at + escape.start(), "this is not an escape sequence", hint)
            return chr(code)

        return _ESCAPE.sub(meaning, text)

    def lines(self, at: int, marker: str | None) -> int:
        """A heredoc, or with no marker all the text. `~` strips within one line, so each is a token."""
        text, start, starts_line = self._text, self.tokens[-1][2], True
        while at < len(text):
            found = _LINE_OF_TEXT.match(text, at)
            assert found is not None
            line = found[0]
            if not line:
                at, starts_line = self._sequence(at), False
                continue
            if starts_line and line.endswith("\n") and line.strip(SPACES) == marker:
                self.tokens.append(("end template", "", at))
                return found.end() - 1
            self.tokens.append(("text", line.replace("$${", "${").replace("%%{", "%{"), at))
            at, starts_line = found.end(), line.endswith("\n")
        if marker is not None:
            hint = f"End it with {marker} on a line of its own, and a line break after that."
            raise self._error(start, "this heredoc is never closed", hint)
        self.tokens.append(("end template", "", at))
        return at

    def _sequence(self, at: int) -> int:
        opening = self._text[at : at + 2 + self._text.startswith("~", at + 2)]
        self.tokens.append((opening[:2], opening, at))
        self._templates += 1
        if self._templates > limits.SYNTAX_DEPTH:
            raise too_deep(Pos(self._source, at))
        at = self.code(at + len(opening), [False], at)
        self._templates -= 1
        return at


def too_deep(pos: Pos) -> Exception:
    what = f"this is nested deeper than the limit of {limits.SYNTAX_DEPTH} levels"
    return error_at(pos, what, "Move the inner parts into locals.")
