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
from ..queries.transaction_view import with_origins
from .plan_result import Redo
from .prepare import PreparedPlan
from .source import Revision, SavedPlanPart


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
    return tuple(_redo(store, by_id[txn], addresses) for txn, addresses in redone.items())


def revisions_undone(store: Store, prepared: PreparedPlan) -> tuple[int, ...]:
    """A narrowed rollback undoes only those that changed what it takes back."""
    plan, candidates = prepared.plan, prepared.desired.undoes
    source = prepared.desired.source
    is_rollback = isinstance(source.of if isinstance(source, SavedPlanPart) else source, Revision)
    if not (candidates and plan.options.is_narrowed and is_rollback):
        return candidates
    edits, today = plan.edits, prepared.prior_state.records
    worked_on = {change.address for change in plan.changes if change.is_work}
    identities = [today[at].identity for at in (*edits.forget, *edits.moves)]
    identities += [each.identity for each in edits.reinstate]
    identities += [plan.records[at].identity for at in worked_on & plan.records.keys()]
    identities += [edits.identities[at] for at in worked_on & edits.identities.keys()]
    changed = store.history.revisions_that_changed({each.id for each in identities})
    return tuple(revision for revision in candidates if revision in changed)


def refuse_unless_superseded(redone: Iterable[Redo], superseded: Iterable[int]) -> None:
    """The rollback may be named by its own revision, or by any that it undid."""
    named = {f"r{revision}" for revision in superseded}
    for redo in redone:
        if named.isdisjoint((redo.revision, *redo.undid)):
            raise Refused(
                str(redo),
                effect=NOTHING_APPLIED,
                hint=f"Undo that change in the spec too, as the {redo.kind} advised,"
                f" or if this is meant, pass --supersede {redo.revision}.",
            )


def _opened(store: Store, version: ResourceEntry[RecordChanged] | None) -> Record | None:
    return store.record(version.event) if version and version.event.metadata else None


def _redo(store: Store, undoing: TransactionRow, addresses: list[Address]) -> Redo:
    opened = undoing.opened
    undid = tuple(f"r{revision}" for revision in opened.undoes)
    # One that was proposed has its reason on the proposal.
    reason = next(filter(None, (each.opened.reason for each in with_origins(store, undoing))), None)
    return Redo(f"r{undoing.revision}", opened.kind, opened.actor, reason, undid, tuple(addresses))
