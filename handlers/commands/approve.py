"""`deed approve` and `deed reject`: a member's signed word on one proposal."""

from typing import Literal

from ...domain.errors import Refused, StalePlan
from ...domain.events import Reviewed
from ..options import AuditedCommand
from ..project.session import Session
from ..queries.proposals import ProposalView, find_proposal, proposal_view


class ReviewProposal(AuditedCommand):
    proposal: str
    verdict: Literal["approve", "reject"]


def review_proposal(session: Session, command: ReviewProposal) -> ProposalView:
    store = session.open_for_writing(create=False)
    proposed = find_proposal(store, command.proposal)
    view = proposal_view(store, proposed)
    if view.status == "applied":
        raise Refused(f"proposal {view.id} was carried out already", hint="`deed revert` undoes it.")
    if view.stale and command.verdict == "approve":
        raise StalePlan(f"proposal {view.id} is stale: {view.stale}", hint="It must be proposed again.")
    txn = session.transaction("review", command, store.position())
    txn.record(
        [Reviewed(txn=txn.id, proposal=view.id, digest=proposed.digest, verdict=command.verdict)], "succeeded"
    )
    store.catch_up()
    return proposal_view(store, proposed)
