"""`deed apply` and `deed destroy`: plan, ask, and carry the plan out."""

from dataclasses import replace

from ...domain.errors import InvalidCommand, Refused
from ..operations.apply_result import ApplyResult
from ..operations.approve import Approval
from ..operations.execute import carry_out
from ..operations.lock_timeout import waiting_for_locks
from ..operations.prepare import Comparison
from ..operations.rounds import run_rounds
from ..options import Converging
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..queries.revisions import revision_of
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
    session.limit_waits(command.lock_timeout)
    resolver = ProviderResolver(session)
    target = working_target(session, command, resolver)
    superseded = tuple(revision_of(session.open_for_writing(), each) for each in command.supersede)

    last: Comparison
    waiting_before: tuple[str, ...] | None = None

    def attempt() -> ApplyResult:
        nonlocal last
        store = session.open_for_writing()
        last = Comparison(session, store, store.prior_state(), resolver, target, command, keep_answers=True)
        return carry_out(last, "destroy" if command.destroy else "apply", approval, superseded)

    def one_round() -> ApplyResult:
        return waiting_for_locks(session, command.lock_timeout, attempt)

    def after(so_far: ApplyResult) -> ApplyResult | None:
        nonlocal target, waiting_before
        if not last.plan.has_deferred:
            return None
        waiting = so_far.plan.deferred
        if waiting == waiting_before or not last.plan.has_work:
            raise Refused(
                f"{', '.join(waiting)} cannot be planned: what it waits for stays unknown after the apply",
                hint="Check that each attribute that it reads exists, and drop --only.",
            )
        session.note("Planning what had to wait for those changes.")
        replaced = {row.address for row in so_far.plan.rows if row.action in ("create", "replace")}
        target = replace(target, options=replace(target.options, replace=target.options.replace - replaced))
        waiting_before = waiting
        return one_round()

    return run_rounds(one_round, after)
