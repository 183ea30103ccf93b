"""Searching for secrets, in the forms that they take when they are passed on."""

import base64
import bz2
import hashlib
import io
import json
import lzma
import zipfile
import zlib
from contextlib import suppress
from functools import cache
from urllib.parse import quote, quote_plus

_UNPACKERS = (lambda data: zlib.decompress(data, 47), bz2.decompress, lzma.decompress)  # 47: zlib or gzip


@cache
def spellings(secret):
    """In lower case, as is what they are sought in."""
    raw = secret.encode()
    texts = [secret, secret[:16], secret[-16:], json.dumps(secret)[1:-1], raw.hex()]
    texts += [quote(raw, safe=""), quote_plus(raw)]
    texts += [hashlib.new(name, raw).hexdigest() for name in ("md5", "sha1", "sha256")]
    for offset, skipped in enumerate((0, 2, 3)):  # base64 depends on where in a group of three it starts
        middle = base64.b64encode(bytes(offset) + raw).decode()[skipped : (offset + len(raw)) * 4 // 3]
        texts += [middle, middle.replace("+", "-").replace("/", "_")]
    return {form.lower() for form in (*map(str.encode, texts), secret.encode("utf-16-le"))}


def leaks(secrets, content):
    """The names of the secrets that the text or bytes hold."""
    layers = [layer.lower() for layer in _layers(content.encode() if isinstance(content, str) else content)]
    return [
        name
        for name, secret in secrets.items()
        if any(form in layer for form in spellings(secret) for layer in layers)
    ]


def _layers(content):
    yield content
    for unpack in _UNPACKERS if content else ():
        with suppress(zlib.error, lzma.LZMAError, OSError, ValueError):
            yield from _layers(unpack(content))
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in archive.namelist():
                yield from _layers(archive.read(name))
