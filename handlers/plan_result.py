"""A plan as people and programs get it. No secret is in it unless that was asked for."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from ..domain.address import Address, address_steps, format_address
from ..domain.current import Current
from ..domain.diff import AttributeChange
from ..domain.errors import DeedError
from ..domain.held_changes import changes_between
from ..domain.nodes import NodeKind
from ..domain.plan_document import PLAN_FORMAT
from ..domain.plans import UNPLANNED, WRITING, Action, Change, OutputChange, Plan, Reason
from ..domain.records import Held, Record
from ..domain.secrets import masked, up_to_secret
from ..domain.values import NO_PATHS, Value
from ..domain.vanishing import Vanishing, vanishings
from .command import PlanningCommand
from .documents import own_fields
from .policies import PolicyViolation
from .session import Session
from .superseding import Redo

_EFFECTS = {
    "create": "made again",
    "replace": "made again",
    "update": "restored",
    "amend": "restored",
    "delete": "destroyed",
    "move": "moved",
    "forget": "forgotten",
    "reinstate": "taken back",
}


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
    before: Value = None
    after: Value = None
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
    unmanaged: bool = False  # a listing found it, and nothing declares or records it
    import_command: str | None = None
    blocked: bool = False
    why: str | None = None  # it is blocked, unknown or deferred
    hint: str | None = None
    effect: str | None = None  # of going back: restored, made again, destroyed, blocked, …

    @property
    def raw(self) -> dict[str, Any]:
        name = str(address_steps(self.address)[-1])
        present = {key: part for key, part in own_fields(self).items() if part}
        return {"addr": self.address, "name": name, "type": self.type, **present}


@dataclass(frozen=True, slots=True)
class OutputRow:
    name: Address
    action: Literal["create", "update", "delete", "no-op", "deferred"]
    value: Value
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
    violations: "tuple[PolicyViolation, ...]" = ()
    against: str = "refreshed"
    listed_types: tuple[str, ...] = ()
    unlistable_types: tuple[str, ...] = ()
    vanishings: tuple[Vanishing, ...] = ()
    undelivered: str | None = None  # why the webhook did not get it
    saved_to: Path | None = None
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
            hint=f"Nothing was applied. {first.hint or ''}".strip(),
        )
        self.result = result


def plan_result(
    plan: Plan,
    current: Current,
    session: Session,
    command: PlanningCommand,
    *,
    providers: Mapping[str, str],
    redoes: tuple[Redo, ...],
    txn: str | None,
) -> PlanResult:
    rows = tuple(_Rows(plan, current, reveal=command.reveal_sensitive))
    actions = Counter(row.action for row in rows)
    is_drift = plan.options.purpose == "drift"
    has_changes = any(row.drift for row in rows) if is_drift else plan.has_work or plan.has_deferred
    return PlanResult(
        status="unknown" if plan.obstructed else "changes" if has_changes else "clean",
        rows=rows,
        outputs=tuple(_output_row(each, command.reveal_sensitive) for each in plan.outputs),
        summary=PlanSummary(
            add=actions["create"] + actions["replace"],
            change=actions["update"],
            destroy=actions["delete"] + actions["replace"],
            read=actions["read"],
        ),
        stats=_stats(plan, current, rows),
        purpose=plan.options.purpose,
        going_back=plan.options.going_back,
        created=session.started_at,
        actor=session.actor,
        reason=command.reason,
        providers=dict(providers),
        txn=txn,
        undecided=tuple(each.address for each in plan.undecided),
        drawn_in=plan.drawn_in,
        redoes=redoes,
        warnings=tuple(plan.warnings),
        environment=session.env,
        against="live" if plan.listed else "refreshed" if plan.options.refresh else "state",
        listed_types=plan.listed.types if plan.listed else (),
        unlistable_types=plan.listed.unlistable if plan.listed else (),
        vanishings=vanishings(plan),
    )


class _Rows:
    def __init__(self, plan: Plan, current: Current, *, reveal: bool) -> None:
        self._plan, self._current, self._reveal = plan, current, reveal
        self._moved_from = {new: old for old, new in plan.staging.moves.items()}
        self._reinstated = {record.address for record in plan.staging.reinstate}

    def __iter__(self) -> Iterator[PlanRow]:
        plan, current = self._plan, self._current
        for address in plan.staging.forget:
            yield self._of_record(current.records[address], "forget")
        planned = {change.address for change in plan.changes}
        for address in sorted((self._moved_from.keys() | self._reinstated) - planned):
            yield self._of_record(
                plan.records[address], "reinstate" if address in self._reinstated else "move"
            )
        for change in plan.changes:
            action = self._action(change)
            if action != "no-op" or _drift_of(change):
                yield self._of_change(change, action)

    def _action(self, change: Change) -> str:
        if change.action is not Action.NOOP or change.deposed:
            return change.action.value
        if change.address in self._reinstated:
            return "reinstate"
        if change.address in self._moved_from:
            return "move"
        return "import" if change.imported else "amend" if change.amendments else "no-op"

    def _of_record(self, record: Record, action: str) -> PlanRow:
        moved_from = None if action == "forget" else self._moved_from.get(record.address)
        now = self._current.records.get(moved_from or record.address)
        before = now.current if now and now.identity.id == record.identity.id else None
        return PlanRow(
            record.address,
            record.facts.type,
            action,
            record.facts.mode,
            record.facts.provider_key,
            changes=changes_between(before, record.current, reveal=self._reveal)
            if action == "reinstate"
            else (),
            moved_from=moved_from,
            reinstated=action == "reinstate",
            effect=_EFFECTS[action],
        )

    def _of_change(self, change: Change, action: str) -> PlanRow:
        prior, planned, reveal, obstacle = change.prior, change.planned, self._reveal, change.obstacle
        record = self._plan.records.get(change.address)
        drift = _drift_of(change)
        recorded = record and (record.deposed.get(change.deposed) if change.deposed else record.current)
        mark = self._current.marks.get(change.address)
        blocked = obstacle is not None and change.action in WRITING
        shows_changes = change.action in (Action.CREATE, Action.UPDATE, Action.REPLACE)
        other_type = prior is not None and prior.binding.type != change.type
        block = None if other_type else change.block
        either = (prior.secret if prior else NO_PATHS) | (planned.secret if planned else NO_PATHS)
        effect = "blocked" if blocked else _EFFECTS.get(action)
        return PlanRow(
            change.address,
            change.type,
            action,
            change.mode,
            (held := planned or prior) and held.binding.instance.key,
            change.deposed,
            change.reason,
            changes_between(prior, planned, reveal=reveal, block=block, forcing=change.forcing)
            if shows_changes
            else (),
            requires_replace=tuple(format_address(up_to_secret(path, either)) for path in change.forcing),
            before=prior and masked(prior.object.attributes, either, reveal=reveal),
            after=planned and masked(planned.object.attributes, either, reveal=reveal),
            dependencies=change.dependencies,
            create_before_destroy=change.action is Action.REPLACE and change.deletes_late,
            moved_from=self._moved_from.get(change.address),
            imported=change.imported,
            reinstated=change.address in self._reinstated,
            amendments=change.amendments,
            drift=drift,
            drift_changes=changes_between(recorded, prior, reveal=reveal, block=block)
            if drift == "drifted"
            else (),
            drift_since=mark.since if mark and drift else None,
            undoes_drift=drift == "drifted" and action == "update" and _is_configured_alike(prior, planned),
            unmanaged=change.unmanaged,
            import_command=change.adoption,
            blocked=blocked,
            why=obstacle and obstacle.what,
            hint=obstacle and obstacle.hint,
            effect=effect if self._plan.options.going_back else None,
        )


def _is_configured_alike(prior: Held | None, planned: Held | None) -> bool:
    return (
        prior is not None and planned is not None and prior.config_fingerprint == planned.config_fingerprint
    )


def _drift_of(change: Change) -> Literal["drifted", "gone"] | None:
    reading = change.reading
    return (
        None
        if reading is None
        else "gone"
        if reading.found is None
        else "drifted"
        if reading.drifted
        else None
    )


def _output_row(change: OutputChange, reveal: bool) -> OutputRow:
    before, after = change.before, change.after
    if after is None:
        return OutputRow(change.name, "delete", None, bool(before and before.secret))
    action = (
        "deferred" if change.deferred else "no-op" if before == after else "update" if before else "create"
    )
    return OutputRow(
        change.name, action, masked(after.value, after.secret, reveal=reveal), bool(after.secret)
    )


def _stats(plan: Plan, current: Current, rows: tuple[PlanRow, ...]) -> PlanStats:
    managed = [change for change in plan.changes if change.mode == "managed" and not change.deposed]
    read = {change.address for change in managed if change.reading and change.reading.was_read}
    recorded = {address for address, record in plan.records.items() if record.facts.mode == "managed"}
    unread_since = [current.read_at[address] for address in recorded - read if address in current.read_at]
    declared = {address for address, node in plan.nodes.items() if node.kind is NodeKind.RESOURCE}
    planned = [change for change in managed if change.address in declared and change.action not in UNPLANNED]
    return PlanStats(
        total=plan.declared,
        planned=len(planned),
        declared=len(declared) if plan.options.purpose == "converge" else 0,
        recorded=len(recorded),
        refreshed=len(read),
        not_read=len(recorded - read),
        drifted=sum(row.drift is not None for row in rows),
        unchanged=sum(change.action is Action.NOOP and change.prior is not None for change in managed),
        opened=plan.opened,
        called=plan.called,
        oldest_read=min(unread_since, default=None),
        listed=plan.listed.objects if plan.listed else 0,
    )
