"""`deed apply ID`: carry out a proposal that has its approvals."""

from ...domain.errors import InvalidCommand, StalePlan
from ..operations.apply_result import ApplyResult
from ..operations.operation import Approval, Operation
from ..operations.proposal import proposed_plan
from ..operations.rounds import apply_in_rounds
from ..operations.source import SavedPlanPart, undoing_in
from ..operations.team_change import TeamUpdate, change_team
from ..operations.undo import Undone
from ..options import AuditedCommand, Only, RunOptions
from ..project.session import Session
from ..queries.proposals import find_proposal
from ..views.way_back import with_way_back


class ApplyProposal(AuditedCommand, Only, RunOptions):
    proposal: str


def apply_proposal(session: Session, command: ApplyProposal, approval: Approval) -> ApplyResult | TeamUpdate:
    """What it deferred is left, and needs a proposal of its own."""
    session.limit_waits(command.lock_timeout)
    store = session.open_for_writing(create=False)
    proposed = find_proposal(store, command.proposal)
    if proposed.kind not in ("apply", "destroy") and (command.only or command.exclude):
        raise InvalidCommand(
            f"a proposed {proposed.kind} is carried out whole", hint="Drop --only and --exclude."
        )
    if proposed.team_change:
        return change_team(session, command, proposed.team_change, proposal=proposed.txn)
    saved = proposed_plan(store, proposed)
    operation = Operation.start(session, proposed.kind, command, Approval(approval.review))
    undoing = undoing_in(saved.recipe)
    source = SavedPlanPart(
        saved.header.position, command.only, file=saved, exclude=command.exclude, of=undoing
    )
    before = store.prior_state()
    try:
        last, result = apply_in_rounds(operation, source, saved.options)
    except StalePlan as stale:
        stale.hint = "Check out the commit that was proposed, or else propose it again."
        raise
    return with_way_back(operation, store, Undone(undoing, before, last, result)) if undoing else result
