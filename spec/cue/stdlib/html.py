"""The package `html`."""

import html
import re

from .conversions import unsupported

__all__ = ["Escape", "Unescape"]

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&#39;", '"': "&#34;"})


def Escape(text: str) -> str:
    return text.translate(_ESCAPES)


def Unescape(text: str) -> str:
    return re.sub(r"&#([xX][0-9a-fA-F]*|[0-9]+);?|&[A-Za-z0-9]+;?", _entity, text)


def _entity(found: re.Match[str]) -> str:
    if found[1] is None:
        return found[0] if found[0] in ("&nGt;", "&nLt;") else html.unescape(found[0])
    if len(found[1]) > 8 or len(found[0]) < 4 or found[1] in "xX":
        raise unsupported("a malformed numeric entity")
    code = int(found[1][1:], 16) if found[1][0] in "xX" else int(found[1])
    # Python drops control characters and noncharacters, which Go keeps.
    return html.unescape(found[0]) or chr(code)
