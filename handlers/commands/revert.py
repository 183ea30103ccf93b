"""`deed revert`: undo one transaction, as a new one, and keep later work."""

from ...domain.errors import NotFound, Refused
from ...store.store import Store
from ..operations.apply_result import ApplyResult
from ..operations.operation import Approval, Operation
from ..operations.plan_result import PlanResult
from ..operations.source import RevertedTransaction
from ..operations.undo import Undo, plan_undo, undo
from ..project.session import Session
from ..queries.revisions import transaction_of
from ..views.way_back import with_way_back


class Revert(Undo):
    pass


def plan_revert(session: Session, command: Revert) -> PlanResult:
    operation = Operation.start(session, "plan", command)
    return plan_undo(operation, _transaction(session.open_for_writing(create=False), command), command)


def revert(session: Session, command: Revert, approval: Approval) -> ApplyResult:
    operation = Operation.start(session, "revert", command, approval)
    store = session.open_for_writing(create=False)
    return with_way_back(operation, store, undo(operation, store, _transaction(store, command), command))


def _transaction(store: Store, command: Revert) -> RevertedTransaction:
    row = transaction_of(store, command.moment)
    if row.outcome is None:
        raise Refused(f"txn {row.opened.txn} is still running", hint="Try again when it ends.")
    if row.revision is None:
        raise NotFound(
            f"txn {row.opened.txn} changed nothing, so there is nothing to revert", hint="See `deed log`."
        )
    return RevertedTransaction(row.opened.txn, command.only)
