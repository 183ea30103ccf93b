"""CUE source as labelled text.

The evaluator's scanner stops at the first fault and drops spaces and comments, and broken text is just
what people need to look at. So this reads by patterns alone, and leaves unlabelled what fits none.
"""

import re
from dataclasses import dataclass
from itertools import groupby

from ..domain.diff import (
    SCOPE_COMMENT,
    SCOPE_CONSTANT,
    SCOPE_KEYWORD,
    SCOPE_NUMBER,
    SCOPE_OPERATOR,
    SCOPE_PROPERTY,
    SCOPE_STRING,
    SCOPE_TYPE,
    Piece,
)

_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*)
      | (?P<hashes>\#*)(?P<quotes>"{3}|'{3}|"|')
      | (?P<bottom>_\|_)
      | (?P<attribute>@\w+)
      | (?P<name>(?:_?\#)?(?:[^\W\d]|\$)[\w$]*)(?P<label>(?=[?!]?[ \t]*:))?
      | (?P<number>0[xXbo][0-9a-fA-F_]+
          | (?:[0-9][0-9_]*(?:\.(?!\.)[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+|[KMGTP]i?)?)
      | (?P<operator>\.\.\.|[-+*/&|<>=!~?])
      | \s+ | \#+ | .""",
    re.VERBOSE | re.DOTALL,
)
_GROUP_SCOPES = {
    "comment": SCOPE_COMMENT,
    "bottom": SCOPE_CONSTANT,
    "attribute": SCOPE_KEYWORD,
    "number": SCOPE_NUMBER,
    "operator": SCOPE_OPERATOR,
}
_WORD_SCOPES = {
    **dict.fromkeys(("package", "import", "for", "in", "if", "let"), SCOPE_KEYWORD),
    **dict.fromkeys(("true", "false", "null"), SCOPE_CONSTANT),
}
_TYPE = re.compile(r"_|bool|string|bytes|number|rune|u?int(?:8|16|32|64|128)?|float(?:32|64)?")
_STRING_STOP = re.compile(r"""[\\"'\r\n]""")


@dataclass(slots=True)
class _OpenString:
    quotes: str
    hashes: str
    parentheses: int = 0  # above 0 within an interpolation


def cue_pieces(source: str) -> list[Piece]:
    """Pieces whose texts add up to the source, whatever it holds."""
    found: list[Piece] = []
    strings: list[_OpenString] = []
    offset = 0
    while offset < len(source):
        in_string = strings and not strings[-1].parentheses
        end, scope = (_string_part if in_string else _token)(source, offset, strings)
        found.append(Piece(source[offset:end], scope))
        offset = end
    runs = groupby((piece for piece in found if piece.text), key=lambda piece: piece.scope)
    return [Piece("".join(piece.text for piece in run), scope) for scope, run in runs]


def _token(source: str, offset: int, strings: list[_OpenString]) -> tuple[int, str]:
    token = _TOKEN.match(source, offset)
    assert token is not None  # the last pattern fits any character
    if token["quotes"]:
        strings.append(_OpenString(token["quotes"], token["hashes"]))
        return token.end(), SCOPE_STRING
    if strings and token[0] in ("(", ")"):
        strings[-1].parentheses += 1 if token[0] == "(" else -1
        return token.end(), "" if strings[-1].parentheses else SCOPE_STRING
    if name := token["name"]:
        return token.end(), _name_scope(name, is_label=token["label"] is not None)
    if "\n" in token[0] and strings and len(strings[-1].quotes) == 1:
        strings.pop()  # an interpolation left open spoils no more than its line
    return token.end(), _GROUP_SCOPES.get(token.lastgroup or "", "")


def _name_scope(name: str, *, is_label: bool) -> str:
    if name.startswith(("#", "_#")):
        return SCOPE_TYPE
    if is_label:
        return SCOPE_PROPERTY
    return SCOPE_TYPE if _TYPE.fullmatch(name) else _WORD_SCOPES.get(name, "")


def _string_part(source: str, offset: int, strings: list[_OpenString]) -> tuple[int, str]:
    """Reads on to the string's end, or to its next interpolation."""
    string = strings[-1]
    closing, escape = string.quotes + string.hashes, "\\" + string.hashes
    while stop := _STRING_STOP.search(source, offset):
        offset = stop.start()
        if source.startswith(closing, offset):
            strings.pop()
            return offset + len(closing), SCOPE_STRING
        if stop[0] in "\r\n" and len(string.quotes) == 1:
            strings.pop()
            return offset, SCOPE_STRING
        if source.startswith(escape + "(", offset):
            string.parentheses = 1
            return offset + len(escape) + 1, SCOPE_STRING
        escapes_next = source.startswith((escape + "\\", escape + string.quotes[0]), offset)
        offset += len(escape) + 1 if escapes_next else 1
    return len(source), SCOPE_STRING
