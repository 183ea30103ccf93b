"""`deed team list`: the members, and the rule."""

from dataclasses import dataclass

from ...operations.authorize import team_of
from ...project.session import Session


@dataclass(frozen=True, slots=True)
class MemberView:
    name: str
    roles: tuple[str, ...]
    identity: str
    signing_key: str


@dataclass(frozen=True, slots=True)
class TeamView:
    members: tuple[MemberView, ...]
    approvals: int
    has_recovery_passphrase: bool
    founder: str  # the key that deed.toml pins


def list_team(session: Session) -> TeamView:
    team = team_of(session.open_existing())
    session.check_team(team)
    members = (MemberView(each.name, each.roles, each.identity, each.key) for each in team.members)
    return TeamView(tuple(members), team.approvals, team.recovery is not None, team.founder)
