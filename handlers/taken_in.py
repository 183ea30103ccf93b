"""What an import takes in, as its transaction keeps it, and the events that follow from that."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..domain.address import Address
from ..domain.events import Event, Imported, OutputRecorded
from ..domain.ledger import Ledger, differing_attributes
from ..domain.records import Facts, Output, Record


def taken_in(
    records: Iterable[Record],
    outputs: Iterable[Output],
    forget: Iterable[Address],
    output_types: Mapping[Address, object],
) -> dict[str, Any]:
    return {
        "forget": list(forget),
        "records": [
            [each.address, each.facts.model_dump(mode="json"), each.sealed_part()] for each in records
        ],
        # A list and a tuple differ to tofu, so an export needs the type back.
        "outputs": {
            each.name: each.sealed_part() | {"terraform_type": output_types.get(each.name)}
            for each in outputs
        },
    }


def import_events(ledger: Ledger, kept: Mapping[str, Any]) -> list[Event]:
    events: list[Event] = [ledger.forget(address) for address in kept["forget"]]
    for address, facts, sealed in kept["records"]:
        facts = Facts.model_validate(facts | {"origin": ledger.txn})
        record = Record.from_parts(address, ledger.identity(address), facts, sealed)
        events.append(ledger.put(Imported, record, attributes=differing_attributes(None, record.attributes)))
    return events + [
        OutputRecorded(txn=ledger.txn, name=name, payload=each) for name, each in kept["outputs"].items()
    ]
