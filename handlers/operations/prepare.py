"""One plan in the making: a target against the current side, and its entry in the log."""

from dataclasses import replace
from datetime import timedelta

from ...domain.address import Address, refuse_long_address
from ...domain.config.nodes import Snapshot
from ...domain.errors import DeedError, Interrupted, KeyUnavailable, Refused, StalePlan
from ...domain.events import Event, Outcome, Position
from ...domain.plans.drift import observations
from ...domain.plans.lifecycle import block_what_is_locked
from ...domain.plans.plan import OutputChange, Plan
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import WorkingState
from ...engine.context import Context
from ...engine.loop import run_to_end
from ...engine.planner import make_plan
from ...providers.call_log import CallRecorder
from ...store.blobs import Blobs
from ...store.store import Store
from ...store.transaction import PlannedAt, Transaction
from ..options import PlanningCommand
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from .describe import describe_plan
from .external_inputs import LiveInputs
from .plan_result import PlanResult
from .policies import judged, policies_in, read_policy_files
from .redone_rollbacks import redone_rollbacks
from .source import Target
from .state_path import state_path_change


def prior_state_of(store: Store | None) -> PriorState:
    return store.prior_state() if store else PriorState(Position(estate="", link=0, hash=""))


class Comparison:
    def __init__(
        self,
        session: Session,
        store: Store | None,
        prior_state: PriorState,
        resolver: ProviderResolver,
        target: Target,
        command: PlanningCommand,
        *,
        keep_answers: bool = False,
    ) -> None:
        self.session, self.store, self.current = session, store, prior_state
        self.resolver, self.target, self.command = resolver, target, command
        self.external_inputs = LiveInputs(session, resolver, target.variables)
        self.recorder = CallRecorder()
        self._plan: Plan | None = None
        self.changes_state_path = False
        self.planned_at: PlannedAt | None = None  # where that is earlier than `current`
        self.policy_texts = read_policy_files(command.policies)
        resolver.allow_recorded([*prior_state.records.values(), *target.edits.reinstate])
        self.context = Context(
            resolver.providers,
            self.external_inputs,
            session.progress,
            command.parallelism,
            resolver.program_paths(),
            call_log=self.recorder if keep_answers else None,
            capture=target.capture,
        )
        if target.capture:
            from ...providers.offline import OfflineProviders

            self.context.providers = OfflineProviders(resolver.providers)

    @property
    def plan(self) -> Plan:
        # Not `cached_property`, whose one lock would have every thread's estate plan in turn.
        self._plan = self._plan or self._make_plan()
        return self._plan

    def _make_plan(self) -> Plan:
        target, context = self.target, self.context
        self.check_state_path()
        if target.outputs is not None:
            return plan_of_records_alone(target, self.current)
        fresh = frozenset() if target.reads_all else target.options.fresh | self._fresh_records()
        options = replace(target.options, fresh=fresh)
        planning = make_plan(target.declaration, self.current, options, context, target.edits)
        plan = run_to_end(planning, context.interruption, context.progress)
        plan.warnings += [*target.declaration.notes, *self._changed_inputs(), *_unclaimed(plan)]
        plan.warnings += _unread_drift(plan, self.current)
        block_what_is_locked(plan, self.current.locks, self.session.actor)
        for address in {*plan.nodes, *plan.edits.moves.values()} - self.current.records.keys():
            refuse_long_address(address)
        return plan

    def check_state_path(self) -> None:
        if self.store is None or self.target.snapshot is None or self.target.options.purpose == "drift":
            return
        refusal = state_path_change(self.store, self.target.declaration, self.resolver.providers.schema)
        self.changes_state_path = refusal is not None
        if refusal and not self.command.accept_state_path:
            raise refusal

    def plan_or_record_failure(self, kind: str) -> Plan:
        try:
            return self.plan
        except DeedError as error:
            outcome: Outcome = "interrupted" if isinstance(error, Interrupted) else "failed"
            outcome = "refused" if isinstance(error, StalePlan | Refused) else outcome
            self.transaction(kind).record([], outcome, error=error)
            raise

    @property
    def snapshot(self) -> Snapshot | None:
        """The working tree, with the variables that the plan has read."""
        snapshot = self.target.snapshot
        return snapshot and replace(snapshot, env=self.external_inputs.variables_read)

    @property
    def planned_options(self) -> dict[str, object]:
        """What a replay must plan with."""
        return self.plan.options.to_data()

    @property
    def covers_everything(self) -> bool:
        """Whether, once it is carried out, its spec explains every record."""
        options = self.plan.options
        return options.purpose == "converge" and not (
            options.only or self.plan.has_deferred or _unclaimed(self.plan)
        )

    def transaction(self, kind: str, **fields: object) -> Transaction:
        return self.session.transaction(
            kind, self.command, self.current.position, self.resolver.versions(), **fields
        )

    def observations(self, txn: Transaction) -> list[Event]:
        assert self.store is not None
        if self.target.capture:
            return []  # nothing was read, and a file that anyone may edit must leave no mark
        digest = self.snapshot and Blobs(self.store).put_snapshot(self.snapshot)
        return observations(txn.id, self.plan, self.current, digest)

    def result(self, txn: str | None = None) -> PlanResult:
        redone = redone_rollbacks(self.store, self.plan) if self.store and self.target.snapshot else ()
        result = describe_plan(
            self.plan,
            self.current,
            self.session,
            self.command,
            providers=self.resolver.versions(),
            redoes=redone,
            txn=txn,
        )
        if self.target.capture:
            result = replace(result, against="recorded")
        policies = [*self.target.declaration.policies, *policies_in(self.policy_texts)]
        return judged(policies, self.plan, result, self.session.caller.git.commit) if policies else result

    def _fresh_records(self) -> frozenset[Address]:
        prior_state, now = self.current, self.session.started_at
        return frozenset(
            address
            for address, node in self.target.declaration.nodes.items()
            if node.lifecycle.refresh_seconds
            and self.target.options.purpose == "converge"
            and address in prior_state.read_at
            and address not in prior_state.marks
            and (now - prior_state.read_at[address]) / timedelta(seconds=1) < node.lifecycle.refresh_seconds
        )

    def _changed_inputs(self) -> list[str]:
        """A forgotten tag quietly turns one estate into another, so any difference is pointed out."""
        now, last = self.snapshot, self.store and self.store.history.last_snapshot()
        if now is None or not last or self.store is None:
            return []
        try:
            then = Blobs(self.store).snapshot(last, with_files=False)
        except KeyUnavailable:
            return []
        tags = [name for name in sorted({*now.tags, *then.tags}) if now.tags.get(name) != then.tags.get(name)]
        variables = [name for name in sorted(now.env) if then.env.get(name, now.env[name]) != now.env[name]]
        return [
            *(
                f"the tag {name} {_tag_difference(name in then.tags, name in now.tags)} the last apply"
                for name in tags
            ),
            *(f"the variable {name} differs from the last apply" for name in variables),
        ]


def plan_of_records_alone(target: Target, prior_state: PriorState) -> Plan:
    working_state, wanted = WorkingState("", prior_state.records), target.outputs or {}
    working_state.apply_edits(target.edits)
    outputs = [
        OutputChange(name, prior_state.outputs.get(name), wanted.get(name))
        for name in sorted({*prior_state.outputs, *wanted})
    ]
    return Plan(target.options, {}, 0, target.edits, working_state.records, {}, frozenset(), [], outputs)


def _unclaimed(plan: Plan) -> list[str]:
    count = sum(
        each.metadata.unclaimed and address not in plan.nodes for address, each in plan.records.items()
    )
    is_told = count and plan.options.purpose == "converge" and not plan.options.only
    return [f"{count} imported records are not declared, and are left alone"] if is_told else []


def _unread_drift(plan: Plan, prior_state: PriorState) -> list[str]:
    unread = (each.address for each in plan.changes if each.reading and not each.reading.was_read)
    return [
        f"{address} was last seen {'gone' if mark.status == 'gone' else 'changed outside deed'},"
        " and this plan does not read it"
        for address in unread
        if (mark := prior_state.marks.get(address))
    ]


def _tag_difference(was_set: bool, is_set: bool) -> str:
    if was_set and is_set:
        return "differs from"
    return "is not set, and was at" if was_set else "is set, and was not at"
