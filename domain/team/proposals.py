"""A proposal with its reviews, and whether those are enough."""

from ..errors import Refused
from ..events.team import TeamChange
from ..model import Model
from .members import Member, Team


class Review(Model):
    name: str
    key: str
    verdict: str
    link: int
    txn: str


class Proposal(Model):
    id: str
    digest: str
    kind: str
    author: str
    author_key: str
    co_author: str | None
    approvals: int
    team_change: TeamChange | None
    link: int
    reviews: tuple[Review, ...] = ()
    applied_by: tuple[str, ...] = ()  # the transactions that set out to

    def is_by(self, member: Member) -> bool:
        names = {each.casefold() for each in (self.author, self.co_author) if each}
        return member.name.casefold() in names or member.key == self.author_key

    def needed(self, team: Team) -> int:
        return max(self.approvals, team.approvals)

    def standing(self, team: Team, verdict: str) -> list[Review]:
        """Each member's last word, if it is this verdict and it still counts."""
        last = {each.key: each for each in self.reviews}
        return [
            review
            for review in last.values()
            if review.verdict == verdict
            if (member := team.with_key(review.key)) and review.link > member.since
            # An author can withdraw it, and never approve it.
            if (verdict == "reject" if self.is_by(member) else "approve" in member.roles)
        ]

    def could_approve(self, team: Team) -> list[str]:
        done = {each.key for each in self.standing(team, "approve")}
        able = (each for each in team.members if "approve" in each.roles and not self.is_by(each))
        return [each.name for each in able if each.key not in done]

    def approvers(self, team: Team, at_least: int = 0) -> list[str]:
        """Raises `Refused` unless it may be carried out now."""
        if rejections := self.standing(team, "reject"):
            raise Refused(
                f"{rejections[0].name} has rejected proposal {self.id}",
                hint=f"`deed show {self.id}` says why. Propose again, or have them approve it.",
            )
        given, needed = (
            [each.name for each in self.standing(team, "approve")],
            max(self.needed(team), at_least),
        )
        if len(given) < needed:
            lapsed = {each.name for each in self.reviews if each.verdict == "approve"} - set(given)
            void = f" (that of {', '.join(sorted(lapsed))} no longer counts)" if lapsed else ""
            raise Refused(
                f"proposal {self.id} has {len(given)} of the {needed} approval{'s' * (needed != 1)}"
                f" that it needs{void}",
                hint=who_can(self.could_approve(team), f"deed approve {self.id}"),
            )
        return given


def who_can(names: list[str], command: str) -> str:
    if not names:
        return "Nobody else may approve. An admin can add someone, or go ahead with --break-glass REASON."
    return f"{' or '.join(names)} can give one: {command}"
