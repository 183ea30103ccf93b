"""The package `crypto/sha256`."""

import hashlib

from .conversions import as_bytes

__all__ = ["BlockSize", "Size", "Size224", "Sum224", "Sum256"]

BlockSize = 64
Size = 32
Size224 = 28


def Sum224(data: str | bytes) -> bytes:
    return hashlib.new("sha224", as_bytes(data)).digest()


def Sum256(data: str | bytes) -> bytes:
    return hashlib.new("sha256", as_bytes(data)).digest()
