"""The one loop over rounds. It adds up their results, and only it says what was applied."""

from dataclasses import replace
from functools import partial

from ...domain.address import Address
from ...domain.errors import DeedError, Interrupted, Refused
from ...domain.events import Outcome
from ...domain.plans.plan import Plan, PlanOptions
from .apply_result import ApplyResult
from .approve import Declined
from .lock_timeout import retry_while_locked
from .operation import Operation
from .pipeline import apply_round
from .prepare import PreparedPlan
from .source import Revision, SavedPlanPart, Source, WorkingTree


def apply_in_rounds(
    operation: Operation, source: Source, options: PlanOptions
) -> tuple[PreparedPlan, ApplyResult]:
    """What can be planned only once other changes are made gets a round, and a transaction, of its own.

    Gives the last round's plan, and the sum of all the rounds.
    """
    so_far: ApplyResult | None = None
    waiting_before: tuple[Address, ...] | None = None
    try:
        while True:
            attempt = partial(apply_round, operation, source, options)
            last, result = retry_while_locked(
                operation, attempt, plans_again=not isinstance(source, SavedPlanPart)
            )
            so_far = so_far.followed_by(result) if so_far else result
            if not last.plan.has_deferred:
                return last, so_far
            waiting = result.plan.deferred
            is_stuck = waiting == waiting_before or not last.plan.has_work
            if is_stuck and isinstance(source, WorkingTree):
                raise _stuck(waiting)
            if is_stuck or not isinstance(source, WorkingTree | Revision):
                return last, replace(so_far, deferred=waiting)
            operation.session.note("Planning what had to wait for those changes.")
            options, waiting_before = _without_what_is_done(options, last.plan), waiting
    except KeyboardInterrupt:
        raise _with_earlier_rounds(Interrupted("interrupted"), so_far) from None
    except DeedError as error:
        _with_earlier_rounds(error, so_far)
        raise


def _stuck(waiting: tuple[Address, ...]) -> Refused:
    return Refused(
        f"{', '.join(waiting)} cannot be planned: what it waits for stays unknown after the apply",
        hint="Check that each attribute that it reads exists, and drop --only.",
    )


def _without_what_is_done(options: PlanOptions, plan: Plan) -> PlanOptions:
    made = {address for address, action in plan.actions if action in ("create", "replace")}
    gone = {address for address, action in plan.actions if action == "delete"} - made
    return replace(options, replace=options.replace - made, allow_destroy=options.allow_destroy - gone)


def _with_earlier_rounds(error: DeedError, earlier: ApplyResult | None) -> DeedError:
    if earlier and error.applied:
        error.applied = earlier.followed_by(error.applied)
    elif earlier:
        error.applied = replace(earlier, outcome=_outcome_of(error), outputs={})
        counts = f"{earlier.added} added, {earlier.changed} changed, {earlier.destroyed} destroyed"
        error.effect = f"Earlier rounds are applied ({counts}), up to {earlier.revision or earlier.txn}."
    return error


def _outcome_of(error: DeedError) -> Outcome:
    if isinstance(error, Declined):
        return "declined"
    if isinstance(error, Interrupted):
        return "interrupted"
    return "refused" if error.exit_code in (3, 4, 5) else "failed"
