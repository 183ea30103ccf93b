"""All that judging a commit needs to know of the earlier ones, as JSON values by key."""

from collections.abc import MutableMapping
from typing import Any, Literal

from ..address import Address
from ..model import Model
from .members import Team
from .proposals import Proposal

Entries = MutableMapping[str, Any]


class Grant(Model):
    """What a transaction may do. It is decided in the commit that opens it."""

    key: str  # that opened it
    # `records`: change records and nothing real. `late`: take in the results of `of`.
    scope: Literal["observe", "records", "proposal", "late", "everything"]
    of: str | None = None  # the proposal, or the transaction whose results come late
    approvers: tuple[str, ...] = ()
    break_glass: str | None = None  # the reason
    unapproved: bool = False
    intents: tuple[tuple[str, Address], ...] = ()  # with no result yet: each resource, and its address
    outcome: str | None = None


class TeamState:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries

    @property
    def team(self) -> Team | None:
        stored = self._entries.get("team")
        return stored and Team.model_validate(stored)

    @property
    def team_links(self) -> list[int]:
        """The commits that made the team what it is."""
        return self._entries.get("team links", [])

    @property
    def breach(self) -> tuple[int, str] | None:
        """The first link that broke a rule, and how."""
        stored = self._entries.get("breach")
        return stored and (stored[0], stored[1])

    @property
    def exceptions(self) -> list[str]:
        """The transactions that went ahead without approvals, and said so."""
        return self._entries.get("exceptions", [])

    def proposal(self, name: str | None) -> Proposal | None:
        stored = name and self._entries.get(f"proposal {name}")
        return Proposal.model_validate(stored) if stored else None

    def grant(self, txn: str | None) -> Grant | None:
        stored = txn and self._entries.get(f"grant {txn}")
        return Grant.model_validate(stored) if stored else None

    def left(self, proposal: str, address: Address) -> list[str]:
        """What the proposal lists for the address, and has not been done."""
        return self._entries.get(f"left {proposal} {address}", [])

    def set_team(self, team: Team, link: int) -> None:
        self._entries["team"] = team.model_dump(mode="json")
        self._entries["team links"] = [*self.team_links, link]

    def set_breach(self, link: int, problem: str) -> None:
        self._entries["breach"] = list(self.breach or (link, problem))

    def add_exception(self, txn: str) -> None:
        self._entries["exceptions"] = list(dict.fromkeys([*self.exceptions, txn]))

    def set_proposal(self, proposal: Proposal) -> None:
        self._entries[f"proposal {proposal.id}"] = proposal.model_dump(mode="json")

    def set_grant(self, txn: str, grant: Grant) -> None:
        self._entries[f"grant {txn}"] = grant.model_dump(mode="json", exclude_defaults=True)

    def set_left(self, proposal: str, address: Address, operations: list[str]) -> None:
        self._entries[f"left {proposal} {address}"] = operations
