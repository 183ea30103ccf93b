"""The Ed25519 key with which an actor signs their commits."""

import base64
import hmac
import os
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from ..domain.errors import KeyUnavailable
from ..domain.limits import KEY_FILE
from ..domain.team.identity import SIGNING_PREFIX, PublicIdentity
from ..domain.text_input import bytes_within, decoded
from .files import write_durably

_HINT = "Set DEED_SIGNING_KEY to an Ed25519 key, or its file: `openssl genpkey -algorithm ed25519` makes one."


class Signer:
    def __init__(self, actor: str, key: Ed25519PrivateKey) -> None:
        self.actor = actor
        self.public_key = SIGNING_PREFIX + base64.b64encode(key.public_key().public_bytes_raw()).decode()
        self._key = key

    @classmethod
    def load(cls, actor: str, given: str | None, config_directory: Path) -> "Signer":
        """`given` is a key, or the path of one. Without it, the user's own is used, and made on first use."""
        if given and ("-----BEGIN" in given or _is_seed(given)):
            return cls(actor, _parse(given, "DEED_SIGNING_KEY"))
        path = Path(os.path.expanduser(given)) if given else config_directory / "signing.key"
        # What was given may be a mistyped key, so it is never repeated.
        name = "the file that DEED_SIGNING_KEY names" if given else str(path)
        try:
            if not given and not path.exists():
                config_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                seed = base64.b64encode(Ed25519PrivateKey.generate().private_bytes_raw())
                with suppress(FileExistsError):  # another process got there first
                    write_durably(path, seed + b"\n", replace=False)
            with path.open("rb") as file:
                content = bytes_within(KEY_FILE, file, name, KeyUnavailable)
            return cls(actor, _parse(decoded(content, name, KeyUnavailable), name))
        except OSError as error:
            raise KeyUnavailable(f"no signing key: {name}: {error.strerror}", hint=_HINT) from None

    @property
    def wrapping_key(self) -> X25519PrivateKey:
        """Derived, so that one private key is all that a member must keep."""
        return X25519PrivateKey.from_private_bytes(
            hmac.digest(self._key.private_bytes_raw(), b"deed wrapping key", "sha256")
        )

    @property
    def identity(self) -> PublicIdentity:
        return PublicIdentity(
            *(each.public_key().public_bytes_raw() for each in (self._key, self.wrapping_key))
        )

    def sign(self, message: str) -> str:
        return base64.b64encode(self._key.sign(message.encode())).decode()


def is_signed_by(public_key: str, message: str, signature: str) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key.removeprefix(SIGNING_PREFIX)))
        key.verify(base64.b64decode(signature, validate=True), message.encode())
    except (InvalidSignature, ValueError):
        return False
    return True


def _is_seed(text: str) -> bool:
    try:
        return len(base64.b64decode(text.strip(), validate=True)) == 32
    except ValueError:
        return False


def _parse(text: str, name: str) -> Ed25519PrivateKey:
    if _is_seed(text):
        return Ed25519PrivateKey.from_private_bytes(base64.b64decode(text))
    from cryptography.hazmat.primitives import serialization

    is_ssh = "OPENSSH" in text
    load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        if isinstance(key := load(text.encode(), None), Ed25519PrivateKey):
            return key
    raise KeyUnavailable(f"{name} is not an unencrypted Ed25519 private key", hint=_HINT)
