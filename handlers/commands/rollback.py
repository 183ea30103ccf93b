"""`deed rollback` and `deed revert`: plan the way back, and apply it as a new transaction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ... import spec
from ...domain.errors import DeedError, NotFound, Refused
from ...domain.plans.plan import PlanOptions
from ...store.blobs import Blobs
from ...store.store import Store
from ..operations.apply_result import ApplyResult
from ..operations.approve import Approval
from ..operations.earlier_states import EarlierStates
from ..operations.execute import carry_out
from ..operations.lock_timeout import unblocked, waiting_for_locks
from ..operations.plan_result import PlanResult
from ..operations.prepare import Comparison
from ..operations.rounds import run_rounds
from ..operations.source import Target
from ..options import PlanningCommand, Selection, SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import working_snapshot
from ..queries.revisions import revision_of, transaction_of
from .plan import recorded_plan


class GoBack(PlanningCommand, Selection):
    moment: str

    def options(self) -> PlanOptions:
        return PlanOptions(only=self.only, allow_destroy=frozenset(self.allow_destroy), going_back=True)


class Rollback(GoBack):
    records_only: bool = False


class Revert(GoBack):
    pass


def plan_going_back(session: Session, command: Rollback | Revert) -> PlanResult:
    session.limit_waits(command.lock_timeout)
    target_of = _target_of(session, command)
    comparison = unblocked(session, command.lock_timeout, lambda: _comparison(session, command, target_of))
    return recorded_plan(comparison, "plan")


def go_back(session: Session, command: Rollback | Revert, approval: Approval) -> ApplyResult:
    session.limit_waits(command.lock_timeout)
    kind, target_of = "rollback" if isinstance(command, Rollback) else "revert", _target_of(session, command)
    last: Comparison
    waiting_before: tuple[str, ...] | None = None

    def attempt() -> ApplyResult:
        nonlocal last
        last = _comparison(session, command, target_of)
        result = carry_out(last, kind, approval)
        return replace(result, deferred=result.plan.deferred if last.plan.has_deferred else ())

    def one_round() -> ApplyResult:
        return waiting_for_locks(session, command.lock_timeout, attempt)

    def after(so_far: ApplyResult) -> ApplyResult | None:
        nonlocal waiting_before
        is_stuck = so_far.deferred == waiting_before  # what it waits for changes in every round
        if is_stuck or not (so_far.deferred and last.plan.has_work and isinstance(command, Rollback)):
            return None
        session.note("Planning what had to wait for those changes.")
        waiting_before = so_far.deferred
        return one_round()

    def notes(result: ApplyResult) -> tuple[str, ...]:
        return _notes(session, last, result)

    result = run_rounds(one_round, after)
    return replace(result, notes=notes(result))


def _target_of(session: Session, command: Rollback | Revert) -> Callable[[EarlierStates], Target]:
    store = session.open_for_writing(create=False)
    if isinstance(command, Rollback):
        if command.records_only and command.only:
            raise DeedError("--records-only and --only cannot be used together", hint="Drop one of them.")
        revision = revision_of(store, command.moment)
        return lambda targets: targets.rollback(
            revision, command.options(), records_only=command.records_only
        )
    row = transaction_of(store, command.moment)
    if row.outcome is None:
        raise Refused(f"txn {row.opened.txn} is still running", hint="Try again when it ends.")
    if row.revision is None:
        raise NotFound(
            f"txn {row.opened.txn} changed nothing, so there is nothing to revert", hint="See `deed log`."
        )
    return lambda targets: targets.revert(row.opened.txn, command.options())


def _comparison(
    session: Session, command: GoBack, target_of: Callable[[EarlierStates], Target]
) -> Comparison:
    store, resolver = session.open_for_writing(), ProviderResolver(session)
    prior_state = store.prior_state()
    with suppress(DeedError):  # the working tree may be the very thing that is broken
        resolver.allow(spec.requirements(working_snapshot(session, SpecInputs())))
    resolver.allow_recorded(prior_state.records.values())
    targets = EarlierStates(store, prior_state, resolver.providers.schema, resolver.allow)
    target = target_of(targets)
    target.declaration = replace(target.declaration, policies=targets.policies_in_force(session.note))
    return Comparison(session, store, prior_state, resolver, target, command, keep_answers=True)


def _notes(session: Session, comparison: Comparison, result: ApplyResult) -> tuple[str, ...]:
    store, whole = comparison.store, comparison.target.explained_by
    assert store is not None
    if comparison.plan.has_deferred:
        return ("Some of it could not be planned yet. Run `deed rollback` to that revision to finish.",)
    if result.revision is None or (whole and _working_tree_matches(session, store, whole)):
        return ()
    if whole and not comparison.plan.options.only:
        how = f"Revert the change in git, or run `deed checkout {result.revision} . --force`."
    else:
        how = "Undo the same change in the spec; `deed plan` shows what is left."
    return (f"The working tree now differs from the estate, and applying it would undo this. {how}",)


def _working_tree_matches(session: Session, store: Store, snapshot: str) -> bool:
    try:
        then = Blobs(store).snapshot(snapshot)
        return not then.tags and not then.env and spec.read_files(session.root) == then.files
    except DeedError:
        return False
