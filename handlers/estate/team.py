"""For a team: its members, its proposals, and proofs for outsiders."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Noted, Proposing, Running

if TYPE_CHECKING:
    from ...store.checkpoint import Checkpoint
    from ..commands.proposals import ProposalDetail
    from ..commands.prove import ProofWritten
    from ..commands.team.list import TeamView
    from ..commands.verify_proof import Proven
    from ..operations.apply_result import ApplyResult
    from ..operations.plan_result import PlanResult
    from ..operations.team_change import TeamUpdate
    from ..queries.proposals import ProposalView


class ChangingTheTeam(Noted, Proposing, total=False):
    break_glass: str | None


class TeamMethods(EstateBase):
    def identity(self) -> str:
        """The caller's public identity, which an admin adds. It needs no project."""
        from ..project.caller import Caller

        return str(Caller(self.path, self._actor).signer.identity)

    def team(self) -> "TeamView":
        from ..commands.team.list import list_team

        with self._session() as session:
            return list_team(session)

    def init_team(self, *, roles: Sequence[str] = (), **options: Unpack[Noted]) -> "TeamUpdate":
        """Makes the caller the first admin, with these roles besides."""
        from ..commands.team.init import InitTeam, init_team

        with self._session() as session:
            return init_team(session, InitTeam.of(options, roles=roles))

    def add_member(
        self, name: str, identity: str, *, roles: Sequence[str] = (), **options: Unpack[ChangingTheTeam]
    ) -> "TeamUpdate":
        """For one who is a member already, these become all of their roles."""
        from ..commands.team.add import AddMember, add_member

        with self._session() as session:
            return add_member(session, AddMember.of(options, name=name, identity=identity, roles=roles))

    def remove_member(self, name: str, **options: Unpack[Noted]) -> "TeamUpdate":
        from ..commands.team.remove import RemoveMember, remove_member

        with self._session() as session:
            return remove_member(session, RemoveMember.of(options, name=name))

    def replace_key(self, identity: str, **options: Unpack[Noted]) -> "TeamUpdate":
        """From then on, the caller is known by the key that has this identity."""
        from ..commands.team.rekey import ReplaceKey, replace_key

        with self._session() as session:
            return replace_key(session, ReplaceKey.of(options, identity=identity))

    def require_approvals(
        self, approvals: int | None = None, **options: Unpack[ChangingTheTeam]
    ) -> "TeamUpdate":
        from ..commands.team.require import RequireApprovals, require_approvals

        with self._session() as session:
            return require_approvals(session, RequireApprovals.of(options, approvals=approvals))

    def proposals(self, *, all: bool = False, meta: Mapping[str, str] | None = None) -> "list[ProposalView]":
        """Those that are open, newest first."""
        from ..commands.proposals import ListProposals, list_proposals

        with self._session() as session:
            return list_proposals(session, ListProposals(all=all, meta=dict(meta or {})))

    def proposal(self, proposal: str, *, reveal_sensitive: bool = False) -> "ProposalDetail":
        from ..commands.proposals import ShowProposal, show_proposal

        with self._session() as session:
            return show_proposal(session, ShowProposal(proposal=proposal, reveal_sensitive=reveal_sensitive))

    def approve(self, proposal: str, **options: Unpack[Noted]) -> "ProposalView":
        return self._review(proposal, "approve", options)

    def reject(self, proposal: str, **options: Unpack[Noted]) -> "ProposalView":
        """It blocks the proposal until the same member approves. An author can withdraw their own so."""
        return self._review(proposal, "reject", options)

    def apply_proposal(
        self,
        proposal: str,
        *,
        only: Sequence[str] = (),
        exclude: Sequence[str] = (),
        supersede: Sequence[str] = (),
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Running],
    ) -> "ApplyResult | TeamUpdate":
        """Raises `Refused` without its approvals, and `StalePlan` as a saved plan does, before any change."""
        from ..commands.apply_proposal import ApplyProposal, apply_proposal
        from ..operations.operation import Approval

        with self._session() as session:
            command = ApplyProposal.of(
                options, proposal=proposal, only=only, exclude=exclude, supersede=supersede
            )
            return apply_proposal(session, command, Approval(review))

    def checkpoint(self) -> "Checkpoint":
        from ..commands.checkpoint import checkpoint

        with self._session() as session:
            return checkpoint(session)

    def prove(
        self, moment: str, *addresses: str, out: str | os.PathLike[str] | None = None
    ) -> "ProofWritten":
        from ..commands.prove import Prove, prove

        with self._session() as session:
            return prove(session, Prove.of({"moment": moment, "addresses": addresses, "out": out}))

    def verify_proof(self, file: str | os.PathLike[str], *, signer: str) -> "Proven":
        """It needs no project, log or secret. Raises `BrokenLog` for a proof that does not hold."""
        from ..commands.verify_proof import verify_proof

        return verify_proof(Path(file), signer)

    def _review(self, proposal: str, verdict: str, options: Noted) -> "ProposalView":
        from ..commands.approve import ReviewProposal, review_proposal

        with self._session() as session:
            return review_proposal(session, ReviewProposal.of(options, proposal=proposal, verdict=verdict))
