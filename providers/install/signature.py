"""Detached OpenPGP signatures.

The registry itself vouches for the keys, and publishers let theirs expire or renew them long after a release.
So, as in OpenTofu, what counts is that the key made the signature, and not the key's dates.
"""

import contextlib
from collections.abc import Iterable

from openpgp.composed import DetachedSignature, SignedPublicKey

_BROKEN_HASHES = ("md5",)


def is_signed_by(document: bytes, signature: bytes, armored_keys: Iterable[str]) -> bool:
    keys: list[SignedPublicKey] = []
    for armored in armored_keys:
        with contextlib.suppress(ValueError):  # one unreadable key does not spoil the others
            keys += SignedPublicKey.from_armor_many(armored)[0]
    keys = [key for key in keys if not key.details.revocation_signatures]
    return any(_holds(found, key, document) for found in _signatures(signature) for key in keys)


def _signatures(written: bytes) -> list[DetachedSignature]:
    try:
        if written.lstrip().startswith(b"-----BEGIN"):
            return DetachedSignature.from_armor_many(written.decode())[0]
        return DetachedSignature.from_bytes_many(written)
    except ValueError:
        return []


def _holds(signature: DetachedSignature, key: SignedPublicKey, document: bytes) -> bool:
    # Other types of signature, such as those within a key, do not cover a document.
    if (
        signature.signature.typ() not in ("binary", "text")
        or signature.signature.hash_alg() in _BROKEN_HASHES
    ):
        return False
    if _may_be_by_a_revoked_subkey(signature, key):
        return False
    try:
        signature.verify(key, document)
    except ValueError:
        return False
    return True


def _may_be_by_a_revoked_subkey(signature: DetachedSignature, key: SignedPublicKey) -> bool:
    """`verify` tries each subkey that the signature names, or all if it names none."""
    issuers = {*signature.signature.issuer_key_id(), *signature.signature.issuer_fingerprint()}
    return any(
        not issuers or not issuers.isdisjoint((subkey.key.key_id, subkey.key.fingerprint))
        for subkey in key.public_subkeys
        if any(each.typ() == "subkey-revocation" for each in subkey.signatures)
    )
