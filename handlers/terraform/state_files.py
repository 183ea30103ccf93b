"""States and maps as files, and an estate as the states that it exports know it."""

import json
import uuid
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ...domain.objects import RemoteObject
from ...domain.terraform.state_text import BadState
from ...providers.plugin.state_json import state_json

_LARGEST_MEBIBYTES = 512


def read_text(path: Path, name: str) -> str:
    """In any encoding of Unicode. PowerShell's `>`, for one, writes UTF-16."""
    with path.open("rb") as file:
        content = file.read((_LARGEST_MEBIBYTES << 20) + 1)
    if len(content) > _LARGEST_MEBIBYTES << 20:
        raise BadState(
            f"{name} is larger than {_LARGEST_MEBIBYTES} MiB", hint="Split it with `tofu state mv`."
        )
    try:
        # Tools that each add a byte-order mark can leave several.
        return content.decode(json.detect_encoding(content)).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            raise BadState(f"{name} is cut off", hint="Copy it again.") from None
        line = content.count(b"\n", 0, error.start) + 1
        raise BadState(
            f"{name} is not UTF-8 text (see line {line})",
            hint="Save it as UTF-8. A saved plan or an archive will not do: give the plain file.",
        ) from None


def as_stored(found: RemoteObject) -> RemoteObject:
    """With its attributes as a state holds them: each dynamic value beside its type."""
    return replace(found, attributes=json.loads(state_json(found.attributes), parse_float=Decimal))


def lineage_of(estate: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, estate))
