"""What the team's rules ask of a command. They are checked again in the commit that takes its locks."""

from typing import TYPE_CHECKING

from ...domain.errors import NOTHING_APPLIED, Refused
from ...domain.events import ChangesPlanned, Event, GlassBroken, LocksTaken
from ...domain.events.team import Role
from ...domain.team.members import Team
from ...domain.team.rules import member_of, require_role, unproposed
from ...store.store import Store
from ...store.transaction import Transaction
from ..options import Propose
from ..project.session import Session

if TYPE_CHECKING:
    from .prepare import PreparedPlan


def team_of(store: Store) -> Team:
    team = store.team
    if team is None:
        raise Refused("this estate has no team", hint="`deed team init` starts one.")
    return team


def require_caller_has(session: Session, store: Store, act: str, *roles: Role) -> None:
    """For a command that does something before its first commit."""
    if team := store.team:
        require_role(team, member_of(team, session.actor, session.caller.signer.public_key), act, *roles)


def glass_events(txn: str, reason: str | None) -> list[Event]:
    return [GlassBroken(txn=txn, reason=reason)] if reason else []


def authorize(
    store: Store, txn: Transaction, prepared: "PreparedPlan", needed: int, break_glass: str | None
) -> None:
    """`needed` counts the policies' wishes too, which the log's own rules cannot read."""
    if store.team is None and not (needed or break_glass):
        return
    store.catch_up()
    # A policy's wish for approvals never blocks a rollback where there is no team to give them.
    if needed and store.team is None and not prepared.plan.options.going_back:
        raise Refused(
            f"a policy asks for {needed} approval{'s' * (needed != 1)}, and this estate has no team",
            effect=NOTHING_APPLIED,
            hint="`deed team init` starts one.",
        )
    planned = ChangesPlanned(txn=txn.id, actions=prepared.plan.actions)
    opening = [
        txn.opened,
        *glass_events(txn.id, break_glass),
        LocksTaken(txn=txn.id, writes=(), reads=()),
        planned,
    ]
    store.require_allowed(opening, txn.signer)
    if (
        needed
        and store.team
        and not break_glass
        and txn.opened.kind in ("apply", "destroy", "rollback", "revert")
    ):
        team, proposal = team_of(store), store.team_state.proposal(txn.opened.plan)
        if proposal:
            proposal.approvers(team, at_least=needed)
        elif not getattr(prepared.desired.source, "records_only", False):
            refusal = unproposed(team, member_of(team, txn.signer.actor, txn.signer.public_key), needed)
            refusal.effect = NOTHING_APPLIED
            raise refusal


def strangers(store: Store, command: Propose) -> list[str]:
    if command.co_author is None or team_of(store).named(command.co_author):
        return []
    return [f"no member is named {command.co_author}, so --for keeps nobody from approving this."]
