"""From the engine's plan to its result: a row for each change, with its secrets hidden, and the counts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from ...domain.address import Address, format_address, quote
from ...domain.config.nodes import NodeKind
from ...domain.plans.likely_moves import likely_moves
from ...domain.plans.plan import UNPLANNED, WRITING, Action, Change, OutputChange, Plan
from ...domain.plans.vanished import vanishings
from ...domain.records.object_diff import changes_between
from ...domain.records.record import Record, ResourceObject
from ...domain.secrets.redaction import redact, up_to_secret
from ...domain.state.prior_state import PriorState
from ...domain.terraform.addresses import terraform_address_of
from ...domain.values.value import NO_PATHS
from ..options import RunOptions
from ..project.session import Session
from .plan_result import OutputRow, PlanResult, PlanRow, PlanStats, PlanSummary, Redo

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


def describe_plan(
    plan: Plan,
    prior_state: PriorState,
    session: Session,
    options: RunOptions,
    *,
    providers: Mapping[str, str],
    redoes: tuple[Redo, ...],
    txn: str | None,
) -> PlanResult:
    rows = tuple(_Rows(plan, prior_state, reveal=options.reveal_sensitive))
    actions = Counter(row.action for row in rows)
    is_drift = plan.options.purpose == "drift"
    has_changes = any(row.drift for row in rows) if is_drift else plan.has_work or plan.has_deferred
    return PlanResult(
        status="unknown" if plan.obstructed else "changes" if has_changes else "clean",
        rows=rows,
        outputs=tuple(_output_row(each, options.reveal_sensitive) for each in plan.outputs),
        summary=PlanSummary(
            add=actions["create"] + actions["replace"],
            change=actions["update"],
            destroy=actions["delete"] + actions["replace"],
            read=actions["read"],
        ),
        stats=_stats(plan, prior_state, rows),
        purpose=plan.options.purpose,
        going_back=plan.options.going_back,
        created=session.started_at,
        actor=session.actor,
        reason=options.reason,
        providers=dict(providers),
        txn=txn,
        undecided=tuple(each.address for each in plan.undecided),
        drawn_in=plan.drawn_in,
        excluded=plan.excluded,
        redoes=redoes,
        warnings=tuple(plan.warnings),
        environment=session.env,
        against="live" if plan.listed else plan.options.against,
        listed_types=plan.listed.types if plan.listed else (),
        unlistable_types=plan.listed.unlistable if plan.listed else (),
        vanishings=vanishings(plan),
        reusable=tuple(change.address for change in plan.changes if change.is_reusable),
    )


class _Rows:
    def __init__(self, plan: Plan, prior_state: PriorState, *, reveal: bool) -> None:
        self._plan, self._prior_state, self._reveal = plan, prior_state, reveal
        self._moved_from = {new: old for old, new in plan.edits.moves.items()}
        self._reinstated = {record.address for record in plan.edits.reinstate}
        self._likely_moves = likely_moves(plan)

    def __iter__(self) -> Iterator[PlanRow]:
        plan, prior_state = self._plan, self._prior_state
        for address in plan.edits.forget:
            yield self._of_record(prior_state.records[address], "forget")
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
        if change.shared_with:
            return "forget"
        if change.action is not Action.NOOP or change.deposed:
            return change.action.value
        if change.address in self._reinstated:
            return "reinstate"
        if change.address in self._moved_from:
            return "move"
        return "import" if change.imported else "amend" if self._amendments(change) else "no-op"

    def _amendments(self, change: Change) -> tuple[str, ...]:
        is_untainted = change.address in self._plan.edits.tainted and not change.deposed
        return change.amendments + ("tainted",) * is_untainted

    def _of_record(self, record: Record, action: str) -> PlanRow:
        moved_from = None if action == "forget" else self._moved_from.get(record.address)
        now = self._prior_state.records.get(moved_from or record.address)
        before = now.current if now and now.identity.id == record.identity.id else None
        return PlanRow(
            record.address,
            record.metadata.type,
            action,
            record.metadata.mode,
            record.metadata.provider_key,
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
        mark = self._prior_state.marks.get(change.address)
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
            (obj := planned or prior) and obj.binding.instance.key,
            change.deposed,
            change.reason,
            changes_between(prior, planned, reveal=reveal, block=block, forcing=change.forcing)
            if shows_changes
            else (),
            requires_replace=tuple(format_address(up_to_secret(path, either)) for path in change.forcing),
            before=prior and redact(prior.object.attributes, either, reveal=reveal),
            after=planned and redact(planned.object.attributes, either, reveal=reveal),
            dependencies=change.dependencies,
            create_before_destroy=change.action is Action.REPLACE and change.deletes_late,
            moved_from=self._moved_from.get(change.address),
            imported=change.imported,
            reinstated=change.address in self._reinstated,
            amendments=self._amendments(change),
            drift=drift,
            drift_changes=changes_between(
                recorded, change.reading and change.reading.observed, reveal=reveal, block=block
            )
            if drift == "drifted"
            else (),
            drift_since=mark.since if mark and drift else None,
            undoes_drift=drift == "drifted" and action == "update" and _is_configured_alike(prior, planned),
            unmanaged=change.unmanaged,
            import_command=change.adoption,
            blocked=blocked,
            shared_with=change.shared_with,
            reusable=change.is_reusable,
            why=obstacle and obstacle.what,
            hint=obstacle and obstacle.hint,
            effect=effect if self._plan.options.going_back else None,
            triggered_by=record.metadata.triggered_by if record and change.reason == "dependency" else (),
            could_move_from=(twin := None if change.deposed else self._likely_moves.get(change.address)),
            move_to_add=twin and self._move_from(twin, change),
        )

    def _move_from(self, old: Address, change: Change) -> str | None:
        if self._plan.language == "cue":
            return f"$from: {quote(old)}"
        ends = [terraform_address_of(each, change.type) for each in (old, change.address)]
        return None if None in ends else "moved {{\n  from = {}\n  to   = {}\n}}".format(*ends)


def _is_configured_alike(prior: ResourceObject | None, planned: ResourceObject | None) -> bool:
    return (
        prior is not None and planned is not None and prior.config_fingerprint == planned.config_fingerprint
    )


def _drift_of(change: Change) -> Literal["drifted", "gone"] | None:
    if change.reading is None:
        return None
    return "gone" if change.reading.found is None else "drifted" if change.reading.drifted else None


def _output_row(change: OutputChange, reveal: bool) -> OutputRow:
    before, after = change.before, change.after
    if after is None:
        return OutputRow(change.name, "delete", None, bool(before and before.secret))
    action = (
        "deferred" if change.deferred else "no-op" if before == after else "update" if before else "create"
    )
    return OutputRow(
        change.name, action, redact(after.value, after.secret, reveal=reveal), bool(after.secret)
    )


def _stats(plan: Plan, prior_state: PriorState, rows: tuple[PlanRow, ...]) -> PlanStats:
    managed = [change for change in plan.changes if change.mode == "managed" and not change.deposed]
    read = {change.address for change in managed if change.reading and change.reading.was_read}
    recorded = {address for address, record in plan.records.items() if record.metadata.mode == "managed"}
    unread_since = [
        prior_state.read_at[address] for address in recorded - read if address in prior_state.read_at
    ]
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
