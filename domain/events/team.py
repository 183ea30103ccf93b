"""Events of the team: who is in it, its rule, and what it proposed and approved."""

import hashlib
import json
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from ..address import Address
from ..model import Model
from .transaction import TransactionEvent

Role: TypeAlias = Literal["read", "apply", "approve", "admin"]


class Membership(Model):
    """Adds a member, or gives one other roles or another key."""

    change: Literal["member"]
    name: str
    identity: str
    roles: tuple[Role, ...]


class Removal(Model):
    change: Literal["removal"]
    name: str


class Rule(Model):
    change: Literal["rule"]
    approvals: int = Field(ge=0)


class Recovery(Model):
    """The public half of the key that a passphrase gives, so that anyone can wrap a new data key to it."""

    change: Literal["recovery"]
    scrypt: dict[str, int | str]
    recipient: str


TeamChange: TypeAlias = Annotated[Membership | Removal | Rule | Recovery, Field(discriminator="change")]


class TeamCreated(TransactionEvent):
    TOPIC = "team.created"
    founder: Membership


class TeamChanged(TransactionEvent):
    TOPIC = "team.changed"
    to: TeamChange


class Proposed(TransactionEvent):
    """It is named by its transaction's id."""

    TOPIC = "proposal.made"
    kind: str  # of the transaction that will carry it out
    plan: str | None = None  # the blob that holds it, sealed
    actions: tuple[tuple[Address, str], ...] = ()
    relies_on: tuple[Address, ...] = ()  # the other records whose change would make it stale
    team_change: TeamChange | None = None  # in place of a plan
    approvals: int = 0  # the least that it needs, whatever becomes of the team's rule
    co_author: str | None = None

    @property
    def digest(self) -> str:
        stored = json.dumps(self.model_dump(mode="json", exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(stored.encode()).hexdigest()


class Reviewed(TransactionEvent):
    TOPIC = "proposal.reviewed"
    proposal: str
    digest: str
    verdict: Literal["approve", "reject"]


class GlassBroken(TransactionEvent):
    """An admin goes ahead without approvals."""

    TOPIC = "glass.broken"
    reason: str


class ResultsUnapproved(TransactionEvent):
    """Late results are taken in though the log has lost what authorised them: no rule may cost a record."""

    TOPIC = "results.unapproved"


TeamEvent: TypeAlias = TeamCreated | TeamChanged | Proposed | Reviewed | GlassBroken | ResultsUnapproved
