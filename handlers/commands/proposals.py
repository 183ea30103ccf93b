"""`deed proposals`: those that are open; and `deed show ID`: one, with its plan."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from ...domain.errors import KeyUnavailable
from ..operations.authorize import team_of
from ..options import Command, Flag, Reveal
from ..project.session import Session
from ..queries.proposals import ProposalView, find_proposal, proposal_view, proposal_views

if TYPE_CHECKING:
    from ..operations.plan_result import PlanResult


class ListProposals(Command):
    all: Annotated[bool, Flag("Those that were applied or rejected too.")] = False
    meta: Annotated[dict[str, str], Flag("Only with this note.", "KEY=VALUE")] = {}


class ShowProposal(Command, Reveal):
    proposal: str


@dataclass(frozen=True, slots=True)
class ProposalDetail:
    proposal: ProposalView
    plan: "PlanResult | None"  # None for a change to the team, and without the key


def list_proposals(session: Session, command: ListProposals) -> list[ProposalView]:
    """Newest first."""
    store = session.open_existing()
    session.check_team(team_of(store))
    return [each for each in proposal_views(store, command.meta) if command.all or each.is_open]


def show_proposal(session: Session, command: ShowProposal) -> ProposalDetail:
    from ..operations.proposal import proposed_plan
    from ..operations.saved_plan import describe_saved

    store = session.open_existing()
    proposed = find_proposal(store, command.proposal)
    view = proposal_view(store, proposed)
    if proposed.plan is None:
        return ProposalDetail(view, None)
    try:
        plan = describe_saved(session, store, proposed_plan(store, proposed), reveal=command.reveal_sensitive)
    except KeyUnavailable as error:
        session.note(f"Warning: its values cannot be shown: {error.what}.")
        return ProposalDetail(view, None)
    return ProposalDetail(view, replace(plan, stale=() if view.status == "applied" else plan.stale))
