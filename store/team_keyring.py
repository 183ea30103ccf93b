"""A team's data keys, each wrapped to every member with HPKE. They are in the store, outside the events."""

import base64
import json
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from ..domain.errors import InvalidCommand, KeyUnavailable
from ..domain.events.team import Recovery
from ..domain.team.members import Team
from .keyring import Key, KeyFile, Keyring, new_scrypt_parameters, stretched

if TYPE_CHECKING:
    from .signer import Signer

TEAM_KEYRING_FORMAT = 2

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)

Wrapped = dict[str, dict[str, str]]  # by key, then by recipient


class TeamKeyring:
    """It has the methods of `Keyring`. Who the recipients are is the log's to say, never this file's."""

    is_wrapped = True
    passphrase = None  # none opens what members write, short of the one for recovery

    def __init__(
        self, file: KeyFile, team: Callable[[], Team | None], signer: "Callable[[], Signer]", earlier: Keyring
    ) -> None:
        """`earlier` is the keyring from before the team."""
        self.file = file
        self._team, self._signer, self._earlier = team, signer, earlier
        self._opened: dict[str, Key] = {}

    @property
    def ids(self) -> list[str]:
        return list(self._read())

    def key(self, key_id: str) -> Key:
        if key_id not in self._opened:
            self._opened[key_id] = self._unwrapped(key_id)
        return self._opened[key_id]

    def opens(self, key_id: str) -> bool:
        with suppress(KeyUnavailable):
            return bool(self.key(key_id))
        return False

    def add_new_key(self, team: Team | None = None) -> Key:
        team, key = team or self._team(), Key.generate()
        assert team is not None
        self._write(self._read() | {key.id: {each: _wrapped(key, each) for each in team.recipients}})
        self._opened[key.id] = key
        return key

    def share(self, keys: Collection[Key], team: Team, *, with_no_one_else: bool) -> None:
        stored = self._read()
        for key in keys:
            had = stored.get(key.id, {})
            stored[key.id] = had | {each: _wrapped(key, each) for each in team.recipients - had.keys()}
        if with_no_one_else:
            stored = {name: _only(team, each) for name, each in stored.items()}
        self._write(stored)

    def require_writable(self) -> None:
        self._write(self._read())

    def destroy(self, key_id: str) -> None:
        self._write({name: each for name, each in self._read().items() if name != key_id})
        self._opened.pop(key_id, None)
        with suppress(KeyUnavailable, OSError):  # it may need a passphrase that nobody uses any more
            if key_id in self._earlier.ids:
                self._earlier.destroy(key_id)

    def wrapped_copy(self) -> bytes | None:
        return self.file.read()

    def take_from_backup(self, wrapped: bytes | None, wanted: Collection[str]) -> None:
        team, ours = self._team(), self._read()
        if wrapped is not None and team is not None:
            theirs = {name: each for name, each in self._parsed(wrapped).items() if name in wanted}
            self._write(
                ours | {name: _only(team, each) | ours.get(name, {}) for name, each in theirs.items()}
            )

    def _unwrapped(self, key_id: str) -> Key:
        entries, team, own = self._read().get(key_id, {}), self._team(), self._signer().wrapping_key
        if (
            _recipient(own) not in entries
            and team
            and team.recovery
            and (passphrase := self._earlier.passphrase)
        ):
            own = _recovery_key(passphrase, team.recovery.scrypt)
        with suppress(KeyError, InvalidTag, ValueError):
            key = Key(_SUITE.decrypt(base64.b64decode(entries[_recipient(own)]), own, _info(key_id)))
            if key.id == key_id:
                return key
        is_member = team and team.with_key(self._signer().public_key)
        raise KeyUnavailable(
            f"key {key_id} is needed, and {self.file.name} does not hold it for you"
            + ("" if is_member else ": your signing key is not a member's"),
            hint="An admin shares the keys with `deed team add NAME ID --role ROLE`. "
            "`deed log`, `blame` and `verify` work without them.",
        )

    def _read(self) -> Wrapped:
        content = self.file.read()
        return self._parsed(content) if content else {}

    def _parsed(self, content: bytes) -> Wrapped:
        try:
            document = json.loads(content)
            if document["format"] > TEAM_KEYRING_FORMAT:
                raise KeyUnavailable(f"{self.file.name} is from a newer deed", hint="Upgrade deed.")
            return {name: dict(each) for name, each in document["members"].items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise KeyUnavailable(f"{self.file.name} is damaged", hint="`deed restore` a backup.") from None

    def _write(self, stored: Wrapped) -> None:
        self.file.write(json.dumps({"format": TEAM_KEYRING_FORMAT, "members": stored}).encode(), True)


def recovery_for(passphrase: str) -> Recovery:
    scrypt = new_scrypt_parameters()
    return Recovery(change="recovery", scrypt=scrypt, recipient=_recipient(_recovery_key(passphrase, scrypt)))


def require_usable(recipient: str) -> None:
    try:
        _wrapped(Key(os.urandom(32)), recipient)
    except ValueError:
        raise InvalidCommand("nothing can be wrapped to that identity", hint="See `deed team id`.") from None


def _recovery_key(passphrase: str, scrypt: dict[str, Any]) -> X25519PrivateKey:
    return X25519PrivateKey.from_private_bytes(stretched(passphrase, scrypt))


def _recipient(key: X25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def _wrapped(key: Key, recipient: str) -> str:
    public = X25519PublicKey.from_public_bytes(bytes.fromhex(recipient))
    return base64.b64encode(_SUITE.encrypt(key.material, public, _info(key.id))).decode()


def _only(team: Team, entries: dict[str, str]) -> dict[str, str]:
    recipients = team.recipients
    return {recipient: each for recipient, each in entries.items() if recipient in recipients}


def _info(key_id: str) -> bytes:
    return f"deed data key {key_id}".encode()
