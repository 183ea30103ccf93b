"""Results that reach the log after their transaction has closed. No object is ever dropped."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from .events import ChangeFailed, Created, Deleted, Deposed, Event, RecordChanged, ResourceEvent, Updated
from .ledger import Ledger
from .records import Identity, Record
from .values import same


def is_result(event: Event) -> bool:
    """What a provider did. All else in a transaction is worked out again by the next one."""
    return isinstance(event, Created | Updated | Deleted | ChangeFailed)


def result_key(event: ResourceEvent) -> tuple[str, str, str | None]:
    """A transaction has at most one result with any key, so handing one in twice shows."""
    topic = Created.TOPIC if isinstance(event, Deposed) else event.TOPIC
    return event.resource, topic, getattr(event, "deposed", None)


def take_in(
    ledger: Ledger, results: Iterable[ResourceEvent], identities: Mapping[str, Identity]
) -> Iterator[Event]:
    """The results as events of the ledger's transaction, fitted to what has happened since.

    `identities` says how far each resource's record has come.
    """
    latest = dict(identities)
    for result in results:
        if isinstance(result, RecordChanged):
            event = _fitted(ledger, result, latest[result.resource])
            if event is not None:
                latest[event.resource] = Identity(event.resource, event.revision)
                yield event
        else:
            yield result.model_copy(update={"txn": ledger.txn})


def _fitted(ledger: Ledger, result: RecordChanged, identity: Identity) -> RecordChanged | None:
    now = next((each for each in ledger.records.values() if each.identity.id == identity.id), None)
    now = now or ledger.records.get(result.address)
    late = result.facts and Record.from_parts(result.address, identity, result.facts, result.payload)
    if now is None:
        ledger.assume(result.address, identity)
    if identity.revision == result.revision - 1 and (now is None or now.identity.id == identity.id):
        own = result.model_dump(include={"attributes", "replaces", "replaced", "deposed"})
        if late is None:
            return ledger.write(type(result), result.address, None, None, {}, **own)
        return ledger.put(type(result), late, **own)
    if not isinstance(result, Created) or late is None or late.current is None:
        return None  # an object that is recorded either way: the next read finds what became of it
    if now is None or now.current is None:
        address, deposed = (now.address, now.deposed) if now else (result.address, {})
        return ledger.put(
            Created, replace(late, address=address, deposed=deposed), attributes=result.attributes
        )
    if _is_one_object(now, late):
        return None
    return ledger.put(Deposed, replace(now, deposed={**now.deposed, ledger.txn[:8]: late.current}))


def _is_one_object(now: Record, late: Record) -> bool:
    """Someone adopted it meanwhile, or made it again under the same id. Deleting one would delete both."""
    ours, theirs = late.attributes or {}, now.attributes or {}
    return same(ours.get("id"), theirs.get("id")) if ours.get("id") is not None else same(ours, theirs)
