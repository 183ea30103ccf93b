"""The keys that seal payloads. They live outside the events, so that one can be destroyed."""

import base64
import hashlib
import hmac
import json
import os
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from ..domain.errors import BrokenLog, KeyUnavailable
from ..domain.events import Event, Sealed
from ..domain.limits import KEY_FILE
from ..domain.text_input import bytes_within
from ..domain.values.packing import BlobReference, pack, unpack
from .file_locks import locked
from .files import real_path, remove_unfinished_writes, write_durably
from .patience import Patience

KEYRING_FORMAT = 1
_NONCE_BYTES = 12
_SCRYPT = {"n": 2**16, "r": 8, "p": 1}
# Small payloads, records among them, stay uncompressed: their length then says nothing of their content.
_COMPRESS_FROM = 4096
_PLAIN, _COMPRESSED = b"\x00", b"\x01"


class Key:
    def __init__(self, material: bytes) -> None:
        self.material = material
        self.id = self._derive(b"id").hex()[:12]
        self._cipher = AESGCM(self._derive(b"seal"))
        self._digest_key = self._derive(b"digest")

    @classmethod
    def generate(cls) -> "Key":
        return cls(os.urandom(32))

    def seal(self, data: Any, place: str) -> str:
        return self.seal_packed(pack(data), place)

    def seal_packed(self, packed: bytes, place: str) -> str:
        framed = _COMPRESSED + zlib.compress(packed, 1) if len(packed) >= _COMPRESS_FROM else _PLAIN + packed
        return f"{self.id}:{_encrypt(self._cipher, framed, place.encode())}"

    def open(self, sealed: Sealed, resolve: Callable[[BlobReference], Any] | None = None) -> Any:
        try:
            framed = _decrypt(self._cipher, sealed.token.partition(":")[2], sealed.place.encode())
        except (InvalidTag, ValueError):
            raise BrokenLog(
                f"the sealed data at {sealed.place} was altered, or belongs elsewhere",
                hint="Run `deed verify`. If the log is sound, `deed rebuild` mends the projections.",
            ) from None
        return unpack(zlib.decompress(framed[1:]) if framed[:1] == _COMPRESSED else framed[1:], resolve)

    def digest(self, content: bytes) -> str:
        return hmac.digest(self._digest_key, content, hashlib.sha256).hex()[:32]

    def _derive(self, purpose: bytes) -> bytes:
        return hmac.digest(self.material, b"deed " + purpose, hashlib.sha256)


@dataclass(frozen=True)
class KeyFile:
    """Where a keyring's bytes are kept."""

    name: str  # for messages
    read: Callable[[], bytes | None]
    write: Callable[[bytes, bool], None]  # with whether the content is wrapped
    sweep: Callable[[], None] = lambda: None  # removes the copies that a killed write left behind
    # Several estates may share a file, and the commit lock keeps out only its own estate's writers.
    lock: Callable[[], AbstractContextManager[None]] = nullcontext

    @classmethod
    def at(cls, path: Path, patience: Patience | None = None) -> "KeyFile":
        def write(content: bytes, is_wrapped: bool) -> None:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_durably(real_path(path), content)

        def read() -> bytes | None:
            if not path.exists():
                return None
            with path.open("rb") as file:
                return bytes_within(KEY_FILE, file, str(path), KeyUnavailable)

        def lock() -> AbstractContextManager[None]:
            real = real_path(path)
            return locked(real.parent / f".{real.name}.lock", patience)

        return cls(str(path), read, write, lambda: remove_unfinished_writes(real_path(path)), lock)


class Keyring:
    """Reads its file only when a key is first needed, so auditing works without it."""

    def __init__(self, file: KeyFile, passphrase: str | Callable[[], str | None] | None) -> None:
        self.file = file
        self._passphrase = passphrase

    @property
    def passphrase(self) -> str | None:
        """A program that gives it is run only once it is needed."""
        if callable(self._passphrase):
            self._passphrase = self._passphrase()
        return self._passphrase

    @passphrase.setter
    def passphrase(self, given: str) -> None:
        self._passphrase = given

    @property
    def is_wrapped(self) -> bool:
        document = self._document()
        return document is not None and "wrapped" in document

    @property
    def ids(self) -> list[str]:
        return list(self._keys)

    def key(self, key_id: str) -> Key:
        try:
            if key_id not in self._keys:
                del self._keys  # someone may have rotated since the file was read
            return self._keys[key_id]
        except KeyError:
            state = f"holds only {', '.join(self._keys)}" if self._keys else "does not exist"
            raise KeyUnavailable(
                f"key {key_id} is needed, and {self.file.name} {state}",
                hint="Put the estate's key file back, or name it in DEED_KEY_FILE. "
                "`deed log`, `blame` and `verify` work without it.",
            ) from None
        except KeyUnavailable as error:
            raise KeyUnavailable(f"key {key_id} is needed, and {error.what}", hint=error.hint) from None

    def add_new_key(self) -> Key:
        with self._editing():
            wrap = self.is_wrapped or (not self._keys and self.passphrase is not None)
            key = Key.generate()
            self._save({**self._keys, key.id: key}, self.passphrase if wrap else None)
        return key

    def require_writable(self) -> None:
        with self.file.lock():
            if (content := self.file.read()) is not None:
                self.file.write(content, self.is_wrapped)

    def destroy(self, key_id: str) -> None:
        with self._editing():
            kept = {name: key for name, key in self._keys.items() if name != key_id}
            self._save(kept, self.passphrase if self.is_wrapped else None)

    def wrap(self, passphrase: str) -> None:
        with self._editing():
            self._save(self._keys, passphrase)
        self._passphrase = passphrase

    def wrapped_copy(self) -> bytes | None:
        """The keyring in a form that is fit for a backup, if there is a passphrase to wrap it with."""
        if self.is_wrapped:
            return self.file.read()
        vars(self).pop("_keys", None)
        return _serialised(self._keys, self.passphrase) if self.passphrase and self._keys else None

    def take_from_backup(self, wrapped: bytes | None, wanted: Collection[str]) -> None:
        """Adds the wanted keys that are not here. Those that the log calls erased are not among them."""
        if wrapped is None:
            return
        backup = Keyring(KeyFile(self.file.name, lambda: wrapped, self.file.write), self.passphrase)
        try:
            theirs = {name: key for name, key in backup._keys.items() if name in wanted}
            with self._editing():
                self._save(theirs | self._keys, self.passphrase)
        except KeyUnavailable:
            if self.file.read() is None:  # it stays wrapped, for whoever has the passphrase
                self.file.write(wrapped, True)

    def opens(self, key_id: str) -> bool:
        try:
            return bool(self.key(key_id))
        except KeyUnavailable:
            return False

    @contextmanager
    def _editing(self) -> Iterator[None]:
        with self.file.lock():
            self.file.sweep()
            vars(self).pop("_keys", None)  # so that a key which another process has added is not lost
            yield

    def _save(self, keys: dict[str, Key], passphrase: str | None) -> None:
        self.file.write(_serialised(keys, passphrase), passphrase is not None)
        self._keys = keys

    def _document(self) -> dict[str, Any] | None:
        try:
            content = self.file.read()
            document = None if content is None else json.loads(content)
            if document is not None and document["format"] > KEYRING_FORMAT:
                raise KeyUnavailable(
                    f"{self.file.name} has format {document['format']}, from a newer deed",
                    hint="Upgrade deed.",
                )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self._unreadable(error) from None
        return document

    @cached_property
    def _keys(self) -> dict[str, Key]:
        document = self._document()
        try:
            if document is None:
                return {}
            materials = self._unwrap(document) if "wrapped" in document else document["keys"]
            keys = [Key(base64.b64decode(material, validate=True)) for material in materials]
        except (ValueError, KeyError, TypeError) as error:
            raise self._unreadable(error) from None
        return {key.id: key for key in keys}

    def _unwrap(self, document: dict[str, Any]) -> list[str]:
        hint = "Set DEED_PASSPHRASE to the passphrase that wraps it, or DEED_PASSPHRASE_COMMAND."
        if self.passphrase is None:
            raise KeyUnavailable(f"{self.file.name} is wrapped with a passphrase", hint=hint)
        try:
            cipher = _wrapping_cipher(self.passphrase, document["scrypt"])
            return json.loads(_decrypt(cipher, document["wrapped"], b"deed keyring"))
        except InvalidTag:
            raise KeyUnavailable(f"the passphrase does not open {self.file.name}", hint=hint) from None

    def _unreadable(self, error: Exception) -> KeyUnavailable:
        cause, hint = "it is not a deed key file", "Restore it from a copy."
        if isinstance(error, OSError):
            cause, hint = error.strerror, "Check the path and its permissions."
        return KeyUnavailable(f"{self.file.name} cannot be read: {cause}", hint=hint)


def sealing_key_of(stored: Event) -> str:
    return key_id_of(stored.payload.token)


def key_id_of(token: str) -> str:
    return token.partition(":")[0]


def _serialised(keys: dict[str, Key], passphrase: str | None) -> bytes:
    materials = [base64.b64encode(key.material).decode() for key in keys.values()]
    document: dict[str, Any] = {"format": KEYRING_FORMAT}
    if passphrase is None:
        document["keys"] = materials
    else:
        document["scrypt"] = new_scrypt_parameters()
        cipher = _wrapping_cipher(passphrase, document["scrypt"])
        document["wrapped"] = _encrypt(cipher, json.dumps(materials).encode(), b"deed keyring")
    return json.dumps(document, indent=2).encode() + b"\n"


def new_scrypt_parameters() -> dict[str, Any]:
    return {**_SCRYPT, "salt": os.urandom(16).hex()}


def stretched(passphrase: str, scrypt: dict[str, Any]) -> bytes:
    derivation = Scrypt(bytes.fromhex(scrypt["salt"]), 32, scrypt["n"], scrypt["r"], scrypt["p"])
    return derivation.derive(passphrase.encode(errors="surrogateescape"))


def _wrapping_cipher(passphrase: str, scrypt: dict[str, Any]) -> AESGCM:
    return AESGCM(stretched(passphrase, scrypt))


def _encrypt(cipher: AESGCM, plain: bytes, bound_to: bytes) -> str:
    nonce = os.urandom(_NONCE_BYTES)
    return base64.b64encode(nonce + cipher.encrypt(nonce, plain, bound_to)).decode()


def _decrypt(cipher: AESGCM, text: str, bound_to: bytes) -> bytes:
    raw = base64.b64decode(text)
    return cipher.decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], bound_to)
