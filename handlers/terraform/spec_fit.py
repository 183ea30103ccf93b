"""How imported records fit the spec: what a plan adds to them, and what it would still change."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from ...domain.address import Address, format_address
from ...domain.config.nodes import Declaration, Node, NodeKind
from ...domain.errors import DeedError, Interrupted
from ...domain.plans.lifecycle import is_protected
from ...domain.plans.plan import Action, Plan, PlanOptions
from ...domain.records.record import Identity, Output, Record, RecordMetadata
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
    declared: frozenset[Address] = frozenset()  # the resources that the spec declares, once it is decided
    explained: frozenset[Address] = frozenset()  # the records that the spec declares just as they are
    is_whole: bool = False  # and it would change nothing at all

    def explained_by(self, snapshot: str | None) -> "SpecFit":
        records = [
            each.with_metadata(snapshot=snapshot) if each.address in self.explained else each
            for each in self.records
        ]
        return replace(self, records=records)


def fit(
    declaration: Declaration,
    imported_resources: Iterable[ImportedResource],
    outputs: Mapping[str, StateOutput],
    current: PriorState,
    context: Context,
    *,
    is_their_spec: bool = False,
) -> SpecFit:
    """Plans the spec against the new records, and gives them what the plan learnt.

    With `is_their_spec`, it is what made them, so it claims them as an apply would.
    """
    records = {imported.address: imported.record() for imported in imported_resources}
    declared = _resources(declaration.nodes)
    if not (is_their_spec or records.keys() & declared or any(map(declaration.may_yet_declare, records))):
        return SpecFit(list(records.values()), [], (), declared)
    side = PriorState(current.position, current.records | records, current.outputs)
    try:
        plan = _as_deed_plan_would(declaration, side, records.keys(), context)
    except Interrupted:
        raise
    except DeedError as error:
        return SpecFit(
            list(records.values()), [], (f"The spec cannot be planned yet: {error.what}",), declared
        )
    explained = set()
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
                unclaimed=not is_their_spec,
            )
            if change.action is Action.NOOP and change.planned:
                records[change.address] = replace(records[change.address], current=change.planned)
                explained.add(change.address)
    data = list(_data_records(plan)) if is_their_spec else []
    by_address = {format_address([name]): output for name, output in outputs.items()}
    if is_their_spec:  # a state leaves out the outputs that are null
        by_address = {each.name: StateOutput(None, None) for each in plan.outputs} | by_address
    agreed = [
        each.after
        for each in plan.outputs
        if each.after and each.name in by_address and same(each.after.value, by_address[each.name].value)
    ]
    managed = {at for at, each in plan.records.items() if each.metadata.mode == "managed"}
    declared, remaining = _resources(plan.nodes), tuple(_remaining(plan, records.keys()))
    is_whole = explained == managed == declared and len(agreed) == len(plan.outputs) and not plan.has_deferred
    return SpecFit(
        [*records.values(), *data],
        agreed,
        remaining,
        declared,
        frozenset(explained | {each.address for each in data}),
        is_whole and not remaining,
    )


def _as_deed_plan_would(
    declaration: Declaration, side: PriorState, imported: Collection[Address], context: Context
) -> Plan:
    """What seems to differ is read: a newer provider's read fills in attributes that the state lacks."""

    def planned(options: PlanOptions) -> Plan:
        return run_to_end(
            make_plan(declaration, side, options, context), context.interruption, context.progress
        )

    plan = planned(PlanOptions(refresh=False))
    differing = {
        each.address
        for each in plan.changes
        if each.address in imported
        and each.action in (Action.UPDATE, Action.REPLACE)
        and each.reason != "failed"
    }
    return planned(PlanOptions(fresh=frozenset(side.records.keys() - differing))) if differing else plan


def _data_records(plan: Plan) -> Iterator[Record]:
    """What the plan read, as an apply would record it: a `count` may hang on it."""
    for change in plan.changes:
        if change.mode == "data" and change.action is Action.NOOP and change.planned:
            instance, version = change.planned.binding.instance, change.planned.binding.version
            metadata = RecordMetadata(
                mode="data",
                type=change.type,
                provider=instance.source,
                provider_key=instance.key,
                provider_version=version,
                dependencies=change.dependencies,
            )
            yield Record(change.address, Identity(change.address), metadata, change.planned)


def _resources(nodes: Mapping[Address, Node]) -> frozenset[Address]:
    return frozenset(address for address, node in nodes.items() if node.kind is NodeKind.RESOURCE)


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
