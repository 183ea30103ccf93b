"""The package `crypto/hmac`."""

import hmac

from .conversions import as_bytes

__all__ = ["MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512_224", "SHA512_256", "Sign"]

_HASHES = ("MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512", "SHA512_224", "SHA512_256")
MD5, SHA1, SHA224, SHA256, SHA384, SHA512, SHA512_224, SHA512_256 = _HASHES


def Sign(name: str, key: str | bytes, data: str | bytes) -> bytes:
    if name not in _HASHES:
        raise ValueError(f"unsupported hash function; use one of {', '.join(_HASHES)}")
    return hmac.digest(as_bytes(key), as_bytes(data), name.lower())
