"""`deed rollback` and `deed revert`: plan the way back, and apply it as a new transaction."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ... import spec
from ...domain.errors import DeedError, NotFound, Refused
from ...domain.plans import PlanOptions
from ...store.blobs import Blobs
from ...store.store import Store
from ..applying.apply_result import ApplyResult
from ..applying.approval import Approval
from ..applying.carrying_out import carry_out
from ..applying.waiting import waiting_for_locks
from ..changing.plan import recorded_plan
from ..command import PlanningCommand, Selection, SpecInputs
from ..moments import revision_of, transaction_of
from ..planning.comparison import Comparison
from ..planning.plan_result import PlanResult
from ..planning.target import Target
from ..project.session import Session
from ..project.toolbox import Toolbox
from ..project.working_spec import working_snapshot
from .earlier_targets import EarlierTargets


class GoBack(PlanningCommand, Selection):
    moment: str

    def options(self) -> PlanOptions:
        return PlanOptions(only=self.only, allow_destroy=frozenset(self.allow_destroy), going_back=True)


class Rollback(GoBack):
    records_only: bool = False


class Revert(GoBack):
    pass


def plan_going_back(session: Session, command: Rollback | Revert) -> PlanResult:
    return recorded_plan(_comparison(session, command, _target_of(session, command)), "plan")


def go_back(session: Session, command: Rollback | Revert, approval: Approval) -> ApplyResult:
    kind, target_of = "rollback" if isinstance(command, Rollback) else "revert", _target_of(session, command)

    def attempt() -> tuple[Comparison, ApplyResult]:
        comparison = _comparison(session, command, target_of)
        return comparison, carry_out(comparison, kind, approval)

    comparison, result = waiting_for_locks(session, command.lock_timeout, attempt)
    while comparison.plan.has_deferred and comparison.plan.has_work and isinstance(command, Rollback):
        session.note("Planning what had to wait for those changes.")
        waiting_before = result.plan.deferred
        comparison, further = waiting_for_locks(session, command.lock_timeout, attempt)
        result = result.followed_by(further)
        if result.plan.deferred == waiting_before:  # what it waits for changes in every round
            break
    deferred = result.plan.deferred if comparison.plan.has_deferred else ()
    return replace(result, notes=_notes(session, comparison, result), deferred=deferred)


def _target_of(session: Session, command: Rollback | Revert) -> Callable[[EarlierTargets], Target]:
    store = session.writing(create=False)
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
    session: Session, command: GoBack, target_of: Callable[[EarlierTargets], Target]
) -> Comparison:
    store, toolbox = session.writing(), Toolbox(session)
    current = store.current()
    with suppress(DeedError):  # the working tree may be the very thing that is broken
        toolbox.allow(spec.requirements(working_snapshot(session, SpecInputs())))
    toolbox.allow_recorded(current.records.values())
    targets = EarlierTargets(store, current, toolbox.providers.schema, toolbox.allow)
    target = target_of(targets)
    target.declaration = replace(target.declaration, policies=targets.policies_in_force(session.note))
    return Comparison(session, store, current, toolbox, target, command, keep_answers=True)


def _notes(session: Session, comparison: Comparison, result: ApplyResult) -> tuple[str, ...]:
    store, whole = session.writing(), comparison.target.explained_by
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
