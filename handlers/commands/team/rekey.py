"""`deed team rekey`: replace the caller's own key."""

from ....domain.errors import Refused
from ...operations.authorize import team_of
from ...operations.team_change import TeamUpdate, change_team
from ...options import AuditedCommand
from ...project.session import Session
from .add import membership


class ReplaceKey(AuditedCommand):
    identity: str


def replace_key(session: Session, command: ReplaceKey) -> TeamUpdate:
    member = team_of(session.open_for_writing(create=False)).named(session.actor)
    assert member is not None
    if command.identity.strip() == member.identity:
        raise Refused(
            "that is the key that you have", hint="Give what `deed team id` prints with the new one."
        )
    return change_team(session, command, membership(member.name, command.identity, member.roles))
