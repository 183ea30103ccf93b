"""The team at one moment, and how each change to it must be made."""

from functools import cached_property

from ..errors import Refused, did_you_mean
from ..events.team import Membership, Recovery, Removal, Role, Rule, TeamChange
from ..model import Model
from .identity import PublicIdentity


class Member(Model):
    name: str
    identity: str
    roles: tuple[Role, ...]
    since: int  # the link at which they joined with this key

    @cached_property
    def public(self) -> PublicIdentity:
        return PublicIdentity.parse(self.identity)

    @property
    def key(self) -> str:
        return self.public.signing_key


class Team(Model):
    founder: str  # the first admin's signing key, which deed.toml pins
    members: tuple[Member, ...] = ()
    approvals: int = 0
    recovery: Recovery | None = None

    def named(self, name: str) -> Member | None:
        return next((each for each in self.members if each.name.casefold() == name.casefold()), None)

    def with_key(self, key: str) -> Member | None:
        return next((each for each in self.members if each.key == key), None)

    def having(self, role: Role) -> list[str]:
        return [each.name for each in self.members if role in each.roles]

    @property
    def recipients(self) -> set[str]:
        """Those to whom the data keys are wrapped."""
        recovery = [self.recovery.recipient] if self.recovery else []
        return {*(each.public.recipient for each in self.members), *recovery}

    def after(self, change: TeamChange, link: int) -> "Team":
        """Raises `Refused` for a change that nobody may make."""
        changed = self.model_copy(update=self._fields_after(change, link))
        if not changed.having("admin"):
            raise Refused(f"{self.having('admin')[0]} is the last admin", hint="Make someone else one first.")
        return changed

    def needs_approvals(self, change: TeamChange) -> bool:
        """Otherwise one admin could add a second key of their own, or do away with the rule."""
        if isinstance(change, Membership):
            known = self.named(change.name)
            is_as_before = known and "approve" in known.roles and known.identity == change.identity
            return self.approvals > 0 and "approve" in change.roles and not is_as_before
        return isinstance(change, Rule) and change.approvals < self.approvals

    def needs_a_new_key(self, change: TeamChange) -> bool:
        """Whether someone who can open today's data key must not open what is written next."""
        return not self.recipients <= self.after(change, 0).recipients

    def _fields_after(self, change: TeamChange, link: int) -> dict[str, object]:
        match change:
            case Membership():
                return self._with_member(change, link)
            case Removal():
                if (gone := self.named(change.name)) is None:
                    hint = did_you_mean(change.name, (each.name for each in self.members))
                    raise Refused(f"{change.name} is not a member", hint=hint or "See `deed team list`.")
                # They may have known the passphrase.
                return {"members": tuple(each for each in self.members if each is not gone), "recovery": None}
            case Rule():
                approvers = len(self.having("approve"))
                if change.approvals > approvers and change.approvals > self.approvals:
                    raise Refused(
                        f"{change.approvals} approvals could never be given: only {approvers} may approve",
                        hint="First add some: deed team add NAME ID --role approve",
                    )
                return {"approvals": change.approvals}
            case Recovery():
                return {"recovery": change}

    def _with_member(self, change: Membership, link: int) -> dict[str, object]:
        known, public = self.named(change.name), PublicIdentity.parse(change.identity)
        for other in (each for each in self.members if each is not known):
            if other.public.signing == public.signing or other.public.wrapping == public.wrapping:
                raise Refused(
                    f"that identity is {other.name}'s already, and nobody is a member twice",
                    hint=f"{change.name} needs a key of their own.",
                )
        since = known.since if known and known.identity == change.identity else link
        member = Member(
            name=known.name if known else change.name,
            identity=change.identity,
            roles=change.roles,
            since=since,
        )
        return {
            "members": tuple(member if each is known else each for each in self.members)
            + (member,) * (not known)
        }


def describe_change(change: TeamChange) -> str:
    match change:
        case Membership():
            return f"{change.name} is a member with {', '.join(change.roles)}, as {change.identity}"
        case Removal():
            return f"{change.name} is removed"
        case Rule():
            return f"a change needs {change.approvals} approval{'s' * (change.approvals != 1)}"
        case Recovery():
            return "the recovery passphrase is set anew"
