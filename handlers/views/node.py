"""All that the inspector shows of one node or module."""

from typing import Any

from ...domain.address import Address, is_within
from ...domain.errors import NotFound
from ...domain.graph import reachable, reversed_edges
from ...domain.records.record import Record
from ...domain.state.history import RecordRow
from ...domain.values.schema import Block
from ...domain.values.shapes import implied_type
from .graph import described_lock, doubts, holds, modules_above
from .history import blame, change_between, history
from .recorded import Recorded
from .redaction import Side
from .schemas import type_name
from .shown_values import Shown
from .spec_view import Declared
from .timeline import described
from .view_model import Moment, ViewModel

_MOST_REACHED = 200


def node(model: ViewModel, address: Address, moment: Moment) -> dict[str, Any]:
    recorded, rows, is_now = model.recorded, model.rows(moment.at), moment.at is None
    row, change = rows.get(address), None
    if recorded and moment.at is not None:
        since = moment.at - 1 if moment.since is None else moment.since
        change = {"action": "no-op", "attributes": []}
        if found := recorded.differences(since, moment.at).get(address):
            change = change_between(model, recorded, found.before, found.after) | {"action": found.action}
            row = row or (RecordRow(found.before) if found.before else None)
    elif model.planned:
        change = model.planned.change(address, model.planned_block(address), model.withholder)
    kind = model.kind_of(address, row) if row or is_now else None
    in_doubt = [doubt for doubt in doubts(model) if doubt["address"] == address and is_now]
    if not (kind or in_doubt or (is_now and model.planned and address in model.planned.rows)):
        return _module(model, address, moment)
    resource = row.step.event.resource if row else recorded and recorded.store.history.resource_at(address)
    resource = resource or next((doubt["resource"] for doubt in in_doubt), None)
    locks = recorded.locks if recorded and is_now else ()
    return {
        "address": address,
        "resource": resource,
        "provider": kind and kind[0],
        "record": _record(model, recorded, row, is_now) if recorded and row else None,
        "locks": [described_lock(model, lock) for lock in locks if holds(lock, address)],
        "in_doubt": in_doubt,
        "reaches": _reaches(address, rows),
        "source": _source(model, address, row, is_now),
        "schema": kind and model.schemas.rows(*kind),
        "history": history(model, recorded, resource) if recorded and resource else None,
        "change": change,
    }


def _module(model: ViewModel, path: Address, moment: Moment) -> dict[str, Any]:
    declared = model.declared if moment.at is None else None
    earlier = moment.since if moment.since is not None else moment.at and moment.at - 1
    rows = model.rows(moment.at) | (model.rows(earlier) if earlier is not None else {})
    row = next((row for address, row in rows.items() if is_within(address, path)), None)
    if declared is None or not any(is_within(address, path) for address in declared.nodes):
        if row is None:
            raise NotFound(f"nothing is declared or recorded at {path}", hint="It may have been removed.")
        declared = _explaining(model, row)
    return {"address": path, "module": True, "source": _module_blocks(declared, path) if declared else []}


def _record(model: ViewModel, recorded: Recorded, row: RecordRow, is_now: bool) -> dict[str, Any]:
    version, record = row.step.event, recorded.record(row.step.event)
    assert version.metadata is not None
    shown = {"provider_version", "tainted", "prevent_destroy", "create_before_destroy", "deposed"}
    return version.metadata.model_dump(include=shown) | {
        "revision": version.revision,
        "applied_at": row.applied_at,
        "read_at": row.read_at,
        "written_by": described(model, recorded.transaction(version.txn)),
        "sealed": record is None,
        "attributes": _attributes(model, recorded, record, row) if record else [],
        "drift": _drift(model, recorded, record) if record and is_now else None,
    }


def _attributes(model: ViewModel, recorded: Recorded, record: Record, row: RecordRow) -> list[dict[str, Any]]:
    if record.current is None:
        return []
    block = model.schemas.of_record(record)
    values = model.withholder.attributes(block, record.current.object.attributes, record.current.secret)
    types = implied_type(block).attributes if block else {}
    for name, attribute in block.attributes.items() if block else ():
        if attribute.write_only:
            values[name] = {"withheld": "write-only"}
    blamed = blame(model, recorded, row.step, values)
    return [
        {
            "name": name,
            "type": type_name(types[name]) if name in types else "unknown",
            "group": _group(block, name, value),
            "value": value,
            "blame": blamed.get(name),
        }
        for name, value in sorted(values.items())
    ]


def _group(block: Block | None, name: str, value: Shown) -> str:
    if "withheld" in value:
        return "sensitive"
    if value["kind"] == "null":
        return "unset"
    attribute = block.attributes.get(name) if block else None
    return "computed" if attribute and not (attribute.required or attribute.optional) else "arguments"


def _drift(model: ViewModel, recorded: Recorded, record: Record) -> dict[str, Any] | None:
    mark, found = recorded.marks.get(record.address), recorded.observed(record.address)
    if mark is None:
        return None
    changes = []
    if found and isinstance(found.value, dict) and record.current:
        block, marked = model.schemas.of_record(record), found.secret | record.current.secret
        changes = model.withholder.changes(
            Side(block, record.attributes), Side(block, found.value), mark.seen.attributes, marked
        )
    found_by = described(model, recorded.transaction(mark.seen.txn))
    return {"status": mark.seen.status, "since": mark.since, "found_by": found_by, "attributes": changes}


def _reaches(address: Address, rows: dict[Address, RecordRow]) -> dict[str, Any]:
    edges = {at: metadata.dependencies for at, row in rows.items() if (metadata := row.step.event.metadata)}
    dependents = reversed_edges(edges)
    found = sorted(reachable([address], lambda at: dependents.get(at, ())) - {address})
    return {"addresses": found[:_MOST_REACHED], "more": len(found[_MOST_REACHED:])}


def _source(model: ViewModel, address: Address, row: RecordRow | None, is_now: bool) -> list[dict[str, Any]]:
    """From today's spec, or else from the one that last changed the record."""
    declared, is_old = model.declared, False
    if not is_now or declared is None or address not in declared.nodes:
        declared, is_old = row and _explaining(model, row), True
    if not declared or address not in declared.nodes:
        return []
    blocks = declared.block("resource", declared.nodes[address].position)
    above = modules_above(address)
    # A plain struct says little: the nearest module with a definition is the one that was instantiated.
    instantiated = (each for each in above if each in declared.declaration.calls or declared.places(each)[1])
    if module := next(instantiated, above[0] if above else None):
        blocks += _module_blocks(declared, module)
    return [block | {"old": is_old} for block in blocks]


def _module_blocks(declared: Declared, path: Address) -> list[dict[str, Any]]:
    instance, definition = declared.places(path)
    blocks = declared.block("instance", instance) + declared.block("definition", definition)
    return [block | {"module": path} for block in blocks]


def _explaining(model: ViewModel, row: RecordRow) -> Declared | None:
    metadata = row.step.event.metadata
    return model.declared_by(metadata.snapshot) if metadata and metadata.snapshot else None
