"""The package `crypto/ed25519`."""

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from .conversions import as_bytes

__all__ = ["PublicKeySize", "Valid"]

PublicKeySize = 32


def Valid(public_key: str | bytes, message: str | bytes, signature: str | bytes) -> bool:
    key = as_bytes(public_key)
    if len(key) != PublicKeySize:
        raise ValueError(f"the public key must be {PublicKeySize} bytes")
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(as_bytes(signature), as_bytes(message))
    except InvalidSignature:
        return False
    return True
