"""The package `crypto/sha1`."""

import hashlib

from .conversions import as_bytes

__all__ = ["BlockSize", "Size", "Sum"]

BlockSize = 64
Size = 20


def Sum(data: str | bytes) -> bytes:
    return hashlib.new("sha1", as_bytes(data)).digest()
