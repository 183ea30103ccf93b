"""Text as OpenTofu sees it: in normal form C, and made of graphemes."""

import unicodedata
from collections.abc import Sequence

# Unicode's White_Space, which Python's `isspace` exceeds.
SPACES = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))
_DELIMITERS = frozenset("-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'")


def normalized(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def graphemes(text: str) -> Sequence[str]:
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    return regex.findall(r"\X", text)


def safe_prefix(text: str) -> str:
    """What a string that starts with this text is sure to start with, though an accent may follow."""
    text = normalized(text)
    if text[-1:] in _DELIMITERS:
        return text
    return "".join(graphemes(text)[:-1])


def go_quoted(text: str) -> str:
    """As Go's `%q`. Sets are ordered by it."""
    if text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    return '"' + "".join(map(_go_escaped, text)) + '"'


def _go_escaped(char: str) -> str:
    if char in _ESCAPES:
        return "\\" + _ESCAPES[char]
    if char.isprintable():
        return char
    code = ord(char)
    return f"\\x{code:02x}" if code < 0x80 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"
