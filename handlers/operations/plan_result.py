"""A plan as people and programs get it. No secret is in it unless that was asked for."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ...domain.address import Address, address_steps
from ...domain.diff import AttributeChange
from ...domain.errors import NOTHING_APPLIED, DeedError, SourcePosition, some_of
from ...domain.plans.document import PLAN_FORMAT
from ...domain.plans.plan import Reason
from ...domain.plans.vanished import Vanishing
from ...domain.secrets.redaction import Redacted
from ..documents import own_fields
from ..queries.policy_changes import PolicyChange


@dataclass(frozen=True, slots=True)
class PlanRow:
    """`action` is create, update, replace, delete, read, deferred or unknown. Where only the record changes
    it is move, import, forget, reinstate or amend; and no-op for a row that only reports drift."""

    address: Address
    type: str
    action: str
    mode: str = "managed"
    provider: str | None = None
    deposed: str | None = None
    reason: Reason | None = None  # of a replacement
    changes: tuple[AttributeChange, ...] = ()
    requires_replace: tuple[str, ...] = ()
    before: Redacted | None = None
    after: Redacted | None = None
    dependencies: tuple[Address, ...] = ()
    create_before_destroy: bool = False
    moved_from: Address | None = None
    imported: bool = False
    reinstated: bool = False
    amendments: tuple[str, ...] = ()
    drift: Literal["drifted", "gone"] | None = None
    drift_changes: tuple[AttributeChange, ...] = ()
    drift_since: datetime | None = None
    undoes_drift: bool = False  # an update that only drift calls for: its configuration is as last applied
    would_undo: bool = False  # of a drift read: an apply would undo it, or some of it
    noise: tuple[str, ...] = ()  # of a drift read: the drifted attributes that an apply would leave
    ignored: tuple[str, ...] = ()  # those of them that `ignore_changes` names
    unmanaged: bool = False  # a listing found it, and nothing declares or records it
    import_command: str | None = None
    blocked: bool = False
    why: str | None = None  # it is blocked, unknown or deferred
    hint: str | None = None
    shared_with: Address | None = None  # it is only forgotten, since that record holds the same object
    reusable: bool = False  # of going back: `--reuse` would take back the earlier object
    effect: str | None = None  # of going back: restored, made again, destroyed, blocked, …
    triggered_by: tuple[Address, ...] = ()  # whose changes in an earlier apply call for this replacement
    could_move_from: Address | None = None  # an object that is to go has the same type and configuration
    move_to_add: str | None = None  # the line of the spec that would move it here

    @property
    def is_left_unasked(self) -> bool:
        """Of a drift read: an apply would leave some of it, though no `ignore_changes` says to."""
        return self.noise != self.ignored

    @property
    def raw(self) -> dict[str, Any]:
        name = str(address_steps(self.address)[-1])
        present = {key: part for key, part in own_fields(self).items() if part}
        return {"addr": self.address, "name": name, "type": self.type, **present}


@dataclass(frozen=True, slots=True)
class OutputRow:
    name: Address
    action: Literal["create", "update", "delete", "no-op", "deferred"]
    value: Redacted | None
    sensitive: bool


@dataclass(frozen=True, slots=True)
class PlanSummary:
    """A replacement counts in both `add` and `destroy`."""

    add: int
    change: int
    destroy: int
    read: int


@dataclass(frozen=True, slots=True)
class PlanStats:
    total: int  # the spec's resources, data sources, ephemerals and calls
    planned: int
    declared: int
    recorded: int
    refreshed: int
    not_read: int
    drifted: int
    unchanged: int
    opened: int
    called: int
    oldest_read: datetime | None  # among the records that were not read
    listed: int = 0


@dataclass(frozen=True, slots=True)
class PolicyViolation:
    policy: str
    description: str
    address: Address | None  # None where the rule is about the plan as a whole
    message: str
    position: SourcePosition | None

    def __str__(self) -> str:
        about = f" ({self.description})" if self.description else ""
        return f"policy {self.policy}{about} refuses {self.address or 'this plan'}: {self.message}"


@dataclass(frozen=True, slots=True)
class Redo:
    """A rollback or revert whose work a plan would undo."""

    revision: str
    kind: str
    actor: str
    reason: str | None
    undid: tuple[str, ...]
    addresses: tuple[Address, ...]

    def __str__(self) -> str:
        why = f" ({self.reason})" if self.reason else ""
        some = some_of(self.addresses, 5)
        return (
            f"this plan would redo what {self.actor} undid with the {self.kind} {self.revision}{why}: {some}"
        )


@dataclass(frozen=True, slots=True)
class PlanResult:
    status: Literal["clean", "changes", "unknown"]  # `unknown` too where a row is blocked
    rows: tuple[PlanRow, ...]
    outputs: tuple[OutputRow, ...]
    summary: PlanSummary
    stats: PlanStats
    purpose: str
    going_back: bool
    created: datetime
    actor: str
    reason: str | None
    providers: Mapping[str, str]
    txn: str | None
    undecided: tuple[Address, ...]  # structs whose members are known only after apply; "" is the root
    drawn_in: tuple[Address, ...]
    redoes: tuple[Redo, ...]
    warnings: tuple[str, ...]
    environment: str | None
    violations: tuple[PolicyViolation, ...] = ()
    policy_changes: tuple[PolicyChange, ...] = ()
    approvals_needed: int = 0
    proposal: str | None = None  # its id, if this plan was kept as one
    against: str = "refreshed"
    listed_types: tuple[str, ...] = ()
    unlistable_types: tuple[str, ...] = ()
    vanishings: tuple[Vanishing, ...] = ()
    undelivered: str | None = None  # why the webhook did not get it
    accepted_in: str | None = None  # the revision that `drift --accept` made
    saved_to: Path | None = None
    excluded: tuple[Address, ...] = ()  # what --exclude names, and all that had to stay out with it
    reusable: tuple[Address, ...] = ()  # their earlier objects still exist, and `--reuse` takes them back
    stale: tuple[str, ...] = ()  # of a saved plan: why it can no longer be applied

    @property
    def deferred(self) -> tuple[Address, ...]:
        """What can be planned only once this plan is applied."""
        rows = (row.address for row in self.rows if row.action == "deferred")
        return (*rows, *(address or "the root" for address in self.undecided))

    @property
    def exit_code(self) -> int:
        return (
            1
            if self.violations or self.undelivered
            else {"clean": 0, "changes": 2, "unknown": 1}[self.status]
        )

    @property
    def raw(self) -> dict[str, Any]:
        document = own_fields(self)
        document["changes"] = document.pop("rows")
        document["outputs"] = {row.name: row for row in self.outputs}
        return {"format": PLAN_FORMAT, **document, "destroy": self.purpose == "destroy"}


class PlanNotKnown(DeedError):
    """A plan has rows that are unknown or blocked, so it was not applied."""

    kind = "refused"
    exit_code = 5

    def __init__(self, result: PlanResult) -> None:
        rows = [row for row in result.rows if row.blocked or row.action == "unknown"]
        first, more = rows[0], f"\n({len(rows) - 1} more in the plan)" if rows[1:] else ""
        state = "is blocked" if first.blocked else "is not known"
        super().__init__(
            f"{first.address} {state}: {first.why}{more}",
            effect=NOTHING_APPLIED,
            hint=first.hint,
        )
        self._plan = result

    @property
    def result(self) -> PlanResult:
        return self._plan
