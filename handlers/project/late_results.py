"""Taking in results that their own transaction could not write, as a transaction of their own."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ...domain.errors import Locked, StalePlan
from ...domain.events import ResourceEvent
from ...domain.late import result_key, take_in
from ...domain.ledger import Ledger
from ...domain.locks import Claim
from ...store.past import Filter
from ...store.store import Store
from ..command import WritingCommand

if TYPE_CHECKING:
    from .session import Session


def take_in_spills(session: "Session", store: Store) -> None:
    for txn, path in list(session.spills.waiting()):
        known = [each for each in store.past.starting_with(txn, 1) if each.opened.txn == txn]
        if not known:
            session.note(
                f"Warning: {path} holds results of txn {txn}, which this log lacks, so objects may exist"
                " with no record. Restore a later backup, or import them and delete that file."
            )
        if not known or known[0].outcome is None:  # if it is open, its holder is still trying
            continue
        try:
            hand_in(session, store, txn, session.spills.read(txn, path, store))
        except (Locked, StalePlan) as busy:
            session.note(f"Results of txn {txn} are still waiting in {path}: {busy.what}")
        except FileNotFoundError:
            pass  # another process has just taken it in
        else:
            with suppress(OSError):  # one that stays is passed over the next time
                path.unlink()


def hand_in(session: "Session", store: Store, original: str, results: Sequence[ResourceEvent]) -> None:
    """Safe to repeat: a result that the log holds already is passed over."""
    current = store.current()
    late = [
        each.opened.txn
        for each in store.past.transactions(Filter(kinds=["recover"]))
        if each.opened.results_of == original
    ]
    held = {result_key(step.event) for txn in (original, *late) for step in store.past.steps_of(txn)}
    results = [each for each in results if result_key(each) not in held]
    resources = {each.resource for each in results}
    for intent in current.intents:
        if intent.resource in resources and intent.txn != original:
            raise Locked(f"{intent.address} has a later change under way or in doubt, in txn {intent.txn}")
    if not results:
        return
    command = WritingCommand(reason=f"late results of txn {original}")
    with session.transaction("recover", command, current.position, results_of=original) as txn:
        identities = {resource: store.present.identity(resource) for resource in resources}
        events = list(take_in(Ledger(txn.id, current.records), results, identities))
        writes = frozenset(event.address for event in events if isinstance(event, ResourceEvent))
        txn.begin(Claim(writes, notes=writes), current.records)
        txn.close("succeeded", {"taken in": len(events)}, events=events)
    store.catch_up()
    session.note(f"Took in the late results of txn {original}, as txn {txn.id}.")
