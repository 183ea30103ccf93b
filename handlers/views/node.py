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


def node(picture: ViewModel, address: Address, moment: Moment) -> dict[str, Any]:
    recorded, rows, is_now = picture.recorded, picture.rows(moment.at), moment.at is None
    row, change = rows.get(address), None
    if recorded and moment.at is not None:
        since = moment.at - 1 if moment.since is None else moment.since
        change = {"action": "no-op", "attributes": []}
        if found := recorded.differences(since, moment.at).get(address):
            change = change_between(picture, recorded, found.before, found.after) | {"action": found.action}
            row = row or (RecordRow(found.before) if found.before else None)
    elif picture.planned:
        change = picture.planned.change(address, picture.planned_block(address), picture.withholder)
    kind = picture.kind_of(address, row) if row or is_now else None
    in_doubt = [doubt for doubt in doubts(picture) if doubt["address"] == address and is_now]
    if not (kind or in_doubt or (is_now and picture.planned and address in picture.planned.rows)):
        return _module(picture, address, moment)
    resource = row.step.event.resource if row else recorded and recorded.store.history.resource_at(address)
    resource = resource or next((doubt["resource"] for doubt in in_doubt), None)
    locks = recorded.locks if recorded and is_now else ()
    return {
        "address": address,
        "resource": resource,
        "provider": kind and kind[0],
        "record": _record(picture, recorded, row, is_now) if recorded and row else None,
        "locks": [described_lock(picture, lock) for lock in locks if holds(lock, address)],
        "in_doubt": in_doubt,
        "reaches": _reaches(address, rows),
        "source": _source(picture, address, row, is_now),
        "schema": kind and picture.schemas.rows(*kind),
        "history": history(picture, recorded, resource) if recorded and resource else None,
        "change": change,
    }


def _module(picture: ViewModel, path: Address, moment: Moment) -> dict[str, Any]:
    declared = picture.declared if moment.at is None else None
    earlier = moment.since if moment.since is not None else moment.at and moment.at - 1
    rows = picture.rows(moment.at) | (picture.rows(earlier) if earlier is not None else {})
    row = next((row for address, row in rows.items() if is_within(address, path)), None)
    if declared is None or not any(is_within(address, path) for address in declared.nodes):
        if row is None:
            raise NotFound(f"nothing is declared or recorded at {path}", hint="It may have been removed.")
        declared = _explaining(picture, row)
    return {"address": path, "module": True, "source": _module_blocks(declared, path) if declared else []}


def _record(picture: ViewModel, recorded: Recorded, row: RecordRow, is_now: bool) -> dict[str, Any]:
    version, record = row.step.event, recorded.record(row.step.event)
    assert version.metadata is not None
    shown = {"provider_version", "tainted", "prevent_destroy", "create_before_destroy", "deposed"}
    return version.metadata.model_dump(include=shown) | {
        "revision": version.revision,
        "applied_at": row.applied_at,
        "read_at": row.read_at,
        "written_by": described(picture, recorded.transaction(version.txn)),
        "sealed": record is None,
        "attributes": _attributes(picture, recorded, record, row) if record else [],
        "drift": _drift(picture, recorded, record) if record and is_now else None,
    }


def _attributes(
    picture: ViewModel, recorded: Recorded, record: Record, row: RecordRow
) -> list[dict[str, Any]]:
    if record.current is None:
        return []
    block = picture.schemas.of_record(record)
    values = picture.withholder.attributes(block, record.current.object.attributes, record.current.secret)
    types = implied_type(block).attributes if block else {}
    for name, attribute in block.attributes.items() if block else ():
        if attribute.write_only:
            values[name] = {"withheld": "write-only"}
    blamed = blame(picture, recorded, row.step, values)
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


def _drift(picture: ViewModel, recorded: Recorded, record: Record) -> dict[str, Any] | None:
    mark, found = recorded.marks.get(record.address), recorded.observed(record.address)
    if mark is None:
        return None
    changes = []
    if found and isinstance(found.value, dict) and record.current:
        block, marked = picture.schemas.of_record(record), found.secret | record.current.secret
        changes = picture.withholder.changes(
            Side(block, record.attributes), Side(block, found.value), mark.seen.attributes, marked
        )
    found_by = described(picture, recorded.transaction(mark.seen.txn))
    return {"status": mark.seen.status, "since": mark.since, "found_by": found_by, "attributes": changes}


def _reaches(address: Address, rows: dict[Address, RecordRow]) -> dict[str, Any]:
    edges = {at: metadata.dependencies for at, row in rows.items() if (metadata := row.step.event.metadata)}
    dependents = reversed_edges(edges)
    found = sorted(reachable([address], lambda at: dependents.get(at, ())) - {address})
    return {"addresses": found[:_MOST_REACHED], "more": len(found[_MOST_REACHED:])}


def _source(
    picture: ViewModel, address: Address, row: RecordRow | None, is_now: bool
) -> list[dict[str, Any]]:
    """From today's spec, or else from the one that last changed the record."""
    declared, is_old = picture.declared, False
    if not is_now or declared is None or address not in declared.nodes:
        declared, is_old = row and _explaining(picture, row), True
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


def _explaining(picture: ViewModel, row: RecordRow) -> Declared | None:
    metadata = row.step.event.metadata
    return picture.declared_by(metadata.snapshot) if metadata and metadata.snapshot else None
