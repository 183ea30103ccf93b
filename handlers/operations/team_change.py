"""Changing the team. The keyring is written around the commit, so that no crash gives anyone too much."""

from dataclasses import dataclass

from ...domain.address import Address
from ...domain.events import Event, KeyRotated, Proposed, TeamChanged
from ...domain.events.team import Membership, TeamChange
from ...domain.team.members import Team, describe_change
from ...store.keyring import Key
from ...store.store import Store
from ..options import AuditedCommand, BreakGlass, Propose
from ..project.session import Session
from .authorize import glass_events, require_caller_has, team_of


class ChangeTeam(AuditedCommand, Propose, BreakGlass):
    pass


@dataclass(frozen=True, slots=True)
class TeamUpdate:
    txn: str
    change: str  # in words
    proposal: str | None = None  # it is not made yet, only proposed
    new_key: str | None = None  # the data key that seals everything from here on
    exposed: tuple[Address, ...] = ()  # of a removal: what holds a secret that they could read
    notes: tuple[str, ...] = ()


def change_team(
    session: Session, command: AuditedCommand, change: TeamChange, *, proposal: str | None = None
) -> TeamUpdate:
    store = session.open_for_writing(create=False)
    if isinstance(command, Propose) and command.propose:
        return _propose(session, store, command, change)
    with store.commit_lock():
        team, keyring = team_of(store), store.team_keyring
        txn = session.transaction("team", command, store.position(), plan=proposal)
        events: list[Event] = [
            *glass_events(txn.id, getattr(command, "break_glass", None)),
            TeamChanged(txn=txn.id, to=change),
        ]
        after, rotates = team.after(change, 0), team.needs_a_new_key(change)
        store.require_allowed([txn.opened, *events, *[KeyRotated(txn=txn.id, key="")] * rotates], txn.signer)
        keys, new_key = usable_keys(store), None
        keyring.require_writable()
        if rotates:
            new_key = keyring.add_new_key(after).id
            events.append(KeyRotated(txn=txn.id, key=new_key))
        if rotates and isinstance(change, Membership) and change.name == session.actor:
            keyring.share(keys, after, with_no_one_else=False)  # after the commit, the old key is no member's
        txn.record_under_lock(events, "succeeded")
        keyring.share(keys, after, with_no_one_else=True)
    return TeamUpdate(txn.id, describe_change(change), new_key=new_key, notes=_notes(team, after))


def usable_keys(store: Store) -> list[Key]:
    """The current one, which the caller must have, and the older ones that they have."""
    *older, _ = (key for key, erased in store.state.keys().items() if not erased)
    return [*(store.keyring.key(key) for key in older if store.keyring.opens(key)), store.sealing_key()]


def _propose(session: Session, store: Store, command: Propose, change: TeamChange) -> TeamUpdate:
    assert isinstance(command, AuditedCommand)
    with store.commit_lock():
        team = team_of(store)
        require_caller_has(session, store, "change the team", "admin")
        team.after(change, 0)
        txn = session.transaction("plan", command, store.position())
        proposed = Proposed(
            txn=txn.id, kind="team", team_change=change, approvals=team.approvals, co_author=command.co_author
        )
        txn.record_under_lock([proposed], "succeeded")
    return TeamUpdate(txn.id, describe_change(change), proposal=txn.id)


def _notes(before: Team, after: Team) -> tuple[str, ...]:
    notes = []
    if len(after.having("approve")) < after.approvals:
        notes.append(
            f"The rule is {after.approvals} approvals, and only {len(after.having('approve'))} may approve."
            " Until an admin adds one with --break-glass, nothing can be approved."
        )
    if before.recovery and not after.recovery:
        notes.append("The recovery passphrase no longer opens anything. `deed key wrap` sets a new one.")
    return tuple(notes)
