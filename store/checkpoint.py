"""A checkpoint: a signed note of a log's size and root, as in c2sp.org/tlog-checkpoint and signed-note."""

import base64
import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..domain.errors import BrokenLog
from ..domain.team.identity import SIGNING_PREFIX
from .signer import Signer, is_signed_by

_ED25519 = b"\x01"
_TEXT = re.compile(r"deed/([0-9a-z]{1,32})\n([1-9][0-9]{0,14})\n([A-Za-z0-9+/]{43}=)\n")
_SIGNATURE = re.compile(r"^— (\S+) ((?:[A-Za-z0-9+/]{4}){22}[A-Za-z0-9+/]{3}=)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Checkpoint:
    estate: str
    size: int  # in links
    root: str  # in base64
    note: str  # as it is kept

    @classmethod
    def signed(cls, estate: str, size: int, root: bytes, signer: Signer) -> "Checkpoint":
        origin, encoded = f"deed/{estate}", base64.b64encode(root).decode()
        text = f"{origin}\n{size}\n{encoded}\n"
        signature = _key_id(origin, signer.public_key) + base64.b64decode(signer.sign(text))
        return cls(estate, size, encoded, f"{text}\n— {origin} {base64.b64encode(signature).decode()}\n")

    @classmethod
    def parse(cls, note: str, name: str) -> "Checkpoint":
        text = _TEXT.fullmatch(note.strip().rpartition("\n\n")[0] + "\n")
        if text is None:
            raise BrokenLog(
                f"{name} is not a checkpoint, or was edited", hint="`deed checkpoint` prints one."
            )
        return cls(text[1], int(text[2]), text[3], note.strip() + "\n")

    def signer_among(self, keys: Iterable[str]) -> str | None:
        """Signatures of others, such as a witness's, are passed over."""
        text, _, signatures = self.note.rpartition("\n\n")
        found = [(name, base64.b64decode(each)) for name, each in _SIGNATURE.findall(signatures)]
        for key in keys:
            for name, signature in found:
                encoded = base64.b64encode(signature[4:]).decode()
                if signature[:4] == _key_id(name, key) and is_signed_by(key, text + "\n", encoded):
                    return key
        return None


def _key_id(name: str, key: str) -> bytes:
    raw = base64.b64decode(key.removeprefix(SIGNING_PREFIX))
    return hashlib.sha256(name.encode() + b"\n" + _ED25519 + raw).digest()[:4]
