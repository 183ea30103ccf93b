"""YAML text, byte for byte as `cue` writes it. No Python library chooses the same styles."""

import base64
import re
from typing import Any

from ..export import json_text
from .conversions import unsupported
from .yaml_scalars import resolved

# What an older reader would take for a bool, a date, a time or a number.
_AMBIGUOUS = re.compile(
    r"[yYnNtTfF]|yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF|\.Nan|0x[0-9a-fA-F]+"
    r"|[-+0-9:. \t]+[-:tT][-+0-9:. \t]+[zZ]?"
)
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufeff\ufffe-\U0010ffff]")
_NOT_PLAIN = re.compile(r"""^(---|\.\.\.|[ #,\[\]{}&*!|>'"%@`]|[?-]( |\Z))|:( |\Z)| #| \Z""")
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_LONGEST_SIMPLE_KEY = 128


def yaml_text(value: Any) -> str:
    return _node(value, "  " if isinstance(value, str | bytes) else "")


def _node(value: Any, indent: str) -> str:
    """The first line has no indent, and the last has its line break."""
    inner = indent + "  "
    if isinstance(value, dict) and value:
        return indent.join([_entry(key, item, indent) for key, item in value.items()])
    if isinstance(value, list) and value:
        return indent.join(["- " + _node(item, inner) for item in value])
    if isinstance(value, bytes):
        return f"!!binary {base64.b64encode(value).decode()}".rstrip() + "\n"
    return _string(value, indent) if isinstance(value, str) else json_text(value) + "\n"


def _entry(key: str, value: Any, indent: str) -> str:
    inner = indent + "  "
    if re.search("[\r\n\x85\u2028\u2029]", key) or len(key.encode()) > _LONGEST_SIMPLE_KEY:
        return f"? {_string(key, inner)}{indent}: {_node(value, inner)}"
    gap = "\n" + inner if isinstance(value, dict | list) and value else " "
    return f"{_string(key, inner)[:-1]}:{gap}{_node(value, inner)}"


def _string(text: str, indent: str) -> str:
    if _UNPRINTABLE.search(text) or _AMBIGUOUS.fullmatch(text):
        return _double_quoted(text)
    if re.search("[\x85\u2028\u2029]", text):
        raise unsupported("Unicode line separators in YAML")
    if "\n" in text:
        return _double_quoted(text) if " \n" in text or text.endswith(" ") else _literal(text, indent)
    if "\t" in text or not isinstance(resolved(text), str):
        return _double_quoted(text)
    return "'" + text.replace("'", "''") + "'\n" if _NOT_PLAIN.search(text) else text + "\n"


def _literal(text: str, indent: str) -> str:
    chomp = "+" if text == "\n" or text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    lines = [indent + line if line else "" for line in text.removesuffix("\n").split("\n")]
    return "\n".join(["|" + "2" * (text[0] in " \n") + chomp, *lines, ""])


def _double_quoted(text: str) -> str:
    if text.startswith("\ufeff"):
        raise unsupported("a byte order mark at the start of a YAML string")

    def escaped(char: str) -> str:
        if char in _ESCAPES:
            return "\\" + _ESCAPES[char]
        if not _UNPRINTABLE.match(char):
            return char
        code = ord(char)
        return f"\\x{code:02X}" if code < 256 else f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"

    return '"' + "".join(map(escaped, text)) + '"\n'
