"""The package `encoding/csv`. Python's own quotes other cells than Go's, and accepts stray quotes."""

import re

from ..calls import Concrete
from ..export import json_text
from .conversions import as_string
from .strings import TrimSpace

__all__ = ["Decode", "Encode"]

_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|([^",\n]*+))(,|\n|\Z)')


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else json_text(value)
    if text == "\\." or re.search('[,"\r\n]', text) or (text and not TrimSpace(text[0])):
        return '"' + text.replace('"', '""') + '"'
    return text


def Encode(rows: list[list[Concrete]]) -> str:
    return "".join(",".join(map(_cell, row)) + "\n" for row in rows)


def Decode(data: str | bytes) -> list[list[str]]:
    text = as_string(data).removesuffix("\r").replace("\r\n", "\n")
    rows: list[list[str]] = []
    row: list[str] = []
    at = 0
    while at < len(text) or row:
        cell = _CELL.match(text, at)
        if cell is None:
            raise ValueError(f"record {len(rows) + 1} has a stray or missing quote")
        at = cell.end()
        if row or cell[0] != "\n":
            row.append(cell[2] if cell[1] is None else cell[1].replace('""', '"'))
        if row and cell[3] != ",":
            if rows and len(row) != len(rows[0]):
                raise ValueError(f"record {len(rows) + 1} has the wrong number of fields")
            rows.append(row)
            row = []
    return rows
