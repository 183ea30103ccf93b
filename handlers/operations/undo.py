"""What `rollback` and `revert` share: their options, and their way into the pipeline."""

from typing import Annotated

from ...domain.errors import InvalidCommand
from ...domain.immutable import immutable
from ...domain.plans.plan import PlanOptions
from ...domain.state.prior_state import PriorState
from ...store.store import Store
from ..options import (
    AcceptVanished,
    AllowDestroy,
    AuditedCommand,
    BreakGlass,
    Flag,
    LockTimeout,
    Only,
    Parallelism,
    Policies,
    Propose,
    Reveal,
)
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
    reuse: Annotated[
        tuple[str, ...],
        Flag("Take back its earlier object, if that still exists.", "WHAT", completes_addresses=True),
    ] = ()

    def plan_options(self) -> PlanOptions:
        return PlanOptions(
            only=self.only,
            exclude=self.exclude,
            allow_destroy=frozenset(self.allow_destroy),
            going_back=True,
            reuse=self.reuse,
        )


def plan_undo(operation: Operation, source: Revision | RevertedTransaction, command: Undo) -> PlanResult:
    return plan_and_record(operation, source, command.plan_options())[1]


@immutable
class Undone:
    source: Revision | RevertedTransaction
    before: PriorState
    last_round: PreparedPlan
    result: ApplyResult


def undo(operation: Operation, store: Store, source: Revision | RevertedTransaction, command: Undo) -> Undone:
    if command.propose:
        raise InvalidCommand("a proposal is a plan", hint="Call plan_rollback or plan_revert.")
    return Undone(source, store.prior_state(), *apply_in_rounds(operation, source, command.plan_options()))
