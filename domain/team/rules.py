"""Whether a commit is allowed. Its writer, the projections, `verify` and a proof's reader all ask here."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from .. import events as ev
from ..errors import Refused
from ..events.team import Membership, Role, TeamChange
from .identity import PublicIdentity
from .listed_changes import after_change
from .members import Member, Team
from .proposals import Proposal, Review, who_can
from .state import Grant, TeamState

E = TypeVar("E", bound=ev.Event)

_PROPOSABLE = ("apply", "destroy", "revert")  # and a rollback, unless it is of the records alone
_OPERATIONS = {"replace": ["create", "delete"]}
_OBSERVATIONS = ev.RefreshCompleted | ev.DriftSeen | ev.PolicyViolated


def admit(state: TeamState, events: Sequence[ev.Event], actor: str, key: str, link: int) -> None:
    """Brings the state up to date with a commit that `actor` signed with `key`, or raises `Refused`."""
    team = state.team
    if team is None:
        if not any(isinstance(each, ev.TeamEvent) for each in events):
            return
        team = _founded(events, actor, key, link)
        state.set_team(team, link)
        events = [each for each in events if not isinstance(each, ev.TeamCreated)]
    _Commit(state, team, member_of(team, actor, key), events, link).judge()


def member_of(team: Team, actor: str, key: str) -> Member:
    member = team.with_key(key)
    if member is None:
        whose = f"the key that {actor} signs with" if team.named(actor) else actor
        admins = " or ".join(team.having("admin"))
        raise Refused(
            f"{whose} is not in the team", hint=f"{admins} can add the line that `deed team id` prints."
        )
    if member.name != actor:
        raise Refused(f"this key is {member.name}'s, and not {actor}'s", hint="Drop --actor and DEED_ACTOR.")
    return member


def require_role(team: Team, member: Member, act: str, *roles: Role) -> None:
    if set(roles).isdisjoint(member.roles):
        able = dict.fromkeys(name for role in roles for name in team.having(role))
        raise Refused(
            f"{member.name} may not {act}: that needs the role {' or '.join(roles)}",
            hint=f"Ask {' or '.join(able)}."
            if able
            else "Nobody has it. An admin grants it with `deed team add`.",
        )


def unproposed(team: Team, member: Member, needed: int) -> Refused:
    others = [name for name in team.having("approve") if name != member.name]
    return Refused(
        f"this needs {needed} approval{'s' * (needed != 1)}, and it was not proposed",
        hint=f"Plan it with --propose. Then {who_can(others, 'deed approve ID')}",
    )


def _founded(events: Sequence[ev.Event], actor: str, key: str, link: int) -> Team:
    created = [each.founder for each in events if isinstance(each, ev.TeamCreated)]
    if not created:
        raise Refused("this estate has no team", hint="`deed team init` starts one.")
    founder = created[0]
    is_own = (founder.name, PublicIdentity.parse(founder.identity).signing_key) == (actor, key)
    if (
        not is_own
        or "admin" not in founder.roles
        or not any(isinstance(each, ev.KeyRotated) for each in events)
    ):
        raise Refused(f"{actor} started a team without being its admin, or without a new data key")
    return Team(founder=key).after(founder, link)


class _Commit:
    def __init__(
        self, state: TeamState, team: Team, member: Member, events: Sequence[ev.Event], link: int
    ) -> None:
        self._state, self._team, self._member, self._events, self._link = state, team, member, events, link
        self._grants: dict[str, Grant] = {}  # those that it changes
        self._opened: set[str] = set()
        self._first = {(type(each), getattr(each, "txn", None)): each for each in reversed(events)}

    def judge(self) -> None:
        for event in self._events:
            match event:
                case ev.BlobStored() | ev.BlobsUsed():
                    pass
                case ev.TransactionOpened():
                    self._open(event)
                case ev.TransactionClosed():
                    self._close(event)
                case _:
                    self._judge(event, self._own_grant(event))
        for txn, grant in self._grants.items():
            if grant.scope != "observe" or grant.unapproved or grant.outcome is None:
                self._state.set_grant(txn, grant)

    # A transaction's beginning and end

    def _open(self, opened: ev.TransactionOpened) -> None:
        txn, member = opened.txn, self._member
        if opened.actor != member.name or self._grant(txn):
            raise Refused(f"{member.name} opened txn {txn}, which is not theirs to open")
        self._opened.add(txn)
        grant, proposal = Grant(key=member.key, scope="observe"), self._state.proposal(opened.plan)
        # One that only records a refusal or a failure takes no lock, and needs no authority.
        changes_team = self._find(ev.TeamChanged, txn)
        acts = self._find(ev.LocksTaken, txn) or changes_team or self._is_idle_apply(txn)
        if glass := self._find(ev.GlassBroken, txn):
            require_role(self._team, member, "break glass", "admin")
            grant = grant.model_copy(
                update={"scope": "everything", "of": proposal and proposal.id, "break_glass": glass.reason}
            )
            self._state.add_exception(txn)
        elif opened.results_of:
            grant = grant.model_copy(update={"scope": "late", "of": opened.results_of})
        elif acts and proposal:
            role = "admin" if proposal.team_change else "apply"
            require_role(self._team, member, "carry out this proposal", role)
            approved = {
                "scope": "proposal",
                "of": proposal.id,
                "approvers": tuple(proposal.approvers(self._team)),
            }
            grant = grant.model_copy(update=approved)
        elif acts and not changes_team:
            grant = grant.model_copy(update={"scope": self._scope_by_role(opened)})
        if proposal and grant.scope != "observe":
            self._state.set_proposal(proposal.model_copy(update={"applied_by": (*proposal.applied_by, txn)}))
        self._grants[txn] = grant

    def _is_idle_apply(self, txn: str) -> bool:
        """One that changes no record still puts its spec's policies in force."""
        return self._find(ev.ChangesPlanned, txn) is not None and not self._find(ev.ResultsUnapproved, txn)

    def _scope_by_role(self, opened: ev.TransactionOpened) -> str:
        team, member = self._team, self._member
        planned = self._find(ev.ChangesPlanned, opened.txn)
        is_real = opened.kind in _PROPOSABLE or (
            opened.kind == "rollback" and bool(planned and planned.actions)
        )
        if team.approvals == 0 and (is_real or "apply" in member.roles):
            require_role(team, member, "apply", "apply")
            return "everything"
        if is_real:
            raise unproposed(team, member, team.approvals)
        roles: tuple[Role, ...] = ("admin",) if team.approvals or opened.kind == "key" else ("apply", "admin")
        require_role(team, member, "change keys" if opened.kind == "key" else "change the records", *roles)
        return "records"

    def _close(self, closed: ev.TransactionClosed) -> None:
        """Anyone may close a transaction whose holder has gone, but not say that it succeeded."""
        grant = self._grant(closed.txn)
        if closed.outcome == "succeeded":
            grant = self._own_grant(closed)
        if grant:
            self._grants[closed.txn] = grant.model_copy(update={"outcome": closed.outcome})

    # Its other events

    def _judge(self, event: ev.Event, grant: Grant) -> None:
        team, member = self._team, self._member
        match event:
            case ev.Proposed():
                self._propose(event)
            case ev.Reviewed():
                self._review(event)
            case ev.TeamChanged():
                self._change_team(event.to, grant)
            case ev.KeyRotated() if self._replaces_own_key():
                pass
            case ev.KeyRotated() | ev.KeyErased() | ev.Resealed():
                require_role(team, member, "change keys", "admin")
            case ev.LockPlaced() | ev.LockReleased():
                require_role(team, member, "lock or unlock", "apply", "admin")
            case ev.ResultsUnapproved():
                self._note_unapproved(event.txn, grant)
            case ev.TeamCreated():
                raise Refused("this estate has a team already", hint="See `deed team list`.")
            case ev.GlassBroken() if grant.break_glass is None:
                raise Refused(f"{member.name} broke glass in the middle of txn {event.txn}")
            case ev.ResourceEvent() if not self._is_excused(event.txn, grant):
                self._change(event, grant)
            case _ if grant.scope == "observe" and not isinstance(event, _OBSERVATIONS):
                if not self._is_excused(getattr(event, "txn", ""), grant):
                    raise Refused(f"{member.name} wrote {event.TOPIC} in a transaction that has no authority")
            case ev.OutputRecorded() | ev.OutputRemoved() | ev.ChangesPlanned() if grant.scope == "late":
                raise Refused(f"{member.name} wrote {event.TOPIC} as a late result")

    def _propose(self, proposed: ev.Proposed) -> None:
        if self._state.proposal(proposed.txn):
            raise Refused(f"txn {proposed.txn} holds two proposals")
        about = {
            name: getattr(proposed, name)
            for name in ("digest", "kind", "co_author", "approvals", "team_change")
        }
        self._state.set_proposal(
            Proposal(
                id=proposed.txn,
                link=self._link,
                author=self._member.name,
                author_key=self._member.key,
                **about,
            )
        )
        listed: dict[str, list[str]] = defaultdict(list)
        for address, action in proposed.actions:
            listed[address] += _OPERATIONS.get(action, [action])
        for address, operations in listed.items():
            self._state.set_left(proposed.txn, address, operations)

    def _review(self, reviewed: ev.Reviewed) -> None:
        member, proposal = self._member, self._state.proposal(reviewed.proposal)
        if proposal is None or proposal.digest != reviewed.digest:
            raise Refused(f"{member.name} reviewed another plan than that of proposal {reviewed.proposal}")
        if not proposal.is_by(member):
            require_role(self._team, member, f"{reviewed.verdict} a proposal", "approve")
        elif reviewed.verdict == "approve":
            raise Refused(
                f"{member.name} is an author of proposal {proposal.id}, and cannot approve their own plan",
                hint=who_can(proposal.could_approve(self._team), f"deed approve {proposal.id}"),
            )
        if any(each.key == member.key for each in proposal.standing(self._team, reviewed.verdict)):
            raise Refused(
                f"{member.name} has already said that of proposal {proposal.id}, and each member counts once",
                hint=who_can(proposal.could_approve(self._team), f"deed approve {proposal.id}"),
            )
        review = Review(
            name=member.name, key=member.key, verdict=reviewed.verdict, link=self._link, txn=reviewed.txn
        )
        self._state.set_proposal(proposal.model_copy(update={"reviews": (*proposal.reviews, review)}))

    def _change_team(self, change: TeamChange, grant: Grant) -> None:
        team, member = self._team, self._member
        if not self._is_own_new_key(change):
            require_role(team, member, "change the team", "admin")
            proposal = self._state.proposal(grant.of) if grant.scope == "proposal" else None
            if proposal and (proposal.team_change != change or proposal.applied_by[1:]):
                raise Refused(
                    f"proposal {proposal.id} is for another change to the team, or has been carried out"
                )
            if team.needs_approvals(change) and not proposal and grant.break_glass is None:
                refusal = unproposed(team, member, team.approvals)
                what = "granting approve" if isinstance(change, Membership) else "lowering the rule"
                hint = "Run it with --propose, or with --break-glass REASON."
                raise Refused(refusal.what.replace("this", what, 1), hint=hint)
        if team.needs_a_new_key(change) and not any(isinstance(each, ev.KeyRotated) for each in self._events):
            raise Refused(f"{member.name} took someone's access away, and did not rotate the data key")
        self._state.set_team((self._state.team or team).after(change, self._link), self._link)

    def _is_own_new_key(self, change: TeamChange) -> bool:
        member = self._member
        return isinstance(change, Membership) and (change.name, change.roles) == (member.name, member.roles)

    def _replaces_own_key(self) -> bool:
        changes = (each.to for each in self._events if isinstance(each, ev.TeamChanged))
        return any(self._is_own_new_key(each) and self._team.needs_a_new_key(each) for each in changes)

    def _note_unapproved(self, txn: str, grant: Grant) -> None:
        """Only late results are ever excused, and the transaction of theirs that is made again."""
        closed = self._find(ev.TransactionClosed, txn)
        if grant.scope != "late" and not (txn in self._opened and closed and closed.outcome == "failed"):
            raise Refused(f"{self._member.name} called txn {txn} late results, and it is not")
        self._grants[txn] = grant.model_copy(update={"unapproved": True})
        self._state.add_exception(txn)

    def _is_excused(self, txn: str, grant: Grant) -> bool:
        may_apply_anything = (
            grant.scope == "late" and self._team.approvals == 0 and "apply" in self._member.roles
        )
        return may_apply_anything or self._find(ev.ResultsUnapproved, txn) is not None

    def _change(self, event: ev.ResourceEvent, grant: Grant) -> None:
        """A late event is judged as its own transaction's would have been."""
        is_late = grant.scope == "late"
        txn = grant.of or "" if is_late else event.txn
        its = self._grant(txn)
        if its is None or its.scope in ("observe", "late") or (is_late and its.outcome == "succeeded"):
            raise Refused(f"{self._member.name} changed {event.address} with no authority")
        self._grants[txn] = after_change(self._state, its, event, is_late=is_late)

    def _own_grant(self, event: ev.Event) -> Grant:
        txn = getattr(event, "txn", None)
        grant = self._grant(txn)
        if grant is None or grant.key != self._member.key or grant.outcome:
            raise Refused(f"{self._member.name} wrote {event.TOPIC} outside any open transaction of theirs")
        return grant

    def _grant(self, txn: str | None) -> Grant | None:
        return self._grants.get(txn or "") or self._state.grant(txn)

    def _find(self, kind: type[E], txn: str) -> E | None:
        found = self._first.get((kind, txn))
        return found if isinstance(found, kind) else None
