"""`deed team require`: say how many approvals a change needs."""

from typing import Annotated

from pydantic import Field

from ....domain.errors import InvalidCommand
from ....domain.events.team import Rule
from ...operations.team_change import ChangeTeam, TeamUpdate, change_team
from ...options import Flag
from ...project.session import Session


class RequireApprovals(ChangeTeam):
    approvals: Annotated[int | None, Field(ge=0, le=1000), Flag("How many members must approve.", "N")] = None


def require_approvals(session: Session, command: RequireApprovals) -> TeamUpdate:
    if command.approvals is None:
        raise InvalidCommand("no rule is given", hint="As in: deed team require --approvals 1")
    return change_team(session, command, Rule(change="rule", approvals=command.approvals))
