"""What an import takes in, as its transaction keeps it, and the events that follow from that."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...domain.address import Address, format_address
from ...domain.errors import KeyUnavailable
from ...domain.events import AnswersKept, Event, Imported, OutputRecorded
from ...domain.events.payloads import ImportedRecords, OutputValue, StateRemainder
from ...domain.records.record import Output, Record
from ...domain.state.working_state import WorkingState, differing_attributes
from ...domain.terraform.state import State, StateOutput
from ...store.history_queries import Filter
from ...store.store import Store


@dataclass(frozen=True, slots=True)
class ImportedState:
    """What the log has of a state, besides its records."""

    revision: int
    addresses: tuple[Address, ...]  # of the records that came with it, as they are called now
    lineage: str | None = None  # None if its key was erased
    built_in: list[dict[str, Any]] = field(default_factory=list)
    outputs: dict[str, StateOutput] = field(default_factory=dict)  # those that the import did not record
    skip_destroy: Sequence[str] = ()  # by Terraform's addresses


def kept_import(
    records: Iterable[Record], outputs: Sequence[Output], forget: Iterable[Address], state: State | None
) -> ImportedRecords:
    entries = [ImportedRecords.entry(each) for each in records]
    if state is None:
        return ImportedRecords(list(forget), entries, {})
    named = {format_address([name]): name for name in state.outputs}
    types = {each.name: state.outputs[named.pop(each.name)].type for each in outputs if each.name in named}
    recorded = {each.name: OutputValue.of(each, types.get(each.name)) for each in outputs}
    left_out = {
        name: [each.value, each.type, each.sensitive]
        for name in named.values()
        if (each := state.outputs[name])
    }
    protected = [str(each.address) for each in state.instances if each.skip_destroy]
    remainder = StateRemainder(state.lineage, state.built_in_as_written, left_out, protected)
    return ImportedRecords(list(forget), entries, recorded, remainder)


def import_events(working_state: WorkingState, kept: ImportedRecords) -> list[Event]:
    txn = working_state.txn
    events: list[Event] = [working_state.forget(address) for address in kept.forget]
    for address, metadata, objects in kept.records:
        record = Record.from_parts(address, working_state.identity(address), metadata, objects).with_metadata(
            origin=txn
        )
        events.append(
            working_state.put(Imported, record, attributes=differing_attributes(None, record.attributes))
        )
    return events + [OutputRecorded(txn=txn, name=name, payload=each) for name, each in kept.outputs.items()]


def imported_states(store: Store, records: Iterable[Record], revision: int) -> Iterator[ImportedState]:
    """The states that these records last came from, newest first."""
    left = {each.identity.id: each.address for each in records if each.metadata.terraform_address}
    for row in store.history.transactions(Filter(kinds=["import"], with_revision=True)) if left else ():
        if row.revision is None or row.revision > revision:
            continue
        arrived = (
            event.resource
            for step in store.history.steps_of(row.opened.txn)
            if isinstance(event := step.event, Imported)
            and event.metadata
            and event.metadata.terraform_address
        )
        if addresses := tuple(left.pop(resource) for resource in arrived if resource in left):
            yield _imported_state(store, row.opened.txn, row.revision, addresses)


def _imported_state(store: Store, txn: str, revision: int, addresses: tuple[Address, ...]) -> ImportedState:
    events = store.events_of(txn)
    try:
        kept = next((store.open(each.payload) for each in events if isinstance(each, AnswersKept)), None)
    except KeyUnavailable:
        return ImportedState(revision, addresses)
    state = (kept.state if isinstance(kept, ImportedRecords) else None) or StateRemainder()
    outputs = {name: StateOutput(*each) for name, each in state.outputs.items()}
    return ImportedState(revision, addresses, state.lineage, state.built_in, outputs, state.skip_destroy)
