"""One round, stage by stage. Every command that plans or applies comes through here."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace

from ...domain.errors import DeedError, Interrupted, Locked, Refused, StalePlan
from ...domain.events import Event, Outcome
from ...domain.plans.plan import WRITING, PlanOptions
from ...domain.state.prior_state import PriorState
from ...store.errors import StoreBusy
from ...store.store import Store
from ...store.transaction import Transaction
from ..options import Propose
from ..queries.revisions import revision_of
from .apply_result import ApplyResult
from .approve import Declined, approve
from .authorize import glass_events, strangers, team_of
from .begin import begin
from .close import close, nothing_applied
from .desired_state import DesiredState, SavedChanges
from .execute import execute
from .lock_timeout import replan_while_locked
from .locks import reservation
from .operation import Operation
from .plan_result import PlanNotKnown, PlanResult
from .policies import policy_events, violation_events
from .prepare import PreparedPlan, prepare, prior_state_of
from .redone_rollbacks import revisions_undone
from .resolve import desired_by_tree, resolve
from .review import read_events, review
from .source import Source, WorkingTree


def apply_round(
    operation: Operation, source: Source, options: PlanOptions
) -> tuple[PreparedPlan, ApplyResult]:
    store = operation.session.open_for_writing()
    superseded = tuple(revision_of(store, each) for each in operation.options.supersede)
    prepared = plan_round(operation, store, store.prior_state(), source, options, keep_answers=True)
    reviewed = review(operation, store, prepared)
    desired = replace(prepared.desired, undoes=revisions_undone(store, prepared))
    with _transaction(operation, prepared.prior_state, desired, supersedes=superseded) as txn:
        reads = read_events(store, prepared, txn.id)
        with _recording_refusal(txn, reads, reviewed):
            opened = None
            if approve(operation, store, prepared, reviewed, txn):
                rules = [
                    *policy_events(txn.id, reviewed),
                    *glass_events(txn.id, operation.options.break_glass),
                ]
                opened = begin(operation, store, prepared, txn, [*reads, *rules])
            else:
                txn.record(reads, "succeeded")
        if opened is None:
            return prepared, nothing_applied(operation, store, reviewed, txn)
        applied = execute(prepared.plan, opened.order, opened.events, opened.writer.journal, prepared.context)
        return prepared, close(operation, store, prepared, reviewed, opened, applied)


def plan_round(
    operation: Operation,
    store: Store,
    prior_state: PriorState,
    source: Source,
    options: PlanOptions,
    *,
    keep_answers: bool = False,
) -> PreparedPlan:
    """A failure to plan is a transaction too."""
    desired = resolve(operation, store, prior_state, source, options)
    try:
        return prepare(operation, store, prior_state, desired, keep_answers=keep_answers)
    except DeedError as error:
        outcome: Outcome = "interrupted" if isinstance(error, Interrupted) else "failed"
        outcome = "refused" if isinstance(error, StalePlan | Refused) else outcome
        _transaction(operation, prior_state, desired).record([], outcome, error=error)
        raise


def plan_and_record(
    operation: Operation,
    source: Source,
    options: PlanOptions,
    *,
    reserve: str | None = None,
    keep_answers: bool = False,
) -> tuple[PreparedPlan, PlanResult]:
    if isinstance(operation.command, Propose) and operation.command.propose:
        team_of(operation.session.open_for_writing(create=False))
        keep_answers = True

    def attempt() -> PreparedPlan:
        store = operation.session.open_for_writing()
        return plan_round(operation, store, store.prior_state(), source, options, keep_answers=keep_answers)

    prepared = replan_while_locked(operation, attempt, lambda each: each.plan)
    return prepared, record_plan(operation, operation.session.open_for_writing(), prepared, reserve)


def preview(operation: Operation, tree: WorkingTree, options: PlanOptions) -> tuple[PreparedPlan, PlanResult]:
    """A plan that writes no byte to the project or the log."""
    store = operation.session.open_for_reading(untouched=True)
    prepared = prepare(operation, store, prior_state_of(store), desired_by_tree(tree, options))
    return prepared, review(operation, store, prepared)


def record_plan(
    operation: Operation, store: Store, prepared: PreparedPlan, reserve: str | None = None
) -> PlanResult:
    """Appends a plan that is not applied: what it read, and what it reserves or proposes."""
    txn = operation.transaction(prepared.prior_state.position)
    result = replace(review(operation, store, prepared), txn=txn.id)
    counts = asdict(result.summary) | {"drifted": result.stats.drifted}
    events = [*read_events(store, prepared, txn.id), *violation_events(txn.id, result)]
    outcome = "failed" if result.status == "unknown" else "refused" if result.violations else "succeeded"
    with store.commit_lock():
        if reserve is not None and outcome == "succeeded":
            changed = {change.address for change in prepared.plan.changes if change.action in WRITING}
            events += reservation(store, txn.id, operation.session.actor, changed, reserve)
        command, has_work = operation.command, prepared.plan.has_work or result.policy_changes
        if isinstance(command, Propose) and command.propose and outcome == "succeeded" and has_work:
            from .proposal import keep_proposal

            events.append(keep_proposal(operation, store, prepared, result, command.co_author))
            result = replace(result, proposal=txn.id, warnings=(*result.warnings, *strangers(store, command)))
        txn.record_under_lock(events, outcome, counts)
    return result


def _transaction(
    operation: Operation, prior_state: PriorState, desired: DesiredState, supersedes: tuple[int, ...] = ()
) -> Transaction:
    saved_by = desired.file.header.txn if isinstance(desired, SavedChanges) else None
    undoes = desired.undoes if operation.kind != "plan" else ()
    return operation.transaction(prior_state.position, undoes=undoes, plan=saved_by, supersedes=supersedes)


@contextmanager
def _recording_refusal(txn: Transaction, reads: list[Event], reviewed: PlanResult) -> Iterator[None]:
    try:
        yield
    except StoreBusy:
        raise
    except (Declined, Refused, PlanNotKnown, Locked, StalePlan) as error:
        outcome = "declined" if isinstance(error, Declined) else "refused"
        txn.record([*reads, *violation_events(txn.id, reviewed)], outcome, error=error)
        raise
