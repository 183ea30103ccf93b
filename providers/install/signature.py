"""Detached OpenPGP signatures."""

import contextlib
from collections.abc import Iterable

from pysequoia import Cert, Sig, verify


def is_signed_by(document: bytes, signature: bytes, armored_keys: Iterable[str]) -> bool:
    """Whether one of the keys made the signature. A key that has since expired still counts."""
    certificates = []
    for key in armored_keys:
        with contextlib.suppress(RuntimeError):  # one unreadable key does not spoil the others
            certificates += Cert.split_bytes(key.encode())
    try:
        verified = verify(document, store=lambda _ids: certificates, signature=Sig.from_bytes(signature))
    except RuntimeError:
        return False
    return bool(verified.valid_sigs)
