"""A saved plan. It holds the plan's inputs and its providers' answers, from which the same plan follows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..domain.errors import BrokenLog, DeedError, NotFound, Refused
from ..domain.events import Position, Sealed
from ..domain.model import Model
from ..domain.nodes import Snapshot
from ..domain.plans import PlanOptions
from ..store.files import write_durably
from ..store.store import Store
from .settings import read_text

PLAN_FILE_FORMAT = 1


class PlanHeader(Model):
    """The readable part. The sealed part is bound to it, so neither can be edited."""

    format: int = PLAN_FILE_FORMAT
    txn: str
    position: Position
    created: datetime
    actor: str
    reason: str | None
    environment: str | None
    providers: dict[str, str]
    actions: tuple[tuple[str, str], ...]

    @property
    def place(self) -> str:
        return f"plan/{json.dumps(self.model_dump(mode='json'), sort_keys=True)}"


@dataclass(frozen=True, slots=True)
class SavedPlan:
    header: PlanHeader
    snapshot: Snapshot | None
    options: PlanOptions
    answers: list[Any]
    schemas: Mapping[str, Mapping[str, bytes]]
    program_paths: Mapping[str, str]
    remote_outputs: Mapping[str, Any]
    settled: list[Any]  # the resource, address and deposed key of each doubt that its reads settle
    warnings: list[str]
    policies: Mapping[str, str]  # the text of each --policy file


def write_plan_file(path: Path, saved: SavedPlan, store: Store) -> None:
    snapshot = saved.snapshot
    payload = {name: getattr(saved, name) for name in saved.__slots__ if name != "header"} | {
        "snapshot": snapshot
        and [dict(each) for each in (snapshot.files, snapshot.tags, snapshot.env, snapshot.system)],
        "options": saved.options.to_data(),
    }
    document = saved.header.model_dump(mode="json") | {
        "sealed": store.sealing_key().seal(payload, saved.header.place)
    }
    write_durably(path.resolve(), json.dumps(document, indent=2).encode() + b"\n")


def read_plan_file(path: Path, store: Store) -> SavedPlan:
    damaged = DeedError(
        f"{path} is not a plan file, or is damaged", hint="Make it again with `deed plan --out`."
    )
    try:
        text = read_text(path)
    except DeedError:
        raise damaged from None
    if text is None:
        raise NotFound(f"there is no file {path}", hint="`deed plan --out FILE` saves a plan.")
    try:
        document = json.loads(text)
        if document["format"] > PLAN_FILE_FORMAT:
            raise DeedError(
                f"{path} has format {document['format']}, from a newer deed", hint="Upgrade deed."
            )
        token, header = document.pop("sealed"), PlanHeader.model_validate(document)
        if header.position.estate != store.log.estate:
            theirs = (
                f"environment {header.environment}"
                if header.environment
                else f"estate {header.position.estate}"
            )
            raise Refused(
                f"{path} is a plan for {theirs}, and this is another estate", hint="Check -C and --env."
            )
        payload = store.open(Sealed(token, header.place))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, ValidationError, BrokenLog):
        raise damaged from None
    snapshot, options = payload.pop("snapshot"), PlanOptions.from_data(payload.pop("options"))
    return SavedPlan(header, snapshot and Snapshot(*snapshot), options, **payload)
