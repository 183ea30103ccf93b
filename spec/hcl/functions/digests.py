"""Hashes, UUIDs and RSA."""

import hashlib
from typing import Final

from ..values.types import STRING
from ..values.value import Misfit, Value
from .encodings import as_text, from_base64, to_base64
from .signature import Site, function

DIGESTS: Final = ("md5", "sha1", "sha256", "sha512", "base64sha256", "base64sha512")


def digest(name: str, content: bytes) -> str:
    found = hashlib.new(name.removeprefix("base64"), content, usedforsecurity=False)
    return to_base64(found.digest()) if name.startswith("base64") else found.hexdigest()


def _declare_digest(name: str) -> None:
    function(STRING, returns=STRING, plain=True, name=name)(lambda text: digest(name, text.encode()))


for _name in DIGESTS:
    _declare_digest(_name)


@function(returns=STRING, takes_site=True)
def uuid(site: Site) -> Value:
    return site.scope.at_apply(site.call)


@function(STRING, STRING, returns=STRING, plain=True)
def uuidv5(namespace: str, name: str) -> str:
    import re
    import uuid

    known = {
        "dns": uuid.NAMESPACE_DNS,
        "url": uuid.NAMESPACE_URL,
        "oid": uuid.NAMESPACE_OID,
        "x500": uuid.NAMESPACE_X500,
    }
    dashed = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    if namespace not in known and not re.fullmatch(
        f"(?:urn:uuid:)?{dashed}|{{{dashed}}}|[0-9a-f]{{32}}", namespace.lower()
    ):
        raise Misfit("the namespace must be dns, url, oid, x500 or a UUID")
    return str(uuid.uuid5(known.get(namespace) or uuid.UUID(namespace.lower()), name))


@function(STRING, STRING, returns=STRING, plain=True)
def rsadecrypt(ciphertext: str, private_key: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey

    content = from_base64(ciphertext)
    is_openssh = "BEGIN OPENSSH" in private_key
    try:
        key = (serialization.load_ssh_private_key if is_openssh else serialization.load_pem_private_key)(
            private_key.encode(), None
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise Misfit("the key is not an RSA private key in PEM with no passphrase")
    # The library's own `decrypt` answers a wrong key with made-up bytes, and never with an error.
    numbers, size = key.private_numbers(), (key.key_size + 7) // 8
    padded = pow(int.from_bytes(content), numbers.d, numbers.public_numbers.n).to_bytes(size)
    padding, found, message = padded[2:].partition(b"\0")
    if len(content) > size or padded[:2] != b"\0\2" or len(padding) < 8 or not found:
        raise Misfit("this key does not decrypt it")
    return as_text(message)
