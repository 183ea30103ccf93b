"""A saved plan, laid over the graph."""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...domain.address import Address
from ...domain.config.nodes import NodeKind
from ...domain.errors import NotFound
from ...domain.graph import reachable
from ...domain.plans.plan import PlanOptions
from ...domain.plans.selection import select
from ...domain.values.schema import Block
from ..documents import own_fields
from ..operations.plan_result import PlanResult, PlanRow
from .redaction import Side, Withholder

if TYPE_CHECKING:
    from .view_model import ViewModel


class Planned:
    def __init__(self, name: str, result: PlanResult, ran: frozenset[Address]) -> None:
        self.name, self.result, self._ran = name, result, ran
        # A deposed object shares its address with the live one, whose row says more.
        self.rows = {row.address: row for row in sorted(result.rows, key=lambda row: row.deposed is None)}
        self._moved = {row.moved_from for row in result.rows if row.moved_from}

    def action(self, address: Address) -> str:
        if row := self.rows.get(address):
            return row.action
        return "move" if address in self._moved else "no-op" if address in self._ran else "not read"

    def summary(self, withholder: Withholder) -> dict[str, Any]:
        result = self.result
        return {
            "file": self.name,
            "actor": result.actor,
            "reason": result.reason and withholder.text(result.reason),
            "created": result.created,
            "summary": own_fields(result.summary),
            "ran": result.stats.planned,
            "total": result.stats.total,
            "hints": [withholder.text(each) for each in result.warnings],
            "stale": [withholder.text(each) for each in result.stale],
        }

    def change(self, address: Address, block: Block | None, withholder: Withholder) -> dict[str, Any]:
        row = self.rows.get(address)
        return (
            row_change(row, block, withholder) if row else {"action": self.action(address), "attributes": []}
        )


def row_change(row: PlanRow, block: Block | None, withholder: Withholder) -> dict[str, Any]:
    names = {str(each.steps[0]) for each in row.changes}
    before, after = sides(row)
    forcing = {each.steps[0] for each in row.changes if each.forces_replacement}
    return {
        "action": row.action,
        "moved_from": row.moved_from,
        "why": row.why and withholder.text(row.why),
        "reason": row.reason,
        "attributes": [
            change | {"forces": change["name"] in forcing}
            for change in withholder.changes(Side(block, before), Side(block, after), names)
        ],
    }


def sides(row: PlanRow) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
    before, after = (side if isinstance(side, dict) else None for side in (row.before, row.after))
    return before, after


def walked(options: PlanOptions, result: PlanResult, model: "ViewModel") -> frozenset[Address]:
    """The nodes that the plan ran. It has rows only for those where it found something."""
    declared, rows = model.declared, model.rows(None)
    if declared is None or options.purpose != "converge":
        return frozenset()
    # A resource with neither a record nor a row was declared after the plan.
    known = {at for at, node in declared.nodes.items() if at in rows or node.kind is not NodeKind.RESOURCE}
    known -= set(result.excluded)
    if not options.only:
        return frozenset(known)
    chosen, nodes = set(result.drawn_in), declared.declaration.nodes
    types = {address: node.type for address, node in nodes.items()}
    for pattern in options.only:
        with suppress(NotFound):
            chosen |= select([pattern], types)
    return frozenset(known & reachable(chosen, lambda at: nodes[at].dependencies if at in nodes else ()))
