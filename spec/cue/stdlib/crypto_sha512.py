"""The package `crypto/sha512`."""

import hashlib

from .conversions import as_bytes

__all__ = [
    "BlockSize",
    "Size",
    "Size224",
    "Size256",
    "Size384",
    "Sum384",
    "Sum512",
    "Sum512_224",
    "Sum512_256",
]

BlockSize = 128
Size = 64
Size224 = 28
Size256 = 32
Size384 = 48


def Sum384(data: str | bytes) -> bytes:
    return hashlib.new("sha384", as_bytes(data)).digest()


def Sum512(data: str | bytes) -> bytes:
    return hashlib.new("sha512", as_bytes(data)).digest()


def Sum512_224(data: str | bytes) -> bytes:
    return hashlib.new("sha512_224", as_bytes(data)).digest()


def Sum512_256(data: str | bytes) -> bytes:
    return hashlib.new("sha512_256", as_bytes(data)).digest()
