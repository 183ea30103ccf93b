"""`deed team remove`: offboard a member, and say what they could read."""

from dataclasses import replace

from ....domain.events.team import Removal
from ...operations.team_change import TeamUpdate, change_team
from ...options import AuditedCommand
from ...project.session import Session


class RemoveMember(AuditedCommand):
    name: str


def remove_member(session: Session, command: RemoveMember) -> TeamUpdate:
    state = session.open_for_writing(create=False).prior_state()
    exposed = {
        address
        for address, record in state.records.items()
        if any(obj.secret or obj.binding.config_secret for obj in record.objects)
    }
    exposed |= {name for name, output in state.outputs.items() if output.secret}
    update = change_team(session, command, Removal(change="removal", name=command.name))
    note = (
        f"{command.name} can open nothing written from now on, and keeps whatever they could read before."
        " Take away their access to the database and the cloud too."
    )
    return replace(update, exposed=tuple(sorted(exposed)), notes=(note, *update.notes))
