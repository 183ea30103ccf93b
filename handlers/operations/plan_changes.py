"""From a desired state to the engine's plan: for a command, a saved plan and a replay alike."""

from collections.abc import Mapping

from ...domain.address import Address
from ...domain.plans.earlier_object import EarlierObject
from ...domain.plans.plan import OutputChange, Plan
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import StateEdits, WorkingState
from ...engine.context import Context
from ...engine.loop import run_to_end
from ...engine.planner import make_plan
from .desired_state import DesiredRecords, DesiredState


def plan_changes(desired: DesiredState, prior_state: PriorState, context: Context) -> Plan:
    """Whether the providers are real or recorded is the context's business."""
    if isinstance(desired, DesiredRecords):
        return _plan_of_records_alone(desired, prior_state)

    def planned(edits: StateEdits, earlier: Mapping[Address, EarlierObject]) -> Plan:
        planning = make_plan(desired.declaration, prior_state, desired.options, context, edits, earlier)
        return run_to_end(planning, context.interruption, context.progress)

    plan = planned(desired.edits, desired.earlier)
    reused = {
        each.address for each in plan.changes if each.is_reusable and plan.earlier[each.address].is_wanted
    }
    return planned(*desired.reusing(reused)) if reused and desired.reusing else plan


def _plan_of_records_alone(desired: DesiredRecords, prior_state: PriorState) -> Plan:
    working_state = WorkingState("", prior_state.records)
    working_state.apply_edits(desired.edits)
    outputs = [
        OutputChange(name, prior_state.outputs.get(name), desired.outputs.get(name))
        for name in sorted({*prior_state.outputs, *desired.outputs})
    ]
    return Plan(desired.options, {}, 0, desired.edits, working_state.records, {}, frozenset(), [], outputs)
