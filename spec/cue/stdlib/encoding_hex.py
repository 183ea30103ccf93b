"""The package `encoding/hex`."""

import binascii

from .conversions import as_bytes, check_length, int64

__all__ = ["Decode", "DecodedLen", "Dump", "Encode", "EncodedLen"]


def Encode(data: str | bytes) -> str:
    return as_bytes(data).hex()


def Decode(text: str) -> bytes:
    return binascii.unhexlify(text)


def EncodedLen(length: int) -> int:
    return int64(length * 2)


def DecodedLen(length: int) -> int:
    return (int64(length) + (length < 0)) // 2


def Dump(data: str | bytes) -> str:
    data, lines = as_bytes(data), []
    check_length(len(data) * 5)
    for start in range(0, len(data), 16):
        row = data[start : start + 16]
        shown = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        lines.append(f"{start:08x}  {row[:8].hex(' '):23}  {row[8:].hex(' '):23}  |{shown}|\n")
    return "".join(lines)
