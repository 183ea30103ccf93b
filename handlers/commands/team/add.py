"""`deed team add`: add a member, or give one other roles or another key."""

from collections.abc import Collection
from typing import Annotated, get_args

from ....domain.address import quote
from ....domain.errors import InvalidCommand, did_you_mean
from ....domain.events.team import Membership, Role
from ....domain.team.identity import PublicIdentity
from ....store.team_keyring import require_usable
from ...operations.team_change import ChangeTeam, TeamUpdate, change_team
from ...options import Flag
from ...project.session import Session

_ROLES: tuple[Role, ...] = get_args(Role)
_LONGEST_NAME = 100


class AddMember(ChangeTeam):
    name: str
    identity: str
    roles: Annotated[
        tuple[str, ...], Flag("All of their roles: read, apply, approve, admin.", "ROLE", ("--role",))
    ] = ()


def add_member(session: Session, command: AddMember) -> TeamUpdate:
    return change_team(session, command, membership(command.name, command.identity, command.roles))


def membership(name: str, identity: str, roles: Collection[str]) -> Membership:
    if not (name and name == name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise InvalidCommand(
            f"{quote(name[:_LONGEST_NAME])} cannot be a member's name",
            hint="Use the one that they log in with.",
        )
    hint = f"The roles are {', '.join(_ROLES)}."
    if not roles:
        raise InvalidCommand(f"{name} needs at least one --role", hint=hint)
    for role in roles:
        if role not in _ROLES:
            raise InvalidCommand(f"there is no role {role}", hint=did_you_mean(role, _ROLES) or hint)
    public = PublicIdentity.parse(identity)
    require_usable(public.recipient)
    in_order: tuple[Role, ...] = tuple(role for role in _ROLES if role in roles)
    return Membership(change="member", name=name, identity=str(public), roles=in_order)
