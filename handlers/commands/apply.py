"""`deed apply`: plan, ask, and make the infrastructure match the spec; or carry out a saved plan."""

from pathlib import Path

from ...domain.errors import InvalidCommand, Refused
from ..operations.apply_result import ApplyResult
from ..operations.operation import Approval, Operation
from ..operations.plan_file import read_plan_file
from ..operations.rounds import apply_in_rounds
from ..operations.source import SavedPlanPart
from ..operations.working_tree import tree_to_compare
from ..options import AuditedCommand, Comparing, Only, RunOptions
from ..project.session import Session


class Apply(AuditedCommand, Comparing, RunOptions):
    destroy: bool = False  # it has no flag, since `deed destroy` is its name


class ApplySaved(AuditedCommand, Only, RunOptions):
    file: Path


def apply(session: Session, command: Apply, approval: Approval) -> ApplyResult:
    if command.against == "recorded":
        raise InvalidCommand(
            "a plan --against recorded cannot be applied: a capture is not the estate",
            hint="Drop --against recorded.",
        )
    if command.delete_unmanaged and command.against != "live":
        raise InvalidCommand("--delete-unmanaged needs --against live", hint="Give both, or neither.")
    operation = Operation.start(session, "destroy" if command.destroy else "apply", command, approval)
    tree, options = tree_to_compare(operation, command)
    return apply_in_rounds(operation, tree, options)[1]


def apply_saved(session: Session, command: ApplySaved, approval: Approval) -> ApplyResult:
    """It does only the plan's own rows: what the plan deferred is left, and listed."""
    session.limit_waits(command.lock_timeout)
    store = session.open_for_writing(create=False)
    file = read_plan_file(command.file, store)
    # Approvals are of the plan in the log alone.
    if file.recipe or store.team_state.proposal(file.header.txn):
        raise Refused(f"{command.file} claims to be a proposal", hint=f"Run `deed apply {file.header.txn}`.")
    kind = "destroy" if file.options.purpose == "destroy" else "apply"
    operation = Operation.start(session, kind, command, Approval(approval.review))
    return apply_in_rounds(
        operation,
        SavedPlanPart(file.header.position, command.only, file=file, exclude=command.exclude),
        file.options,
    )[1]
