"""Carrying out a plan. It makes no comparison of its own: each step does what its row says, or fails."""

import asyncio
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from ..domain.address import Address
from ..domain.config.nodes import NodeKind
from ..domain.errors import DeedError
from ..domain.plans.apply_events import ApplyEvents
from ..domain.plans.order import ApplyStep, Order
from ..domain.plans.plan import WRITING, Action, Plan
from ..domain.progress import Progress
from ..domain.records.side_effects import ObservedEffect
from .apply_steps import ApplySteps, NotStarted, still_unknown
from .context import Context
from .ephemeral_nodes import evaluate_ephemeral_node, output_of
from .journal import Journal
from .run import Run
from .side_effects import SideEffects
from .walk import Walk


@dataclass
class Applied:
    counts: Counter[str] = field(default_factory=Counter)
    failures: dict[ApplyStep, DeedError] = field(default_factory=dict)
    skipped: list[Address] = field(default_factory=list)  # had work to do, and never started it
    complete: bool = True
    warnings: list[str] = field(default_factory=list)
    side_effects: list[ObservedEffect] = field(default_factory=list)


async def apply_plan(
    plan: Plan, order: Order, apply_events: ApplyEvents, journal: Journal, context: Context
) -> Applied:
    """The recording's opening events are the caller's to write first."""
    run = Run("apply", plan.nodes, context, plan.results)
    walk = Walk(
        order.waits_for(),
        parallelism=context.parallelism,
        stopped=lambda: context.interruption.count > 0 or journal.failure is not None,
    )
    applier = _Applier(run, walk, plan, order, apply_events, journal)
    with suppress(
        asyncio.CancelledError
    ):  # the third interrupt: the intents that are open say what is in doubt
        async with run:
            try:
                await walk.run(applier.take)
                if journal.failure is None:
                    await applier.side_effects.read_after()
            finally:
                await journal.drained()
    return applier.outcome()


class _Applier:
    def __init__(
        self,
        run: Run,
        walk: Walk[ApplyStep],
        plan: Plan,
        order: Order,
        apply_events: ApplyEvents,
        journal: Journal,
    ) -> None:
        self._run, self._plan, self._order = run, plan, order
        self._apply_events, self._journal = apply_events, journal
        self.side_effects = SideEffects(run, plan, apply_events.working_state)
        self._applied = Applied(side_effects=self.side_effects.observed)
        self._steps = ApplySteps(
            run, walk, apply_events, journal, self._applied.counts, plan.options.planner_version
        )
        self._succeeded: set[ApplyStep] = set()
        self._work = {
            step
            for step, change in order.changes.items()
            if change.action in WRITING or change.action is Action.READ
        }
        self._done = 0

    async def take(self, step: ApplyStep) -> None:
        order = self._order
        if any(other in order.needs and other not in self._succeeded for other in order.needs[step]):
            return
        try:
            await self._carry_out(step)
        except NotStarted:
            return
        except DeedError as error:
            self._applied.failures[step] = error
            self._run.report_progress(Progress("finished", "Failed", step.name))
        else:
            self._succeeded.add(step)
        if step in self._work:
            self._done += 1
            self._run.report_progress(Progress("counted", "Applying", done=self._done, total=len(self._work)))

    def outcome(self) -> Applied:
        applied, order = self._applied, self._order
        applied.failures = {step: applied.failures[step] for step in order.needs if step in applied.failures}
        failed = {step.name for step in applied.failures}
        untried = (step.name for step in order.needs if step in self._work and step not in self._succeeded)
        applied.skipped = [address for address in dict.fromkeys(untried) if address not in failed]
        applied.warnings = [warning for warning in self._run.warnings if warning not in self._plan.warnings]
        applied.complete = self._succeeded.issuperset(order.needs)
        if applied.complete:
            for output in self._plan.outputs:
                if output.after is None or output.name not in self._plan.nodes:
                    self._journal.add(self._apply_events.output(output.name, output.after))
        return applied

    async def _carry_out(self, step: ApplyStep) -> None:
        change = self._order.changes.get(step)
        if change and change.action in WRITING and self._run.context.reads_side_effects:
            await self.side_effects.read_before(change)
        if change and step.kind == "delete":
            await self._steps.delete(change)
        elif change:
            await self._steps.settle(self._plan.nodes[step.name], change)
        elif step.kind == "settle":
            node = self._plan.nodes[step.name]
            if not await evaluate_ephemeral_node(self._run, node):
                raise still_unknown(node.address, node.position)
            if node.kind is NodeKind.OUTPUT:
                self._journal.add(self._apply_events.output(node.address, output_of(self._run, node)))
