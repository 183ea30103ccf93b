"""A member's public identity, as one line: the key that signs, and the key that data keys are wrapped to."""

import base64
import hashlib
from contextlib import suppress
from dataclasses import dataclass

from ..errors import InvalidCommand

SIGNING_PREFIX = "ed25519:"
_PREFIX = "deed-id:"


@dataclass(frozen=True, slots=True)
class PublicIdentity:
    signing: bytes
    wrapping: bytes

    @classmethod
    def parse(cls, text: str) -> "PublicIdentity":
        with suppress(ValueError):
            raw = base64.urlsafe_b64decode(text.strip().removeprefix(_PREFIX))
            if len(raw) > 64 and str(identity := cls(raw[:32], raw[32:64])) == text.strip():
                return identity
        # It is not repeated, since it may be a private key.
        raise InvalidCommand(
            "that is not a member's identity, or it is mistyped",
            hint=f"Have them run `deed team id`. It prints one line, which starts with {_PREFIX}",
        )

    @property
    def signing_key(self) -> str:
        """As the chain's links name it."""
        return SIGNING_PREFIX + base64.b64encode(self.signing).decode()

    @property
    def recipient(self) -> str:
        return self.wrapping.hex()

    def __str__(self) -> str:
        keys = self.signing + self.wrapping
        return _PREFIX + base64.urlsafe_b64encode(keys + hashlib.sha256(keys).digest()[:5]).decode()
