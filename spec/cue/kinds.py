"""The kinds of value, as bits, so that a set of kinds is an int."""

from decimal import Decimal
from typing import Any

NULL, BOOL, INT, FLOAT, STRING, BYTES, LIST, STRUCT = (1 << bit for bit in range(8))
NUMBER = INT | FLOAT
TEXT = STRING | BYTES
COMPOSITE = LIST | STRUCT
SCALAR = NULL | BOOL | NUMBER | TEXT
ANY = SCALAR | COMPOSITE

# An atom is the plain Python value of one of these types. Every CUE float is a `Decimal`.
ATOM_KINDS: dict[type, int] = {
    type(None): NULL,
    bool: BOOL,
    int: INT,
    Decimal: FLOAT,
    str: STRING,
    bytes: BYTES,
}

_NAMES = {
    ANY: "_",
    NUMBER: "number",
    BOOL: "bool",
    INT: "int",
    FLOAT: "float",
    STRING: "string",
    BYTES: "bytes",
    LIST: "list",
    STRUCT: "struct",
    NULL: "null",
}


def kind_names(kinds: int) -> list[str]:
    names = []
    for bits, name in _NAMES.items():
        if kinds & bits == bits:
            names.append(name)
            kinds &= ~bits
    return names


def kind_name(kinds: int) -> str:
    return "|".join(kind_names(kinds)) or "_|_"


def kinds_of(value: Any) -> int:
    """Of an atom or a vertex."""
    return ATOM_KINDS.get(type(value)) or value.kinds


def type_name(value: Any) -> str:
    return kind_name(kinds_of(value))
