"""The package `encoding/base64`."""

import base64
import re

from ..calls import Concrete
from .conversions import as_bytes, int64

__all__ = ["Decode", "DecodedLen", "Encode", "EncodedLen"]


def _standard(encoding: object) -> None:
    if encoding is not None:
        raise ValueError("unsupported encoding: the first argument must be null")


def Encode(encoding: Concrete, data: str | bytes) -> str:
    _standard(encoding)
    return base64.b64encode(as_bytes(data)).decode()


def Decode(encoding: Concrete, text: str) -> bytes:
    _standard(encoding)
    text = text.replace("\r", "").replace("\n", "")
    if len(text) % 4 or not re.fullmatch("[A-Za-z0-9+/]*={0,2}", text):
        raise ValueError("illegal base64 data")
    return base64.b64decode(text)


def EncodedLen(encoding: Concrete, length: int) -> int:
    _standard(encoding)
    return int64(_towards_zero(length + 2, 3) * 4)


def DecodedLen(encoding: Concrete, length: int) -> int:
    _standard(encoding)
    return _towards_zero(int64(length), 4) * 3


def _towards_zero(number: int, divisor: int) -> int:
    return number // divisor if number >= 0 else -(-number // divisor)
