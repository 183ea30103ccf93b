"""From a plan to a closed transaction: approval, locks, the walk, and what is kept for replay."""

from collections import Counter
from dataclasses import replace
from typing import Any

from ...domain.address import Address
from ...domain.errors import DeedError, Interrupted, KeyUnavailable, Locked, ProviderLost, Refused, StalePlan
from ...domain.events import ChangesPlanned, Event, LockReleased, Outcome
from ...domain.plans.apply_events import ApplyEvents, Provenance
from ...domain.plans.order import order_of
from ...domain.plans.plan import Action, Plan
from ...domain.secrets.redaction import masked
from ...domain.state.history import revision_name
from ...domain.state.locks import Claim
from ...engine.applier import Applied, apply_plan
from ...engine.loop import run_to_end
from ...store.blobs import Blobs
from ...store.errors import LogUnavailable, StoreBusy
from ...store.transaction import Transaction
from .apply_result import ApplyFailed, ApplyResult, Failure
from .approve import Approval, Declined, get_approval
from .event_writer import EventWriter
from .plan_result import PlanNotKnown, PlanResult
from .policies import violation_events
from .prepare import Comparison


def carry_out(
    comparison: Comparison, kind: str, approval: Approval, superseded: tuple[int, ...] = ()
) -> ApplyResult:
    plan, store, context = comparison.plan_or_record_failure(kind), comparison.store, comparison.context
    assert store is not None
    result = comparison.result()
    with comparison.transaction(kind, undoes=comparison.target.undoes, supersedes=superseded) as txn:
        observed = comparison.observations(txn)
        appender = EventWriter(comparison.session, store, txn, comparison.recorder, context.interruption)
        try:
            get_approval(comparison, result, approval, superseded)
            comparison.resolver.pin()
            snapshot = comparison.snapshot and txn.blobs.put_snapshot(comparison.snapshot)
            departed = store.state.departed(change.address for change in plan.changes)
            provenance = comparison.target.provenance or (lambda address: Provenance(snapshot))
            held = {lock.address for lock in comparison.current.locks if lock.kind in ("write", "note")}
            apply_events = ApplyEvents(txn.id, plan, comparison.current, departed, provenance, held)
            order, claim = order_of(plan), apply_events.claim()
            if claim is None:
                if kind == "apply" and snapshot and _may_change_rules(comparison, snapshot):
                    observed = [*observed, _planned(comparison, txn, snapshot, held)]
                    with store.commit_lock():
                        txn.record_under_lock([*txn.blobs.events(), *observed], "succeeded")
                else:
                    txn.record(observed, "succeeded")
                return _with_outputs(comparison, _result(txn, result, "succeeded", Applied()))
            opening = [
                *observed,
                *_reservations_used(comparison, txn, claim),
                _planned(comparison, txn, snapshot, held),
                *appender.answers(),
                *apply_events.opening,
            ]
            txn.begin(claim, comparison.current.records, opening, comparison.planned_at)
        except StoreBusy:
            raise
        except (Declined, Refused, PlanNotKnown, Locked, StalePlan) as error:
            outcome = "declined" if isinstance(error, Declined) else "refused"
            txn.record([*observed, *violation_events(txn.id, result)], outcome, error=error)
            raise

        journal = appender.journal
        applying = apply_plan(plan, order, apply_events, journal, context)
        applied = run_to_end(applying, context.interruption, context.progress)
        stopped: Outcome = "interrupted" if context.interruption.count else "failed"
        outcome = "succeeded" if applied.complete else stopped
        try:
            journal.add(appender.answers())
            if journal.failure:
                raise journal.failure
            is_whole = applied.complete and comparison.covers_everything
            explained_by = (comparison.target.explained_by or snapshot) if is_whole else None
            last, counts = journal.unwritten, _counts(plan, applied)
            appender.persistently(lambda: txn.close(outcome, counts, events=last, explained_by=explained_by))
            last.clear()
            comparison.session.outbox.discard_own_spills()
            done = _with_outputs(comparison, _result(txn, result, outcome, applied))
        except (DeedError, OSError, KeyboardInterrupt) as cause:
            error = _as_deed_error(cause)
            error.applied = _result(txn, result, stopped, applied)
            raise error from error.__cause__
    if outcome != "succeeded":
        raise ApplyFailed(done)
    return done


def _as_deed_error(cause: BaseException) -> DeedError:
    if isinstance(cause, DeedError):
        return cause
    return LogUnavailable(str(cause)) if isinstance(cause, OSError) else Interrupted("interrupted")


def _may_change_rules(comparison: Comparison, snapshot: str) -> bool:
    """The policies and the state path in force are the last snapshot's, so an idle apply may keep one."""
    store = comparison.store
    assert store is not None
    last = store.history.last_applied_snapshot()
    if last == snapshot or comparison.changes_state_path:
        return last != snapshot
    try:
        return bool(comparison.target.declaration.policies) or Blobs(store).mentions_policies(last)
    except KeyUnavailable:
        return True


def _reservations_used(comparison: Comparison, txn: Transaction, claim: Claim) -> list[Event]:
    return [
        LockReleased(txn=txn.id, holder=lock.txn, address=lock.address)
        for lock in comparison.current.locks
        if lock.kind == "reservation"
        and lock.actor == comparison.session.actor
        and lock.address in claim.writes
    ]


def _planned(comparison: Comparison, txn: Transaction, snapshot: str | None, held: set[Address]) -> Event:
    schemas = comparison.resolver.providers.used_parts()
    plan = comparison.plan
    payload: dict[str, Any] = {
        "options": comparison.planned_options,
        "left_alone": sorted(held),
        "intents": [each.to_data() for each in comparison.current.intents],
        "recipe": comparison.target.recipe,
        "schemas": {source: txn.blobs.put_all(parts) for source, parts in schemas.items()},
        "program_paths": dict(comparison.context.program_paths),
        "remote_outputs": comparison.external_inputs.outputs_read,
    }
    return ChangesPlanned(txn=txn.id, snapshot=snapshot, actions=planned_actions(plan), payload=payload)


def planned_actions(plan: Plan) -> tuple[tuple[Address, str], ...]:
    return tuple(
        (change.address, change.action.value) for change in plan.changes if change.action is not Action.NOOP
    )


def _counts(plan: Plan, applied: Applied) -> Counter[str]:
    return applied.counts + Counter(
        failed=len(applied.failures),
        skipped=len(applied.skipped),
        moved=len(plan.edits.moves),
        forgotten=len(plan.edits.forget),
        reinstated=len(plan.edits.reinstate),
        imported=sum(change.imported for change in plan.changes),
    )


def _with_outputs(comparison: Comparison, result: ApplyResult) -> ApplyResult:
    store, reveal = comparison.store, comparison.command.reveal_sensitive
    assert store is not None
    store.catch_up()
    outputs = store.outputs(store.state.outputs())
    shown = {name: masked(output.value, output.secret, reveal=reveal) for name, output in outputs.items()}
    return replace(result, outputs=shown)


def _result(txn: Transaction, plan: PlanResult, outcome: Outcome, applied: Applied) -> ApplyResult:
    return ApplyResult(
        txn.id,
        outcome,
        revision_name(None if txn.is_unconfirmed else txn.revision),
        applied.counts["added"],
        applied.counts["changed"],
        applied.counts["destroyed"],
        plan,
        {},
        tuple(
            Failure(step.name, error, isinstance(error, ProviderLost))
            for step, error in applied.failures.items()
        ),
        tuple(applied.skipped),
        tuple(applied.warnings),
    )
