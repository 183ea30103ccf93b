"""What providers said of each object at one time, without its secrets."""

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any, Literal, TypeAlias

from ..immutable import immutable
from ..records.record import ResourceObject
from ..values.conform import BadValue, conform_value, no_such_attribute
from ..values.schema import Block
from ..values.schema_flags import sensitive_paths
from ..values.shapes import empty_object, implied_type
from ..values.value import Attributes, Paths, Value, ValuePath, null_at, same, untyped, value_at
from .plan import Action, Change, Plan
from .unmanaged import unmanaged_id

Status: TypeAlias = Literal["present", "absent", "unknown"]


@immutable
class CapturedObject:
    kind: str
    id: str
    status: Status
    declared: Attributes = field(default_factory=dict)  # what a spec may set
    observed: Attributes = field(default_factory=dict)  # what only the provider sets
    reason: str = ""


@immutable
class Capture:
    name: str  # its file's
    rows: Mapping[tuple[str, str], CapturedObject]  # by kind and id


def capture_id(change: Change) -> str:
    own = unmanaged_id(change.address) if change.unmanaged else None
    return own or (f"{change.address} {change.deposed}" if change.deposed else change.address)


def captured_objects_of(plan: Plan) -> Iterator[CapturedObject]:
    for change in plan.changes:
        found = change.planned if change.mode == "data" and change.action is Action.NOOP else change.prior
        kind, name = found.binding.type if found else change.type, capture_id(change)
        if found is not None and change.block is not None:
            yield CapturedObject(kind, name, "present", *_split(change.block, found))
        elif change.reading is not None or (change.action is Action.CREATE and not change.obstacle):
            yield CapturedObject(kind, name, "absent")
        else:
            reason = change.obstacle.what if change.obstacle else "it can be read only after an apply"
            yield CapturedObject(kind, name, "unknown", reason=reason)


def attributes_seen(
    block: Block, row: CapturedObject, known: Attributes, secret: Paths
) -> tuple[Attributes, int]:
    """The row as a whole object, and how many secrets had to come from `known`. Raises `BadValue`.

    `known` is the record, or else the configuration. It also gives what is computed and left unsaid.
    """
    attributes = empty_object(block)
    attributes |= {name: known.get(name) for name, each in block.attributes.items() if each.computed}
    for name, written in (row.declared | row.observed).items():
        if name not in attributes:
            raise no_such_attribute((), name, attributes)
        shape = block.attributes[name].type if name in block.attributes else implied_type(block.blocks[name])
        try:
            value = conform_value(shape, written)
        except BadValue as error:
            raise BadValue((name, *error.path), error.problem) from None
        attributes[name] = value
    attributes = null_at(attributes, sensitive_paths(block, attributes))
    withheld = secret | sensitive_paths(block, known)
    for path in withheld:
        attributes = _put(attributes, path, value_at(known, path))
    # Where they agree, the record's value has the types that its provider gave it.
    typed = {name: known[name] for name in attributes.keys() & known if same(known[name], attributes[name])}
    return attributes | typed, len(withheld)


def _split(block: Block, obj: ResourceObject) -> tuple[Attributes, Attributes]:
    declared: Attributes = {}
    observed: Attributes = {}
    for name, value in null_at(untyped(obj.object.attributes), obj.secret).items():
        attribute = block.attributes.get(name)
        if (name,) in obj.secret or (attribute and attribute.sensitive):
            continue
        if attribute and attribute.computed:
            (declared if attribute.optional else observed)[name] = value
        elif value is not None:
            declared[name] = value
    return declared, observed


def _put(value: Any, path: ValuePath, part: Value) -> Any:
    if not path:
        return part
    step = path[0]
    if isinstance(value, dict) and isinstance(step, str):
        return value | {step: _put(value.get(step), path[1:], part)}
    if isinstance(value, list) and isinstance(step, int) and step < len(value):
        return [*value[:step], _put(value[step], path[1:], part), *value[step + 1 :]]
    return value
