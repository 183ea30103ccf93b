"""`deed apply` and `deed destroy`: plan, ask, and carry the plan out."""

from dataclasses import replace

from ...domain.errors import InvalidCommand, Refused
from ..applying.apply_result import ApplyResult
from ..applying.approval import Approval
from ..applying.carrying_out import carry_out
from ..applying.waiting import waiting_for_locks
from ..command import Converging
from ..moments import revision_of
from ..planning.comparison import Comparison
from ..project.session import Session
from ..project.toolbox import Toolbox
from .plan import working_target


class Apply(Converging):
    supersede: tuple[str, ...] = ()


def apply(session: Session, command: Apply, approval: Approval) -> ApplyResult:
    """What can be planned only once other changes are made gets a round, and a transaction, of its own."""
    if command.against == "recorded":
        raise InvalidCommand(
            "a plan --against recorded cannot be applied: a capture is not the estate",
            hint="Drop --against recorded.",
        )
    toolbox = Toolbox(session)
    target = working_target(session, command, toolbox)
    superseded = tuple(revision_of(session.writing(), each) for each in command.supersede)

    def attempt() -> tuple[Comparison, ApplyResult]:
        store = session.writing()
        comparison = Comparison(session, store, store.current(), toolbox, target, command, keep_answers=True)
        return comparison, carry_out(
            comparison, "destroy" if command.destroy else "apply", approval, superseded
        )

    earlier: ApplyResult | None = None
    waiting_before: tuple[str, ...] | None = None
    while True:
        comparison, result = waiting_for_locks(session, command.lock_timeout, attempt)
        result = earlier.followed_by(result) if earlier else result
        if not comparison.plan.has_deferred:
            return result
        waiting = result.plan.deferred
        if waiting == waiting_before or not comparison.plan.has_work:
            raise Refused(
                f"{', '.join(waiting)} cannot be planned: what it waits for stays unknown after the apply",
                hint="All else is applied. Check that each attribute that it reads exists, and drop --only.",
            )
        session.note("Planning what had to wait for those changes.")
        replaced = {row.address for row in result.plan.rows if row.action in ("create", "replace")}
        target = replace(target, options=replace(target.options, replace=target.options.replace - replaced))
        earlier, waiting_before = result, waiting
