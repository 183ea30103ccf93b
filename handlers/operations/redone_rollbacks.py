"""Keeping the next merge from bringing back a deploy that was rolled back."""

from collections import defaultdict
from collections.abc import Iterable

from ...domain.address import Address
from ...domain.errors import NOTHING_APPLIED, KeyUnavailable, Refused
from ...domain.events import RecordChanged
from ...domain.plans.plan import WRITING, Plan
from ...domain.records.record import Record
from ...domain.rollback.redo import redoes
from ...domain.state.history import ResourceEntry, TransactionRow
from ...store.history_queries import Filter
from ...store.store import Store
from .plan_result import Redo


def redone_rollbacks(store: Store, plan: Plan) -> tuple[Redo, ...]:
    if plan.options.purpose == "destroy":  # no spec brings anything back
        return ()
    undoings = store.history.transactions(Filter(kinds=("rollback", "revert"), with_revision=True))
    by_id = {each.opened.txn: each for each in undoings}
    changes = [
        change
        for change in plan.changes
        if (change.action in WRITING or change.imported) and not change.deposed
    ]
    if not by_id or not changes:
        return ()
    departed = store.state.departed(change.address for change in changes)
    redone: dict[str, list[Address]] = defaultdict(list)
    for change in changes:
        record = plan.records.get(change.address)
        identity = record.identity if record else departed.get(change.address)
        last = identity and store.history.last_real_change(identity.id)
        if last and last.event.txn in by_id:
            before = store.history.version_before_transaction(last.event.resource, last.event.txn)
            try:
                is_redone = redoes(change, _opened(store, before), _opened(store, last))
            except KeyUnavailable:
                is_redone = True  # what was undone can no longer be read, so it cannot be ruled out
            if is_redone:
                redone[last.event.txn].append(change.address)
    return tuple(_redo(by_id[txn], addresses) for txn, addresses in redone.items())


def refuse_unless_superseded(redone: Iterable[Redo], superseded: Iterable[int]) -> None:
    """The rollback may be named by its own revision, or by any that it undid."""
    named = {f"r{revision}" for revision in superseded}
    for redo in redone:
        if named.isdisjoint((redo.revision, *redo.undid)):
            raise Refused(
                str(redo),
                effect=NOTHING_APPLIED,
                hint="Bring the spec in line (`deed checkout` writes it out),"
                f" or if this is meant, pass --supersede {redo.revision}.",
            )


def _opened(store: Store, version: ResourceEntry[RecordChanged] | None) -> Record | None:
    return store.record(version.event) if version and version.event.metadata else None


def _redo(undoing: TransactionRow, addresses: list[Address]) -> Redo:
    opened = undoing.opened
    undid = tuple(f"r{revision}" for revision in opened.undoes)
    return Redo(f"r{undoing.revision}", opened.kind, opened.actor, opened.reason, undid, tuple(addresses))
