"""The package `crypto/md5`."""

import hashlib

from .conversions import as_bytes

__all__ = ["BlockSize", "Size", "Sum"]

BlockSize = 64
Size = 16


def Sum(data: str | bytes) -> bytes:
    return hashlib.new("md5", as_bytes(data)).digest()
