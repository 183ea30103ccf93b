"""A proposal is a saved plan that is kept in the log. Its values are sealed, and its actions readable."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...domain.address import Address
from ...domain.errors import BrokenLog
from ...domain.events import Proposed
from ...domain.plans.apply_events import claim_of_rows
from ...domain.plans.plan import Plan
from ...domain.values.packing import pack, unpack
from ...store.blobs import Blobs
from ...store.store import Store
from .operation import Operation
from .plan_file import PlanHeader, SavedPlan
from .plan_result import PlanResult
from .saved_plan import as_saved
from .source import RevertedTransaction, Revision

if TYPE_CHECKING:
    from .prepare import PreparedPlan


def keep_proposal(
    operation: Operation, store: Store, prepared: "PreparedPlan", result: PlanResult, co_author: str | None
) -> Proposed:
    """The caller holds the commit lock. The plan gets a commit of its own, which a proof can leave out."""
    saved, blobs, plan = as_saved(operation, prepared, result), Blobs(store), prepared.plan
    digest = blobs.put(pack([saved.header.model_dump(mode="json"), saved.to_data()]))
    store.commit(blobs.events(), operation.session.caller.signer)
    store.catch_up()
    undoing = {Revision: "rollback", RevertedTransaction: "revert"}.get(type(prepared.desired.source))
    listed = tuple(_listed(plan))
    claim = claim_of_rows(plan)
    return Proposed(
        txn=saved.header.txn,
        kind=undoing or ("destroy" if plan.options.purpose == "destroy" else "apply"),
        plan=digest,
        actions=listed,
        relies_on=tuple(sorted((claim.reads | claim.writes) - {address for address, _ in listed})),
        approvals=result.approvals_needed,
        co_author=co_author,
    )


def proposed_plan(store: Store, proposed: Proposed) -> SavedPlan:
    assert proposed.plan is not None
    blobs = Blobs(store)
    content, sealed_by = blobs.get(proposed.plan), blobs.key_of(proposed.plan)
    if sealed_by is None or store.keyring.key(sealed_by).digest(content) != proposed.plan:
        raise BrokenLog(
            f"the plan of proposal {proposed.txn} has been exchanged for another", hint="Propose it again."
        )
    stored, data = unpack(content)
    header = PlanHeader.model_validate(stored)
    if header.txn != proposed.txn:
        raise BrokenLog(f"proposal {proposed.txn} holds the plan of another", hint="Propose it again.")
    return SavedPlan.from_data(header, data)


def _listed(plan: Plan) -> Iterator[tuple[Address, str]]:
    yield from plan.actions
    yield from ((each.address, "import") for each in plan.changes if each.imported or each.unmanaged)
    yield from ((address, "move") for address in plan.edits.moves.values())
    yield from ((address, "forget") for address in (*plan.edits.forget, *plan.stale_data))
    yield from ((each.address, "reinstate") for each in plan.edits.reinstate)
    yield from ((each.address, "amend") for each in plan.changes if each.amendments)
    yield from ((each.name, "output") for each in plan.outputs if each.is_work)
