"""A configuration made of an object's recorded values, which still follows what the object depends on."""

from collections.abc import Callable, Mapping
from typing import Any

from ..address import Address
from ..config.nodes import Results
from ..records.record import ResourceObject
from ..records.references import Reference, Sources, Template
from ..values.schema import Block
from ..values.schema_flags import without
from ..values.value import UNKNOWN, Marked, ValuePath, is_known, untyped, value_at


def recorded_values(
    block: Block, obj: ResourceObject, inputs: Mapping[Address, tuple[Block, ResourceObject]]
) -> Callable[[Results], Marked]:
    """Where a value plainly came from one of the `inputs`, it is read from there again."""
    settable = without(
        block, untyped(obj.object.attributes), lambda each: not (each.required or each.optional)
    )
    known = {
        name: value for name, value in settable.items() if name in block.attributes or name in block.blocks
    }
    if "id" in block.attributes and block.attributes["id"].computed:
        known.pop("id", None)  # the old SDK calls every id optional
    secret = frozenset(path for path in obj.secret if path and known.get(str(path[0])) is not None)
    sources = Sources()
    for address, each in inputs.items():
        sources.add(address, *each)
    templates = _with_templates(known, (), sources) if inputs else known
    return lambda results: Marked(_filled(templates, results), secret)


def _with_templates(value: Any, path: ValuePath, sources: Sources) -> Any:
    if isinstance(value, dict):
        return {key: _with_templates(item, (*path, key), sources) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_templates(item, path, sources) for item in value]
    if not isinstance(value, str):
        return value
    return sources.template(value, "_".join(map(str, path)), lambda address: True, embedded=True) or value


def _filled(value: Any, results: Results) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, results) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, results) for item in value]
    if not isinstance(value, Template):
        return value
    parts = [
        value_at(results[part.address].value, (part.attribute,)) if isinstance(part, Reference) else part
        for part in value.parts
    ]
    return "".join(str(part or "") for part in parts) if all(map(is_known, parts)) else UNKNOWN
