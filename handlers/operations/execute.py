"""The sixth stage: the engine makes the changes."""

from ...domain.plans.apply_events import ApplyEvents
from ...domain.plans.order import Order
from ...domain.plans.plan import Plan
from ...engine.applier import Applied, apply_plan
from ...engine.context import Context
from ...engine.journal import Journal
from ...engine.loop import run_to_end


def execute(plan: Plan, order: Order, events: ApplyEvents, journal: Journal, context: Context) -> Applied:
    """The journal leads to the log, or in a replay to a list."""
    return run_to_end(
        apply_plan(plan, order, events, journal, context), context.interruption, context.progress
    )
