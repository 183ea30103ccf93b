"""Proposals: who has approved each, who still could, and what it would change."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...domain.address import Address
from ...domain.config.nodes import Declaration
from ...domain.errors import DeedError
from ...domain.events import Proposed
from ...domain.records.record import Output
from ...domain.secrets.named_inputs import secret_looking_inputs
from ...domain.values.schema import Block
from ...domain.values.value import NO_PATHS, WHOLE
from ..documents import own_fields
from ..operations.plan_result import PlanResult, PlanRow
from ..operations.proposal import proposed_plan
from ..operations.saved_plan import describe_saved
from ..project.session import Session
from ..queries.proposals import ProposalView, find_proposal, proposal_view, proposal_views
from .plan_view import row_change, sides
from .recorded import Recorded
from .redaction import Withholder
from .view_model import ViewModel

_MOST_CHANGES = 200
_NAMED_IN_A_LINE = 3


def open_proposals(model: ViewModel) -> list[dict[str, Any]]:
    """Newest first."""
    views = proposal_views(model.recorded.store) if model.recorded else ()
    return [_described(model, each) for each in views if each.is_open]


def proposal(model: ViewModel, recorded: Recorded, session: Session, name: str) -> dict[str, Any]:
    proposed = find_proposal(recorded.store, name)
    try:
        changes, trouble = list(_changes(model, recorded, session, proposed)), None
    except DeedError as error:
        changes = [_change(address, "", action, []) for address, action in proposed.actions]
        trouble = model.withholder.text_without_literals(error.what)
    return _described(model, proposal_view(recorded.store, proposed)) | {
        "changes": changes[:_MOST_CHANGES],
        "changes_left": len(changes[_MOST_CHANGES:]),
        "trouble": trouble,
    }


def _described(model: ViewModel, view: ProposalView) -> dict[str, Any]:
    text = model.withholder.text
    next_step = {"waiting": "approve", "approved": "apply"}.get(view.status)
    addresses = list(dict.fromkeys(address for address, _ in view.actions))
    plain = "id", "kind", "status", "author", "co_author", "created", "team_change"
    return {
        **{
            name: getattr(view, name) for name in (*plain, "approvals_needed", "approved_by", "could_approve")
        },
        "reason": view.reason and text(view.reason),
        "stale": view.stale and text(view.stale),
        "addresses": addresses[:_NAMED_IN_A_LINE],
        "more": len(addresses[_NAMED_IN_A_LINE:]),
        "reviews": [
            own_fields(each) | {"reason": each.reason and text(each.reason)} for each in view.reviews
        ],
        "command": next_step and model.command(next_step, view.id),
        "show": model.command("show", view.id),
    }


def _changes(
    model: ViewModel, recorded: Recorded, session: Session, proposed: Proposed
) -> Iterator[dict[str, Any]]:
    if proposed.plan is None:
        return
    saved = proposed_plan(recorded.store, proposed)
    hidden, revealed = (describe_saved(session, recorded.store, saved, reveal=each) for each in (False, True))
    # What it learns serves this answer alone, so that looking at it changes no other.
    withholder = Withholder(beside=model.withholder)
    declared = saved.snapshot and model.declared_in(saved.snapshot, withholder, recorded.store)
    declaration = declared and declared.declaration
    block_of = partial(_block, model, declaration)
    if saved.snapshot:
        inputs = secret_looking_inputs(saved.snapshot, declaration)
        withholder.learn_marked([each.text for each in inputs])
    for row in revealed.rows:
        for side in sides(row):
            withholder.learn(block_of(row), side)
    for row in hidden.rows:
        if row.action != "no-op":
            attributes = row_change(row, block_of(row), withholder)["attributes"]
            yield _change(row.address, row.type, row.action, attributes) | {
                "moved_from": row.moved_from,
                "deposed": row.deposed,
            }
    yield from _outputs(recorded, hidden, withholder)


def _outputs(recorded: Recorded, plan: PlanResult, withholder: Withholder) -> Iterator[dict[str, Any]]:
    now = {each.name: each for each in recorded.outputs(None)}
    for row in plan.outputs:
        if row.action != "no-op":
            old, new = now.get(row.name), Output(row.name, row.value, WHOLE if row.sensitive else NO_PATHS)
            value = {
                "name": "value",
                "before": withholder.output(old, new),
                "after": withholder.output(new, old),
            }
            yield _change(row.name, "output", row.action, [value])


def _block(model: ViewModel, declaration: Declaration | None, row: PlanRow) -> Block | None:
    """By the proposal's own spec, since its reader may have another branch checked out."""
    node = declaration and declaration.nodes.get(row.address)
    if node and node.provider:
        return model.schemas.block(node.provider.source, row.mode, row.type)
    kind = model.kind_of(row.address, model.rows(None).get(row.address))
    return model.schemas.block(kind[0], row.mode, row.type) if kind else None


def _change(address: Address, type: str, action: str, attributes: list[Any]) -> dict[str, Any]:
    return {"address": address, "type": type, "action": action, "attributes": attributes}
