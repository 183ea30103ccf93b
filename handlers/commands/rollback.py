"""`deed rollback`: plan the way back to a revision, and apply it as a new transaction."""

from typing import Annotated

from ...domain.errors import DeedError
from ...store.store import Store
from ..operations.apply_result import ApplyResult
from ..operations.operation import Approval, Operation
from ..operations.plan_result import PlanResult
from ..operations.source import Revision
from ..operations.undo import Undo, plan_undo, undo
from ..options import Flag
from ..project.session import Session
from ..queries.revisions import revision_of
from ..views.way_back import with_way_back


class Rollback(Undo):
    records_only: Annotated[bool, Flag("Mend the records, and touch nothing real.")] = False


def plan_rollback(session: Session, command: Rollback) -> PlanResult:
    operation = Operation.start(session, "plan", command)
    return plan_undo(operation, _revision(session.open_for_writing(create=False), command), command)


def rollback(session: Session, command: Rollback, approval: Approval) -> ApplyResult:
    operation = Operation.start(session, "rollback", command, approval)
    store = session.open_for_writing(create=False)
    return with_way_back(operation, store, undo(operation, store, _revision(store, command), command))


def _revision(store: Store, command: Rollback) -> Revision:
    if command.records_only and command.propose:
        raise DeedError("--records-only cannot be proposed", hint="An admin can run it with no approvals.")
    if command.records_only and (command.only or command.exclude):
        flag = "--only" if command.only else "--exclude"
        raise DeedError(f"--records-only and {flag} cannot be used together", hint="Drop one of them.")
    if command.records_only and command.reuse:
        raise DeedError("--records-only and --reuse cannot be used together", hint="Drop one of them.")
    return Revision(revision_of(store, command.moment), command.records_only)
