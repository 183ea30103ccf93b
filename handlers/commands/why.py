"""`deed why`: what an apply would do with an address, and for what reasons. It writes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...domain.address import Address
from ...domain.graph import reachable, reversed_edges
from ...domain.plans.moves import MODES
from ...domain.plans.plan import Plan
from ..operations.operation import Operation
from ..operations.pipeline import preview
from ..operations.plan_result import PlanRow
from ..operations.working_tree import tree_to_compare
from ..options import Command, Comparing, TypedAddress
from ..project.session import Session

_REPLACEMENT = {
    "failed": "its last apply failed",
    "requested": "--replace names it",
    "dependency": "what it depends on changes, and that forces a replacement",
}


class Why(Command, Comparing):
    IGNORED_FLAGS = ("meta", "lock_timeout", "accept_vanished", "policies")
    IGNORED_KEYWORDS = ("reason", "delete_unmanaged")

    addresses: tuple[TypedAddress, ...]
    destroy: bool = False  # only in the library


@dataclass(frozen=True, slots=True)
class Explanation:
    addr: Address
    found: bool
    action: str | None
    reasons: tuple[str, ...]
    dependents: tuple[Address, ...]


def why(session: Session, command: Why) -> list[Explanation]:
    operation = Operation.start(session, "plan", command)
    prepared, result = preview(operation, *tree_to_compare(operation, command))
    plan, rows = prepared.plan, {row.address: row for row in reversed(result.rows)}
    inputs = {at: record.metadata.dependencies for at, record in plan.records.items()}
    inputs |= {change.address: change.dependencies for change in plan.changes if change.address in plan.nodes}
    dependents = reversed_edges(inputs)
    compared = {change.address for change in plan.changes if not change.deposed}
    declared = {at for at, node in prepared.desired.declaration.nodes.items() if node.kind in MODES}

    def explain(address: Address) -> Explanation:
        row = rows.get(address)
        is_awaited = any(each.address and each.holds(address) for each in plan.undecided)
        if not (row or is_awaited or address in inputs or address in declared or address in plan.edits.moves):
            return Explanation(address, False, None, ("no resource is declared or recorded there",), ())
        if row or address in compared:
            action = row.action if row else "no-op"
            reasons = (tuple(_reasons(plan, row, rows)) if row else ()) or ("it matches its declaration",)
        else:
            action, reason = _not_compared(plan, address)
            reasons = (reason,)
        reached = reachable([address], lambda at: dependents.get(at, ())) - {address}
        return Explanation(address, True, action, reasons, tuple(sorted(reached)))

    return [explain(address) for address in command.addresses]


def _not_compared(plan: Plan, address: Address) -> tuple[str, str]:
    """The action and the reason for an address that the plan has no row for."""
    record = plan.records.get(address)
    if address in plan.edits.moves:
        return "move", f"{_mover(plan)} moves it to {plan.edits.moves[address]}"
    if address in plan.stale_data:
        return "no-op", "it is a data source that is no longer wanted, and owns no object"
    if any(each.holds(address) for each in plan.undecided):
        return "deferred", "whether it is declared is known only after apply"
    if address in plan.excluded:
        return "no-op", "--exclude leaves it out, so it was not compared"
    if plan.options.only:
        return "no-op", "--only leaves it out, so it was not compared"
    if record is None:
        return "no-op", "it has no record"
    if record.metadata.unclaimed:
        return "no-op", "it was imported, and is left alone until a spec declares it"
    return "deferred", f"where {_mover(plan)} moves it is known only after apply"


def _mover(plan: Plan) -> str:
    return "`moved`, or a change of `count`," if plan.language == "hcl" else "`$from`"


def _reasons(plan: Plan, row: PlanRow, rows: dict[Address, PlanRow]) -> Iterator[str]:
    if row.why:
        yield row.why
    if row.moved_from:
        yield f"{_mover(plan)} moves it from {row.moved_from}"
    if row.imported:
        yield f"{'`import`' if plan.language == 'hcl' else '`$import`'} names an object, and it has no record"
    if row.drift == "gone":
        yield "it was deleted outside deed"
    elif row.drift:
        yield f"{', '.join(change.path for change in row.drift_changes)} changed outside deed"
    if row.action == "create" and not row.drift:
        yield "it is declared, and has no record"
    if row.action == "delete":
        yield _why_deleted(plan, row)
    if row.triggered_by:
        yield f"{', '.join(row.triggered_by)} (replace_triggered_by) changed in an earlier apply"
    elif row.reason in _REPLACEMENT:
        yield _REPLACEMENT[row.reason]
    if row.action in ("update", "replace"):
        for change in row.changes:
            if change.forces_replacement:
                yield f"{change.path} changes, and cannot be changed in place"
            elif not change.unknown or row.action == "update":
                yield f"{change.path} changes"
    if row.action in ("update", "replace", "read"):
        for dependency in row.dependencies:
            if dependency in plan.waiting and dependency in rows:
                yield f"it depends on {dependency} ({rows[dependency].action})"
    for name in row.amendments:
        yield f"its recorded {name} will change"


def _why_deleted(plan: Plan, row: PlanRow) -> str:
    if row.deposed:
        return "it is a replaced object that is still there"
    if row.unmanaged:
        return "it exists, and nothing declares or records it"
    return "this is a destroy" if plan.options.purpose == "destroy" else "it is recorded, and not declared"
