"""What `rollback` and `revert` share: their options, and telling how to bring the working tree in line."""

from dataclasses import replace

from ...domain.errors import DeedError, InvalidCommand
from ...domain.plans.plan import PlanOptions
from ...store.blobs import Blobs
from ...store.store import Store
from ..options import (
    AcceptVanished,
    AllowDestroy,
    AuditedCommand,
    BreakGlass,
    LockTimeout,
    Only,
    Parallelism,
    Policies,
    Propose,
    Reveal,
)
from ..project.session import Session
from ..project.working_spec import changes_since
from .apply_result import ApplyResult
from .operation import Operation
from .pipeline import plan_and_record
from .plan_result import PlanResult
from .prepare import PreparedPlan
from .rounds import apply_in_rounds
from .source import RevertedTransaction, Revision


class Undo(
    AuditedCommand,
    Only,
    AllowDestroy,
    Policies,
    LockTimeout,
    AcceptVanished,
    Parallelism,
    Propose,
    BreakGlass,
    Reveal,
):
    IGNORED_KEYWORDS = ("delete_unmanaged",)

    moment: str

    def plan_options(self) -> PlanOptions:
        return PlanOptions(
            only=self.only, exclude=self.exclude, allow_destroy=frozenset(self.allow_destroy), going_back=True
        )


def plan_undo(operation: Operation, source: Revision | RevertedTransaction, command: Undo) -> PlanResult:
    return plan_and_record(operation, source, command.plan_options())[1]


def undo(
    operation: Operation, store: Store, source: Revision | RevertedTransaction, command: Undo
) -> ApplyResult:
    if command.propose:
        raise InvalidCommand("a proposal is a plan", hint="Call plan_rollback or plan_revert.")
    last, result = apply_in_rounds(operation, source, command.plan_options())
    return replace(result, notes=_notes(operation.session, store, last, result))


def _notes(session: Session, store: Store, last: PreparedPlan, result: ApplyResult) -> tuple[str, ...]:
    whole = last.desired.explained_by
    if result.deferred:
        return ("Some of it could not be planned yet. Run `deed rollback` to that revision to finish.",)
    if result.revision is None or (whole and _working_tree_matches(session, store, whole)):
        return ()
    if whole and not last.plan.options.is_narrowed:
        how = f"Revert the change in git, or run `deed checkout {result.revision} . --force`."
    else:
        how = "Undo the same change in the spec; `deed plan` shows what is left."
    return (f"The working tree now differs from the estate, and applying it would undo this. {how}",)


def _working_tree_matches(session: Session, store: Store, snapshot: str) -> bool:
    try:
        then = Blobs(store).snapshot(snapshot)
        return not then.tags and not then.env and not changes_since(session, then)
    except DeedError:
        return False
