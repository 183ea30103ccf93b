"""Values as bytes, for sealing and for digests. This is a stored format: add to it, never change it."""

import hashlib
from decimal import Decimal
from typing import Any

import msgpack

from .values import UNKNOWN, Paths, Typed

_UNKNOWN, _DECIMAL, _BIG_INTEGER, _TYPED = range(4)


def pack(data: Any) -> bytes:
    """Values, bytes, and tuples, which come back as lists."""
    return msgpack.packb(data, default=_to_extension, unicode_errors="surrogatepass") or b""


def unpack(packed: bytes) -> Any:
    return msgpack.unpackb(packed, ext_hook=_from_extension, unicode_errors="surrogatepass")


def fingerprint(data: Any) -> bytes:
    """Tells whether two values are the same. It is unkeyed, so it may be stored only under a seal."""
    return hashlib.blake2b(pack(_with_sorted_keys(data)), digest_size=12).digest()


def paths_to_data(paths: Paths) -> list[Any]:
    return sorted(paths, key=repr)


def paths_from_data(data: list[Any]) -> Paths:
    return frozenset(map(tuple, data))


def _with_sorted_keys(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_sorted_keys(data[key]) for key in sorted(data)}
    if isinstance(data, list | tuple):
        return [_with_sorted_keys(item) for item in data]
    if isinstance(data, Typed):
        return _with_sorted_keys(data.value)
    return data


def _to_extension(value: Any) -> msgpack.ExtType:
    if value is UNKNOWN:
        return msgpack.ExtType(_UNKNOWN, b"")
    if isinstance(value, Decimal):
        return msgpack.ExtType(_DECIMAL, str(value).encode())
    if isinstance(value, int):
        return msgpack.ExtType(_BIG_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, signed=True))
    if isinstance(value, Typed):
        return msgpack.ExtType(_TYPED, pack([value.type, value.value]))
    raise TypeError(f"{type(value).__name__} is not a value")


def _from_extension(code: int, data: bytes) -> Any:
    if code == _UNKNOWN:
        return UNKNOWN
    if code == _DECIMAL:
        return Decimal(data.decode())
    if code == _BIG_INTEGER:
        return int.from_bytes(data, signed=True)
    if code == _TYPED:
        return Typed(*unpack(data))
    raise ValueError(f"unknown extension {code}")
