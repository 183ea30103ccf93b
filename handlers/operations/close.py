"""The last stage: closing, numbering and unlocking, in one commit."""

from collections import Counter
from dataclasses import replace
from functools import partial

from ...domain.errors import DeedError, Interrupted, ProviderLost
from ...domain.events import Outcome
from ...domain.plans.plan import Plan
from ...domain.secrets.redaction import redact
from ...domain.state.history import revision_name
from ...engine.applier import Applied
from ...store.errors import LogUnavailable
from ...store.store import Store
from ...store.transaction import Transaction
from .apply_result import ApplyFailed, ApplyResult, Failure
from .begin import OpenTransaction
from .operation import Operation
from .plan_result import PlanResult
from .prepare import PreparedPlan
from .side_effects import side_effect_events


def close(
    operation: Operation,
    store: Store,
    prepared: PreparedPlan,
    reviewed: PlanResult,
    opened: OpenTransaction,
    applied: Applied,
) -> ApplyResult:
    """Whatever it raises says what was applied."""
    txn, writer, journal = opened.txn, opened.writer, opened.writer.journal
    stopped: Outcome = "interrupted" if prepared.context.interruption.count else "failed"
    outcome = "succeeded" if applied.complete else stopped
    is_whole = applied.complete and prepared.covers_everything
    explained_by = (prepared.desired.explained_by or opened.snapshot) if is_whole else None
    try:
        journal.add(writer.answers())
        if journal.failure:
            raise journal.failure
        last, counts = journal.unwritten, _counts(prepared.plan, applied)
        observed = partial(side_effect_events, store, opened, applied.side_effects)
        writer.persistently(
            lambda: txn.close(outcome, counts, events=last, under_lock=observed, explained_by=explained_by)
        )
        last.clear()
        operation.session.outbox.discard_own_spills()
        result = _with_outputs(operation, store, _result(txn, reviewed, outcome, applied))
    except (DeedError, OSError, KeyboardInterrupt) as cause:
        error = _as_deed_error(cause)
        error.applied = _result(txn, reviewed, stopped, applied)
        raise error from error.__cause__
    if outcome != "succeeded":
        raise ApplyFailed(result)
    return result


def nothing_applied(
    operation: Operation, store: Store, reviewed: PlanResult, txn: Transaction
) -> ApplyResult:
    return _with_outputs(operation, store, _result(txn, reviewed, "succeeded", Applied()))


def _as_deed_error(cause: BaseException) -> DeedError:
    if isinstance(cause, DeedError):
        return cause
    return LogUnavailable(str(cause)) if isinstance(cause, OSError) else Interrupted("interrupted")


def _counts(plan: Plan, applied: Applied) -> Counter[str]:
    return applied.counts + Counter(
        failed=len(applied.failures),
        skipped=len(applied.skipped),
        moved=len(plan.edits.moves),
        forgotten=len(plan.edits.forget),
        reinstated=len(plan.edits.reinstate),
        imported=sum(change.imported for change in plan.changes),
    )


def _with_outputs(operation: Operation, store: Store, result: ApplyResult) -> ApplyResult:
    store.catch_up()
    outputs, reveal = store.outputs(store.state.outputs()), operation.options.reveal_sensitive
    shown = {name: redact(output.value, output.secret, reveal=reveal) for name, output in outputs.items()}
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
        failures=tuple(
            Failure(step.name, error, isinstance(error, ProviderLost))
            for step, error in applied.failures.items()
        ),
        skipped=tuple(applied.skipped),
        warnings=tuple(applied.warnings),
    )
