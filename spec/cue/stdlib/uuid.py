"""The package `uuid`."""

import hashlib
import re
import uuid

from .conversions import as_bytes

__all__ = ["MD5", "SHA1", "URN", "FromInt", "Parse", "ToInt", "Valid", "Variant", "Version", "ns", "variants"]

ns = {
    "DNS": str(uuid.NAMESPACE_DNS),
    "URL": str(uuid.NAMESPACE_URL),
    "OID": str(uuid.NAMESPACE_OID),
    "X500": str(uuid.NAMESPACE_X500),
    "Nil": str(uuid.UUID(int=0)),
}
variants = {"Invalid": 0, "RFC4122": 1, "Reserved": 2, "Microsoft": 3, "Future": 4}

_DASHED = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_FORMS = re.compile(f"(?:urn:uuid:)?({_DASHED})|.({_DASHED}).|([0-9a-f]{{32}})", re.I | re.S | re.A)


def _parse(text: str) -> uuid.UUID:
    found = _FORMS.fullmatch(text) if text.isascii() else None
    if found is None:
        raise ValueError("invalid UUID format")
    return uuid.UUID(found[1] or found[2] or found[3])


def Valid(text: str) -> bool:
    _parse(text)
    return True


def Parse(text: str) -> str:
    return str(_parse(text))


def URN(text: str) -> str:
    return _parse(text).urn


def FromInt(number: int) -> str:
    return str(uuid.UUID(int=abs(number)))


def ToInt(text: str) -> int:
    """`cue` reads the text's own bytes as the number, so this does not undo `FromInt`."""
    if len(text) > 45:
        raise ValueError("invalid UUID length")
    return int.from_bytes(text.encode())


def Variant(text: str) -> int:
    names = {uuid.RFC_4122: 1, uuid.RESERVED_NCS: 2, uuid.RESERVED_MICROSOFT: 3, uuid.RESERVED_FUTURE: 4}
    return names[_parse(text).variant]


def Version(text: str) -> int:
    return _parse(text).bytes[6] >> 4


def _hashed(name: str, version: int, space: str, data: str | bytes) -> str:
    digest = hashlib.new(name, _parse(space).bytes + as_bytes(data)).digest()
    return str(uuid.UUID(bytes=digest[:16], version=version))


def MD5(space: str, data: str | bytes) -> str:
    return _hashed("md5", 3, space, data)


def SHA1(space: str, data: str | bytes) -> str:
    return _hashed("sha1", 5, space, data)
