"""Recording side effects. The apply only read those resources, so others may have got to them meanwhile."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

from ...domain.events import Event, SideEffect
from ...domain.records.side_effects import ObservedEffect
from ...domain.state.working_state import WorkingState, differing_attributes
from ...store.store import Store
from .begin import OpenTransaction


def side_effect_events(
    store: Store, opened: OpenTransaction, effects: Iterable[ObservedEffect]
) -> Iterator[Event]:
    """The caller holds the commit lock."""
    if not (effects := list(effects)):
        return
    txn = opened.txn.id
    own = {
        each.identity.id: each
        for at, each in opened.events.working_state.records.items()
        if at in opened.claim.writes
    }
    busy = {
        each.address
        for each in store.locks(datetime.now(UTC))
        if each.kind in ("write", "note") and each.txn != txn
    }
    in_doubt = {each.event.resource for each in store.state.intents()}
    for effect in effects:
        record = own.get(effect.resource)
        if record is None and (address := store.state.address_of(effect.resource)):
            row = store.state.record(address)
            record = row and store.record(row.step.event)
        if not record or not record.current or record.metadata.origin != effect.origin:
            continue
        if record.address in busy or effect.resource in in_doubt:
            continue  # whoever is changing it gets it back from its provider, this effect and all
        after = replace(record, current=effect.applied_to(record.current))
        if changed := differing_attributes(record.attributes, after.attributes):
            yield WorkingState(txn, {record.address: record}).put(
                SideEffect, after, attributes=changed, causes=effect.causes
            )
