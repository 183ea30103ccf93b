"""The package `text/tabwriter`."""

from itertools import groupby

from ..calls import Concrete
from .conversions import as_string, check_length, unsupported

__all__ = ["Write"]


def Write(data: Concrete) -> str:
    parts = data if isinstance(data, list) else [data]
    if not all(isinstance(part, str | bytes) for part in parts):
        raise ValueError("it takes a string, or a list of strings")
    text = "".join(as_string(part) + "\n" * isinstance(data, list) for part in parts)
    if "\f" in text or "\v" in text:
        raise unsupported("form feeds and vertical tabs in a table")
    rows = [line.split("\t") for line in text.split("\n")]
    if len(rows[-1]) > 1 and not rows[-1][-1]:
        rows[-1].pop()
    check_length(text.count("\t") * max(len(cell) for row in rows for cell in row))
    blocks = [(rows, 0)]
    while blocks:
        block, column = blocks.pop()
        # A column is as wide as its widest cell, among neighbouring lines that all have it.
        for has_column, group in groupby(block, lambda row, column=column: column < len(row) - 1):
            if has_column:
                lines = list(group)
                width = max(len(row[column]) for row in lines) + 1
                for row in lines:
                    row[column] = row[column].ljust(width)
                blocks.append((lines, column + 1))
    return "\n".join(map("".join, rows))
