"""What the server signs its cookies with, so that an open page outlives a restart."""

import hmac
import secrets
from contextlib import suppress
from pathlib import Path

from ...store.files import write_durably
from ..project.location import config_directory


def cookie_secret(root: Path, env: str | None) -> bytes:
    """It comes from the user and not from the estate, whose key may not exist yet, and may be rotated."""
    return hmac.digest(
        _users_secret(), f"deed viewer\0{root}\0{env}".encode(errors="surrogateescape"), "sha256"
    )


def _users_secret() -> bytes:
    """Their signing key. One who has never signed anything gets a file of the viewer's own, once."""
    directory = config_directory()
    own, fresh = directory / "viewer.key", secrets.token_hex(32).encode()
    for path in (own, directory / "signing.key"):
        with suppress(OSError):
            if content := path.read_bytes():
                return content
    with suppress(OSError):  # then it lasts for this run alone
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_durably(own, fresh, replace=False)
    return fresh
