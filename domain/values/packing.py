"""Values as bytes, for sealing and for digests. This is a stored format: add to it, never change it."""

import hashlib
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

import msgpack

from ..immutable import immutable
from ..limits import DATA_DEPTH
from .value import UNKNOWN, Paths, Typed, with_sorted_keys

_UNKNOWN, _DECIMAL, _BIG_INTEGER, _TYPED, _BLOB = range(5)


@immutable
class BlobReference:
    """Stands for a value that is stored elsewhere."""

    digest: str
    is_text: bool  # the blob is the text's own UTF-8, as a file's is. Any other value is packed.


def pack(data: Any) -> bytes:
    """Values, bytes, and tuples, which come back as lists."""
    return msgpack.packb(data, default=_to_extension, unicode_errors="surrogatepass") or b""


def unpack(packed: bytes, resolve: Callable[[BlobReference], Any] | None = None) -> Any:
    """Raises `ValueError` for bytes that `pack` did not give."""
    return _unpack(packed, partial(_from_extension, resolve, 0))


def fingerprint(data: Any) -> bytes:
    """Tells whether two values are the same. It is unkeyed, so it may be stored only under a seal."""
    return hashlib.blake2b(pack(with_sorted_keys(data)), digest_size=12).digest()


def paths_to_data(paths: Paths) -> list[Any]:
    return sorted(paths, key=repr)


def paths_from_data(data: list[Any]) -> Paths:
    return frozenset(map(tuple, data))


def _unpack(packed: bytes, from_extension: Callable[[int, bytes], Any]) -> Any:
    return msgpack.unpackb(packed, ext_hook=from_extension, unicode_errors="surrogatepass")


def _to_extension(value: Any) -> msgpack.ExtType:
    if value is UNKNOWN:
        return msgpack.ExtType(_UNKNOWN, b"")
    if isinstance(value, Decimal):
        return msgpack.ExtType(_DECIMAL, str(value).encode())
    if isinstance(value, int):
        return msgpack.ExtType(_BIG_INTEGER, value.to_bytes(value.bit_length() // 8 + 1, signed=True))
    if isinstance(value, Typed):
        return msgpack.ExtType(_TYPED, pack([value.type, value.value]))
    if isinstance(value, BlobReference):
        return msgpack.ExtType(_BLOB, bytes([value.is_text]) + value.digest.encode())
    raise TypeError(f"{type(value).__name__} is not a value")


def _from_extension(
    resolve: Callable[[BlobReference], Any] | None, depth: int, code: int, data: bytes
) -> Any:
    if code == _UNKNOWN:
        return UNKNOWN
    if code == _DECIMAL:
        try:
            return Decimal(data.decode())
        except InvalidOperation:
            raise ValueError("not a number") from None
    if code == _BIG_INTEGER:
        return int.from_bytes(data, signed=True)
    if code == _BLOB and resolve and data:
        return resolve(BlobReference(data[1:].decode(), bool(data[0])))
    # Each level takes tens of kilobytes of the C stack, whose end is a crash and not an exception.
    if code == _TYPED and depth < DATA_DEPTH:
        match _unpack(data, partial(_from_extension, resolve, depth + 1)):
            case [form, value]:
                return Typed(form, value)
    raise ValueError(f"extension {code} cannot be read")
