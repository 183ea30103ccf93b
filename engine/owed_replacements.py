"""Finding every record whose replacement a plan's rows call for, even one that the plan does not visit."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..domain.address import Address
from ..domain.config.nodes import Declaration, Node, Results
from ..domain.errors import DeedError
from ..domain.plans.plan import WRITING, Change
from ..domain.plans.triggers import Triggers
from ..domain.records.record import Record
from .plan_scope import PlanScope


def note_triggered(
    plan_scope: PlanScope, changes: Mapping[Address, Change], triggers: Triggers, results: Results
) -> None:
    """Fills in each row's `triggers`."""
    records = plan_scope.records
    changing = {at for at, change in changes.items() if change.action in WRITING}
    if not changing:
        return
    nodes = plan_scope.declaration.nodes
    for node in (*nodes.values(), *_deferred_dependents(plan_scope.declaration, records, changing, results)):
        record = records.get(plan_scope.unmade_moves.get(node.address, node.address))
        if record and record.current and record.metadata.mode == "managed":
            for change in triggers.fired(node, record):
                change.triggers = tuple(dict.fromkeys((*change.triggers, record.address)))


def _deferred_dependents(
    declaration: Declaration, records: Mapping[Address, Record], changing: set[Address], results: Results
) -> Iterable[Node]:
    """A struct that waits for the apply hides its members, so it is decided here by the records."""
    hidden = {
        address
        for address, record in records.items()
        if address not in declaration.nodes and declaration.may_yet_declare(address)
        if not changing.isdisjoint(record.metadata.dependencies)
    }
    recorded = {at: record.current.marked for at, record in records.items() if record.current and hidden}
    with suppress(DeedError):  # today's spec need not accept yesterday's values
        while hidden - declaration.nodes.keys() and declaration.decide:
            before, declaration = declaration, declaration.decide(ChainMap(recorded, dict(results)))
            if declaration.nodes.keys() == before.nodes.keys():
                break
    return [node for address, node in declaration.nodes.items() if address in hidden]
