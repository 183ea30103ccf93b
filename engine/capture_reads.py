"""A capture, standing in for the providers' reads."""

from collections.abc import Mapping
from dataclasses import replace

from ..domain.address import Address, quote
from ..domain.errors import DeedError, ProviderError, did_you_mean
from ..domain.plans.capture import Capture, CapturedObject, attributes_seen, capture_id
from ..domain.plans.drift import drifted_attributes
from ..domain.plans.plan import Action, Change, Obstacle, Reading
from ..domain.plans.unmanaged import MODULE, import_command, unmanaged_address
from ..domain.providers.remote_object import RemoteObject
from ..domain.records.record import Binding, Record, ResourceObject
from ..domain.values.conform import BadValue
from ..domain.values.schema import Block, Family
from ..domain.values.value import without_unknowns
from .configuration import Configuration
from .run import Run


def reading_in(
    run: Run,
    change: Change,
    binding: Binding,
    block: Block,
    recorded: ResourceObject | None,
    config: Configuration | None = None,
) -> Reading:
    """Raises `ProviderError` where the capture does not know."""
    capture = run.context.capture
    assert capture is not None
    row = capture.rows.get((binding.type, capture_id(change)))
    if row is None:
        raise ProviderError(f"{capture.name} says nothing about it", hint="Add a row, or capture it again.")
    if row.status == "unknown":
        raise ProviderError(row.reason or f"{capture.name} has it as unknown")
    if row.status == "absent":
        return Reading(None)

    if recorded:
        known, secret = recorded.object, recorded.secret
    else:
        assert config is not None
        values = without_unknowns(config.storable)
        known, secret = RemoteObject(values), config.secret
    try:
        attributes, withheld = attributes_seen(block, row, known.attributes, secret)
    except BadValue as error:
        raise DeedError(
            f"{capture.name}: {row.kind} {quote(row.id)}: {error.what}",
            hint=error.hint or f"`deed schema {row.kind}` shows what it has.",
        ) from None
    unsaid = [
        name
        for name, attribute in block.attributes.items()
        if attribute.required
        and not attribute.write_only
        and attributes[name] is None
        and (name,) not in secret
    ]
    if unsaid:  # no object lacks these, so the row is silent about them
        raise ProviderError(
            f"{capture.name} does not give its {', '.join(unsaid)}", hint="Add that, or capture it again."
        )
    if withheld:
        run.warn("a capture holds no secrets, so whether one changed outside deed was not compared")
    obj = run.resource_object(
        binding,
        block,
        replace(known, attributes=attributes),
        configured_secret=secret,
        config_fingerprint=recorded.config_fingerprint if recorded else b"",
    )
    drifted = drifted_attributes(block, known.attributes, obj.object.attributes) if recorded else ()
    return Reading(obj, True, drifted)


def strangers_in(run: Run, capture: Capture, records: Mapping[Address, Record]) -> list[Change]:
    """A row for whatever the capture has, and nothing declares or records."""
    sources = {node.provider.source for node in run.nodes.values() if node.provider}
    sources |= {record.metadata.provider for record in records.values()}
    schemas = map(run.context.providers.schema, sources)
    kinds = {
        name for each in schemas for family in (Family.RESOURCE, Family.DATA) for name in each.names(family)
    }
    for kind, _ in capture.rows:
        if kind not in kinds:
            raise DeedError(
                f"{capture.name}: nobody declared the kind {quote(kind)}: no provider of this estate has it",
                hint=did_you_mean(kind, kinds) or "Declare its provider, or drop the row.",
            )
    known = {(node.type, address) for address, node in run.nodes.items()}
    for address, record in records.items():
        known.add((record.metadata.type, address))
        known |= {(obj.binding.type, f"{address} {key}") for key, obj in record.deposed.items()}
    rows = (capture.rows[key] for key in sorted(capture.rows.keys() - known))
    return [_unmanaged(row) for row in rows if row.status != "absent"]


def _unmanaged(row: CapturedObject) -> Change:
    address = row.id if row.id == f"{MODULE}.{row.kind}" else unmanaged_address(row.kind, row.id)
    change = Change(address, "managed", row.kind, Action.DELETE, unmanaged=True)
    if row.status == "unknown":
        change.action, change.obstacle = Action.UNKNOWN, Obstacle(row.reason or "the capture does not know")
    else:
        change.adoption = import_command(row.kind, row.id)
    return change
