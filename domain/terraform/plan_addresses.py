"""The Terraform address of each row of a plan: the one that an exported state would give its record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..address import Address, address_steps, format_address
from ..plans.plan import Change, Plan
from ..records.record import Mode, Record, RecordMetadata, ResourceObject
from .addresses import TerraformAddress, exported_addresses

_Metadata = dict[tuple[Mode, Address], RecordMetadata]


@dataclass(frozen=True, slots=True)
class PlanAddress:
    mode: Mode
    instance: TerraformAddress

    def __str__(self) -> str:
        local = "data." * (self.mode == "data") + str(replace(self.instance, modules=()))
        return f"{self.instance.module}.{local}".removeprefix(".")

    @property
    def order(self) -> tuple[int, str, str, str, str, str]:
        """As OpenTofu sorts: the root module first, and in each module its data sources first."""
        instance = self.instance
        key = f"{instance.key:09}" if isinstance(instance.key, int) else instance.key or ""
        return len(instance.modules), instance.module, self.mode, instance.type, instance.name, key

    def fields(self, obj: ResourceObject) -> dict[str, Any]:
        instance = self.instance
        return {
            "address": str(self),
            "mode": self.mode,
            "type": instance.type,
            "name": instance.name,
            **({} if instance.key is None else {"index": instance.key}),
            "provider_name": obj.binding.instance.source,
        }


class PlanAddresses:
    def __init__(self, plan: Plan, recorded: Mapping[Address, Record]) -> None:
        """`recorded` is the records as they were before the plan's moves."""
        metadata = _metadata_of(plan.records)
        for row in plan.changes:
            blank = RecordMetadata(
                mode=row.mode, type=row.type, provider="", provider_key="", provider_version=""
            )
            known = metadata.setdefault((row.mode, row.address), blank)
            if row.planned:
                metadata[row.mode, row.address] = known.model_copy(update={"type": row.type})
        self._now, before = _placed(metadata), _placed(_metadata_of(recorded) if plan.edits.moves else {})
        self._before = {
            new: before[recorded[old].metadata.mode, old] for old, new in plan.edits.moves.items()
        }

    def of(self, row: Change) -> PlanAddress:
        return self._now[row.mode, row.address]

    def before(self, row: Change) -> PlanAddress:
        return self._before.get(row.address) or self.of(row)


def _metadata_of(records: Mapping[Address, Record]) -> _Metadata:
    return {(record.metadata.mode, address): record.metadata for address, record in records.items()}


def _placed(metadata: _Metadata) -> dict[tuple[Mode, Address], PlanAddress]:
    managed = exported_addresses({at: each for (mode, at), each in metadata.items() if mode == "managed"})
    data = {at: each for (mode, at), each in metadata.items() if mode == "data"}
    # `data.TYPE.NAME` keeps its shape, unless that would make two addresses one.
    short = {at: _without_data_step(at, each.type) for at, each in data.items()}
    short = {at: at if name in data else name for at, name in short.items()}
    read = exported_addresses({short[at]: each for at, each in data.items()})
    return {
        **{("managed", at): PlanAddress("managed", each) for at, each in managed.items()},
        **{("data", at): PlanAddress("data", read[name]) for at, name in short.items()},
    }


def _without_data_step(address: Address, type_name: str) -> Address:
    steps = address_steps(address)
    return format_address(
        step for index, step in enumerate(steps) if steps[index : index + 2] != ("data", type_name)
    )
