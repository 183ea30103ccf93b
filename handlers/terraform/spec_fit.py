"""How imported records fit the spec: what a plan adds to them, and what it would still change."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from ...domain.address import Address, format_address
from ...domain.config.nodes import Declaration
from ...domain.errors import DeedError, Interrupted
from ...domain.plans.lifecycle import is_protected
from ...domain.plans.plan import Action, Plan, PlanOptions
from ...domain.records.record import Output, Record
from ...domain.state.prior_state import PriorState
from ...domain.state.working_state import differing_attributes
from ...domain.terraform.imported_resources import ImportedResource
from ...domain.terraform.state import StateOutput
from ...domain.values.value import same
from ...engine.context import Context
from ...engine.loop import run_to_end
from ...engine.planner import make_plan


@dataclass(frozen=True, slots=True)
class SpecFit:
    records: list[Record]
    outputs: list[Output]
    remaining: tuple[str, ...]  # what the next plan will want to do with them


def fit(
    declaration: Declaration,
    imported_resources: Iterable[ImportedResource],
    outputs: Mapping[str, StateOutput],
    current: PriorState,
    context: Context,
) -> SpecFit:
    """Plans the spec against the new records, reading nothing, and gives them what the plan learnt."""
    records = {imported.address: imported.record() for imported in imported_resources}
    if not records.keys() & declaration.nodes.keys():
        return SpecFit(list(records.values()), [], ())
    side = PriorState(current.position, current.records | records, current.outputs)
    planning = make_plan(declaration, side, PlanOptions(refresh=False), context)
    try:
        plan = run_to_end(planning, context.interruption, context.progress)
    except Interrupted:
        raise
    except DeedError as error:
        return SpecFit(list(records.values()), [], (f"The spec cannot be planned yet: {error.what}",))
    for change in plan.changes:
        record = records.get(change.address)
        if record and record.current and change.prior and not change.deposed and change.address in plan.nodes:
            binding = change.prior.binding
            records[change.address] = replace(
                record, current=replace(record.current, binding=binding)
            ).with_metadata(
                provider_key=binding.instance.key,
                dependencies=change.dependencies,
                create_before_destroy=change.keeps_until_last,
                prevent_destroy=is_protected(plan.nodes[change.address], record.metadata),
            )
    by_address = {format_address([name]): output for name, output in outputs.items()}
    agreed = [
        each.after
        for each in plan.outputs
        if each.after and each.name in by_address and same(each.after.value, by_address[each.name].value)
    ]
    return SpecFit(list(records.values()), agreed, tuple(_remaining(plan, records.keys())))


def _remaining(plan: Plan, imported: Collection[Address]) -> Iterator[str]:
    for change in plan.changes:
        if change.address not in imported or change.action is Action.NOOP:
            continue
        if change.obstacle and change.planned is None:
            yield f"{change.address} cannot be planned yet: {change.obstacle.what}"
        elif change.deposed:
            yield f"{change.address} has a deposed object, which the next apply deletes."
        elif change.reason == "failed":
            yield f"{change.address} is tainted, so the next apply replaces it."
        else:
            names = ()
            if change.prior and change.planned:
                names = differing_attributes(change.prior.object.attributes, change.planned.object.attributes)
            why = ", ".join(names) or "it has no object"
            yield f"{change.address}: the next apply would {change.action} it ({why})."
