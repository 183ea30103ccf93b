"""What an import takes in, as its transaction keeps it, and the events that follow from that."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ...domain.address import Address, format_address
from ...domain.errors import KeyUnavailable
from ...domain.events import AnswersKept, Event, Imported, OutputRecorded
from ...domain.records.record import Output, Record, RecordMetadata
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


def kept_import(
    records: Iterable[Record], outputs: Iterable[Output], forget: Iterable[Address], state: State | None
) -> dict[str, Any]:
    named = {format_address([name]): name for name in state.outputs} if state else {}
    kept: dict[str, Any] = {
        "forget": list(forget),
        "records": [
            [each.address, each.metadata.model_dump(mode="json"), each.sealed_part()] for each in records
        ],
        "outputs": {},
    }
    if state is None:
        return kept
    for each in outputs:
        # A list and a tuple differ to tofu, so an export needs the type back.
        terraform_type = state.outputs[named.pop(each.name)].type
        kept["outputs"][each.name] = each.sealed_part() | {"terraform_type": terraform_type}
    left_out = {name: state.outputs[name] for name in named.values()}
    kept["state"] = {
        "lineage": state.lineage,
        "built_in": state.built_in_as_written,
        "outputs": {name: [each.value, each.type, each.sensitive] for name, each in left_out.items()},
    }
    return kept


def import_events(working_state: WorkingState, kept: Mapping[str, Any]) -> list[Event]:
    events: list[Event] = [working_state.forget(address) for address in kept["forget"]]
    for address, metadata, sealed in kept["records"]:
        metadata = RecordMetadata.model_validate(metadata | {"origin": working_state.txn})
        record = Record.from_parts(address, working_state.identity(address), metadata, sealed)
        events.append(
            working_state.put(Imported, record, attributes=differing_attributes(None, record.attributes))
        )
    return events + [
        OutputRecorded(txn=working_state.txn, name=name, payload=each)
        for name, each in kept["outputs"].items()
    ]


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
        kept = next((store.open(each.payload) for each in events if isinstance(each, AnswersKept)), {})
    except KeyUnavailable:
        return ImportedState(revision, addresses)
    state = kept.get("state", {})
    outputs = {name: StateOutput(*each) for name, each in state.get("outputs", {}).items()}
    return ImportedState(revision, addresses, state.get("lineage", ""), state.get("built_in", []), outputs)
