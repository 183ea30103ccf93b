"""A saved plan. It holds the plan's inputs and its providers' answers, from which the same plan follows."""

import json
from collections.abc import Mapping
from dataclasses import field, fields, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import InstanceOf, StrictBytes

from ...domain.config.nodes import Snapshot
from ...domain.config.terraform_inputs import TerraformInputs
from ...domain.diff import printable
from ...domain.errors import BrokenLog, DeedError, NotFound, Refused
from ...domain.events import Position, Sealed
from ...domain.immutable import immutable
from ...domain.limits import PLAN_FILE
from ...domain.model import Model
from ...domain.plans.plan import PlanOptions
from ...domain.text_input import decoded
from ...store.files import real_path, write_durably
from ...store.store import Store
from ..project.text_files import check_format, read_bytes

PLAN_FILE_FORMAT = 1

_HINT = "Make it again with `deed plan --out`."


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


@immutable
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
    recipe: Mapping[str, Any] = field(
        default_factory=dict
    )  # of a rollback or revert, which only a proposal keeps

    def to_data(self) -> dict[str, Any]:
        """All but the header."""
        snapshot = self.snapshot
        names = (each.name for each in fields(self) if each.name not in ("header", "recipe"))
        data = {name: getattr(self, name) for name in names}
        return data | {
            "snapshot": snapshot
            and [dict(each) for each in (snapshot.files, snapshot.tags, snapshot.env, snapshot.system)],
            "options": self.options.to_data(),
            **({"terraform": snapshot.terraform.to_data()} if snapshot and snapshot.terraform else {}),
            **({"recipe": self.recipe} if self.recipe else {}),
        }

    @classmethod
    def from_data(cls, header: PlanHeader, data: dict[str, Any]) -> "SavedPlan":
        _Payload.model_validate(data)
        snapshot, options = data.pop("snapshot"), PlanOptions.from_data(data.pop("options"))
        terraform = TerraformInputs.from_data(data.pop("terraform")) if "terraform" in data else None
        return cls(header, snapshot and replace(Snapshot(*snapshot), terraform=terraform), options, **data)


_Text = InstanceOf[str]  # `str` would also take bytes, and refuse what the system gave undecoded


class _Payload(Model):
    """The sealed part's outline. Whoever has the key can seal anything."""

    snapshot: tuple[dict[_Text, _Text], dict[_Text, _Text], dict[_Text, _Text], dict[_Text, _Text]] | None
    terraform: dict[_Text, Any] | None = None  # the rest of the snapshot
    options: dict[_Text, Any]
    answers: list[tuple[_Text, _Text, StrictBytes, dict[_Text, Any]]]
    schemas: dict[_Text, dict[_Text, StrictBytes]]
    program_paths: dict[_Text, _Text]
    remote_outputs: dict[_Text, Any]
    settled: list[tuple[_Text, _Text, _Text | None]]
    warnings: list[_Text]
    policies: dict[_Text, _Text]
    recipe: dict[_Text, Any] = {}


def write_plan_file(path: Path, saved: SavedPlan, store: Store) -> None:
    document = saved.header.model_dump(mode="json") | {
        "sealed": store.sealing_key().seal(saved.to_data(), saved.header.place)
    }
    content = json.dumps(document, indent=2).encode() + b"\n"
    if len(content) > PLAN_FILE.size:
        raise DeedError(PLAN_FILE.passed_by("this plan"), hint="Save it in parts, with --only.")
    write_durably(real_path(path), content)


def read_plan_file(path: Path, store: Store) -> SavedPlan:
    content = read_bytes(path, PLAN_FILE)
    if content is None:
        raise NotFound(f"there is no file {path}", hint="`deed plan --out FILE` saves a plan.")
    try:
        text = decoded(content, str(path))
    except DeedError:
        raise _damaged(path) from None
    try:
        document = json.loads(text)
        check_format(str(path), document["format"], PLAN_FILE_FORMAT, _HINT)
        token, header = document.pop("sealed"), PlanHeader.model_validate(document)
        if header.position.estate != store.log.estate:
            theirs = (
                f"environment {printable(header.environment)}"
                if header.environment
                else f"estate {printable(header.position.estate)}"
            )
            raise Refused(
                f"{path} is a plan for {theirs}, and this is another estate", hint="Check -C and --env."
            )
        return SavedPlan.from_data(header, store.unseal(Sealed(token, header.place)))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, BrokenLog):
        raise _damaged(path) from None


def _damaged(path: Path) -> DeedError:
    return DeedError(f"{path} is not a plan file, or is damaged", hint=_HINT)
