"""Whether the log's team is the one that this project means, and whether the caller is in it."""

from ...domain.errors import BrokenLog, Refused
from ...domain.team.members import Team
from ...domain.team.rules import member_of
from ...store import chain
from ...store.store import Store
from .caller import Caller
from .settings import FILE_NAME


def require_pinned(team: Team | None, pinned: str | None) -> None:
    """Anyone who can write to a log with no team could append one, with a data key that they know."""
    if team is None and pinned:
        raise BrokenLog(
            f"{FILE_NAME} pins a team, and the log has none: it is an older copy, or another log",
            hint=f"`deed restore` a later backup. To go on with no team, take `team` out of {FILE_NAME}.",
        )
    if team and pinned is None:
        raise BrokenLog(
            f"the log has a team, which {team.founder} started, and {FILE_NAME} does not pin it",
            hint=f"Pull the newest {FILE_NAME}. If that has no `team`, ask your admin if this key is theirs.",
        )
    if team and team.founder != pinned:
        raise BrokenLog(
            f"the log's team was started by {team.founder}, and {FILE_NAME} pins {pinned}",
            hint="Somebody else has appended a team. Keep a copy of the log, and `deed restore` a backup.",
        )


def require_member(store: Store, caller: Caller) -> None:
    """A member acts under their own name, unless they insist on another."""
    state = store.team_state
    if breach := state.breach:
        raise chain.broken(*breach)
    if team := state.team:
        if (member := team.with_key(caller.signer.public_key)) and not caller.is_named:
            caller.actor = caller.signer.actor = member.name
        try:
            member_of(team, caller.actor, caller.signer.public_key)
        except Refused as refusal:
            if (
                member is None and not caller.is_named
            ):  # the name is only a login's; it is the key that counts
                raise Refused(
                    "your signing key is not in the team",
                    effect="Nothing was written.",
                    hint=f"{refusal.hint} If you are a member, check DEED_SIGNING_KEY and DEED_CONFIG_DIR.",
                ) from None
            refusal.effect = "Nothing was written."
            raise
