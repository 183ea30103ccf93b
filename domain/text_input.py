"""The text of a file, however an editor or a shell on any system saved it."""

import io
import json
import os
from typing import BinaryIO

from .errors import DeedError, SourcePosition
from .limits import MIB, SizeLimit


def bytes_within(limit: SizeLimit, file: BinaryIO, name: str, error: type[DeedError] = DeedError) -> bytes:
    """A file that tells its size is refused unread, and a pipe as soon as it is too long."""
    chunks: list[bytes] = []
    size = 0
    if file.seekable():
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
    read = 0
    while max(size, read) <= limit.size:
        if not (chunk := file.read(MIB)):
            return b"".join(chunks)
        chunks.append(chunk)
        read += len(chunk)
    raise error(limit.passed_by(name), hint="Check that it is the right file. docs/limits.md has the limits.")


def decoded(content: bytes, name: str, error: type[DeedError] = DeedError) -> str:
    """UTF-8, UTF-16 or UTF-32, marked or not, as text whose lines end in a line feed alone."""
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as fault:
        before = fault.object[: fault.start].decode(fault.encoding)
        raise _refusal(error, f"{name} is not UTF-8 text", name, before) from None
    if "\0" in text:
        raise _refusal(error, f"{name} is not text: it holds a zero byte", name, text.partition("\0")[0])
    return text


def _refusal(error: type[DeedError], what: str, name: str, before: str) -> DeedError:
    line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
    hint = "Save it with the encoding UTF-8."
    if os.path.isabs(name):
        return error(f"{what} (see line {line})", hint=hint)
    return error(what, where=[SourcePosition(name, line, column)], hint=hint)
