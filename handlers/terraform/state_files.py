"""States and maps as files, and an estate as the states that it exports know it."""

import json
import uuid
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from ...domain.limits import STATE_FILE
from ...domain.providers.remote_object import RemoteObject
from ...domain.terraform.state_text import BadState
from ...domain.text_input import bytes_within, decoded
from ...providers.plugin.state_json import state_json


def read_text(path: Path, name: str) -> str:
    with path.open("rb") as file:
        return decoded(bytes_within(STATE_FILE, file, name, BadState), name, BadState)


def as_stored(found: RemoteObject) -> RemoteObject:
    """With its attributes as a state holds them: each dynamic value beside its type."""
    return replace(found, attributes=json.loads(state_json(found.attributes), parse_float=Decimal))


def lineage_of(estate: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, estate))
