"""What a plan's reads found, as events. What did not change writes nothing."""

from collections.abc import Iterator
from typing import Any

from ..events import DriftSeen, Event, RefreshCompleted
from ..events.payloads import ObservedObject
from ..providers.contract import changed_attributes
from ..records.record import Record
from ..state.prior_state import PriorState
from ..values.schema import Block
from ..values.value import Attributes, Typed, same
from .plan import Action, Plan, Reading


def drifted_attributes(block: Block, recorded: Attributes, found: Attributes) -> tuple[str, ...]:
    """Providers turn null into empty and back when nothing has happened, so that is not drift."""
    return tuple(
        name
        for name in changed_attributes(block, recorded, found)
        if not same_but_for_blanks(recorded.get(name), found.get(name))
    )


def same_but_for_blanks(left: Any, right: Any) -> bool:
    return same(_without_blanks(left), _without_blanks(right))


def observations(txn: str, plan: Plan, prior_state: PriorState, spec_digest: str | None) -> list[Event]:
    recorded_at = {new: old for old, new in plan.edits.moves.items()}
    reinstated = {record.address for record in plan.edits.reinstate}
    read, failed, marks = set(), [], list[Event]()
    for change in plan.changes:
        record = prior_state.records.get(recorded_at.get(change.address, change.address))
        if record is None or change.deposed or change.address in reinstated:
            continue
        if change.reading and change.reading.was_read:
            read.add(record.address)
            marks += _mark_changes(txn, record, change.reading, prior_state)
        elif change.action is Action.UNKNOWN:
            failed.append(record.address)
        elif change.mode == "data" and change.action is Action.NOOP:
            read.add(record.address)
    unread = prior_state.records.keys() - read - set(failed)
    all_but = len(unread) <= len(read)
    reads = RefreshCompleted(
        txn=txn,
        spec_digest=spec_digest,
        all_but=all_but,
        addresses=tuple(sorted(unread if all_but else read)),
        failed=tuple(failed),
    )
    return [reads, *marks]


def _mark_changes(txn: str, record: Record, reading: Reading, prior_state: PriorState) -> Iterator[DriftSeen]:
    mark, found = prior_state.marks.get(record.address), reading.observed
    place: dict[str, Any] = {
        "txn": txn,
        "resource": record.identity.id,
        "address": record.address,
        "revision": record.identity.revision,
    }
    if found is None:
        if mark is None or mark.status != "gone":
            yield DriftSeen(**place, status="gone")
    elif reading.drifted:
        if reading.is_certain and (mark is None or not same(mark.observed, found.object.attributes)):
            payload = ObservedObject(found.object.attributes, found.secret)
            yield DriftSeen(**place, status="drifted", attributes=reading.drifted, payload=payload)
    elif mark is not None:
        yield DriftSeen(**place, status="healed")


def _without_blanks(value: Any) -> Any:
    if isinstance(value, Typed):
        return _without_blanks(value.value)
    if isinstance(value, dict):
        # A map's key with a blank value cannot be told from an object's unset attribute without the schema.
        kept = {key: item for key, each in value.items() if (item := _without_blanks(each)) is not None}
        return kept or None
    if isinstance(value, list):
        return [_without_blanks(item) for item in value] or None
    return None if value == "" else value
