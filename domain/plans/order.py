"""The order in which a plan's steps may run."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from ..address import Address
from ..config.nodes import NodeKind
from ..errors import DeedError
from ..graph import find_cycle, reachable
from .moves import MODES
from .plan import UNPLANNED, WRITING, Action, Change, Plan

_OPENED_AFRESH = (NodeKind.PROVIDER, NodeKind.EPHEMERAL, NodeKind.SECRET_ENV)


class ApplyStep(NamedTuple):
    """`settle` gives a node its result and `delete` removes an object. The others only join edges:

    `released`: the address, and all that depends on it, has no deletion left to do.
    `cleared`: the early deletions of one type have been tried.
    `made`: the creations of one type have been tried.
    """

    kind: Literal["settle", "delete", "released", "cleared", "made"]
    name: str  # an address, or for `cleared` and `made` a type
    deposed: str | None = None


@dataclass
class Order:
    needs: dict[ApplyStep, set[ApplyStep]] = field(default_factory=dict)  # must have succeeded
    after: dict[ApplyStep, set[ApplyStep]] = field(
        default_factory=lambda: defaultdict(set)
    )  # must have been tried
    changes: dict[ApplyStep, Change] = field(default_factory=dict)

    def waits_for(self) -> dict[ApplyStep, set[ApplyStep]]:
        return {step: needs | self.after.get(step, set()) for step, needs in self.needs.items()}

    def up_to(self, step: ApplyStep) -> set[ApplyStep]:
        """The step and all that comes before it. Making one of these wait for it would be a cycle."""
        return reachable([step], lambda at: (*self.needs.get(at, ()), *self.after.get(at, ())))


def order_of(plan: Plan) -> Order:
    order = Order()
    _add_deletions(order, plan)
    _add_nodes(order, plan)
    if any(step.kind == "delete" for step in order.needs):
        _interleave(order, plan)
        _break_cycles(order, plan)
        if plan.options.planner_version > 1:
            _let_go_first(order, plan)
            _delete_late_after_creating(order)
    return order


def _add_deletions(order: Order, plan: Plan) -> None:
    for change in plan.changes:
        if change.action in (Action.DELETE, Action.REPLACE):
            step = ApplyStep("delete", change.address, change.deposed)
            order.changes[step] = change
            order.needs[step] = (
                {ApplyStep("settle", change.prior_provider)} if change.prior_provider else set()
            )


def _add_nodes(order: Order, plan: Plan) -> None:
    declared = {
        change.address: change
        for change in plan.changes
        if change.planned is not None and change.action not in UNPLANNED
    }
    outputs = {output.name for output in plan.outputs if output.is_work and output.after}

    def transient_inputs(address: Address) -> list[Address]:
        return [at for at in plan.nodes[address].dependencies if plan.nodes[at].kind not in MODES]

    active = {at for at, change in declared.items() if change.action is not Action.NOOP} | outputs
    if not plan.has_deferred:  # or else a later round makes the checks
        active |= {at for at in plan.waiting if plan.nodes[at].kind is NodeKind.CHECK}
    providers = {step.name for needs in order.needs.values() for step in needs}
    needed = reachable(active | providers, transient_inputs)
    for address, node in plan.nodes.items():
        step = ApplyStep("settle", address)
        if address in declared:
            order.changes[step] = declared[address]
            inputs = (*node.dependencies, *declared[address].dependencies)
        elif address not in needed or node.kind in MODES:
            continue
        elif address in plan.waiting or address in outputs:
            inputs = node.dependencies
        elif node.kind in _OPENED_AFRESH:
            # The plan knew all that it reads. Waiting for none of that lets a provider serve a deletion
            # which must come before those very changes.
            inputs = transient_inputs(address)
        else:
            continue
        order.needs[step] = {ApplyStep("settle", at) for at in inputs}


def _interleave(order: Order, plan: Plan) -> None:
    """Dependents go before their dependencies. An early deletion precedes changes, and a late one follows."""
    deletions = {step: change for step, change in order.changes.items() if step.kind == "delete"}
    inputs = {at: set(record.metadata.dependencies) for at, record in plan.records.items()}
    for change in plan.changes:
        inputs.setdefault(change.address, set()).update(change.dependencies)
    dependents: dict[Address, list[Address]] = defaultdict(list)
    for address, each in inputs.items():
        for dependency in each:
            dependents[dependency].append(address)
    for address in inputs:
        order.needs[ApplyStep("released", address)] = {
            ApplyStep("released", at) for at in dependents[address]
        }

    def acts(address: Address) -> bool:
        change = order.changes.get(ApplyStep("settle", address))
        return change is not None and change.action in WRITING

    for step, change in deletions.items():
        address, own = step.name, ApplyStep("settle", step.name)
        order.needs[ApplyStep("released", address)].add(step)
        order.needs[step] |= {ApplyStep("released", at) for at in dependents[address]}
        taken_over = own in order.changes and order.changes[own].mode == "data"
        if change.deletes_late and not taken_over:
            order.needs[step] |= {own, *(ApplyStep("settle", at) for at in dependents[address])}
            continue
        if own in order.needs:
            order.needs[own].add(step)
        for dependency in filter(acts, inputs[address]):
            order.needs[ApplyStep("settle", dependency)].add(step)
        for dependent in filter(acts, dependents[address]):
            order.after[ApplyStep("settle", dependent)].add(step)
        # A new object may take the name of one that is going, which must not take the new one with it.
        cleared = ApplyStep("cleared", change.prior.binding.type if change.prior else change.type)
        order.needs.setdefault(cleared, set())
        order.after[cleared].add(step)
    for step, change in order.changes.items():
        if step.kind == "settle" and change.action in (Action.CREATE, Action.REPLACE):
            order.after[step] |= {ApplyStep("cleared", at) for at in (change.type, *change.takes_name_from)}


def _break_cycles(order: Order, plan: Plan) -> None:
    """A dependency that has turned round since it was recorded makes a loop. The recorded one wins."""

    def is_recorded(dependency: ApplyStep, dependent: ApplyStep) -> bool:
        record = plan.records.get(dependent.name)
        return record is not None and dependency.name in record.metadata.dependencies

    while loop := find_cycle(order.waits_for()):
        edges = [(step, other) for step, other in pairwise(loop) if other.kind == "released"]
        if not edges:
            names = " -> ".join(f"{step.kind} {step.name}" for step in loop)
            raise DeedError(
                f"no order can carry out this plan: {names}", hint="Apply it in parts, with --only."
            )
        step, other = min(edges, key=lambda edge: is_recorded(*edge))
        order.needs[step].remove(other)


def _let_go_first(order: Order, plan: Plan) -> None:
    """A cloud refuses to delete what is in use, so a user's update goes first wherever it can."""
    holding = {
        step: [
            deletion
            for address in plan.records[step.name].metadata.dependencies
            if (deletion := ApplyStep("delete", address)) in order.after.get(step, ())
        ]
        for step, change in order.changes.items()
        if change.action is Action.UPDATE and step.name in plan.records
    }
    for update, deletions in holding.items():
        order.after[update].difference_update(deletions)
    for update, deletions in holding.items():
        earlier = order.up_to(update) if deletions else set()
        for deletion in (each for each in deletions if each not in earlier):
            order.needs[deletion].add(update)


def _delete_late_after_creating(order: Order) -> None:
    """Only once a new object exists can it be told whether one that is going is the same."""
    going: dict[str, list[ApplyStep]] = defaultdict(list)
    creations: dict[str, set[ApplyStep]] = defaultdict(set)
    for step, change in order.changes.items():
        if change.action is Action.DELETE and change.deletes_late and not change.deposed:
            going[change.type].append(step)
        elif step.kind == "settle" and change.action in (Action.CREATE, Action.REPLACE):
            creations[change.type].add(step)
    for type_name in (each for each in going if each in creations):
        made = ApplyStep("made", type_name)
        order.needs[made], order.after[made] = set(), creations[type_name]
        earlier = order.up_to(made)
        for deletion in (each for each in going[type_name] if each not in earlier):
            order.after[deletion].add(made)
