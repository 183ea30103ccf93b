"""`deed team init`: make the caller the first admin. The history stays as it is."""

from typing import Annotated

from ....domain.errors import Refused
from ....domain.events import KeyRotated, TeamCreated
from ....domain.team.members import Team, describe_change
from ...operations.team_change import TeamUpdate, usable_keys
from ...options import AuditedCommand, Flag
from ...project.session import Session
from .add import membership


class InitTeam(AuditedCommand):
    roles: Annotated[
        tuple[str, ...], Flag("Your roles besides admin: apply, approve.", "ROLE", ("--role",))
    ] = ()


def init_team(session: Session, command: InitTeam) -> TeamUpdate:
    signer = session.caller.signer
    founder = membership(session.actor, str(signer.identity), ("admin", *command.roles))
    session.require_project()
    store = session.open_for_writing()
    with store.commit_lock():
        if store.team:
            raise Refused("this estate has a team already", hint="See `deed team list`.")
        for running in store.state.open_transactions():
            raise Refused(
                f"{running.opened.actor}'s txn {running.opened.txn} is running, and would be cut off",
                hint="Try again when it ends.",
            )
        team, keyring = Team(founder=signer.public_key).after(founder, 0), store.team_keyring
        txn = session.transaction("team", command, store.position())
        keyring.share(usable_keys(store), team, with_no_one_else=True)
        key = keyring.add_new_key(team).id
        txn.record_under_lock(
            [TeamCreated(txn=txn.id, founder=founder), KeyRotated(txn=txn.id, key=key)], "succeeded"
        )
        store.log.backend.drop_passphrase_keyring()
    session.pin_team(team)
    notes = [
        "Commit deed.toml: it pins your key, so that every clone knows the true team.",
        "Your signing key now opens the values, and the old passphrase or key file opens nothing new."
        " Keep a copy of the signing key, and add a second admin.",
    ]
    if "apply" not in founder.roles:
        notes.append("Nobody may apply yet. `deed team add` gives roles, to you too.")
    return TeamUpdate(txn.id, describe_change(founder), new_key=key, notes=tuple(notes))
