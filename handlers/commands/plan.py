"""`deed plan`: what an apply would do. It changes no resource, record or revision, and takes no lock."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from ...domain.errors import InvalidCommand
from ...store.files import real_path
from ..operations.lock_timeout import replan_while_locked
from ..operations.operation import Operation
from ..operations.pipeline import plan_and_record, preview
from ..operations.plan_result import PlanResult
from ..operations.working_tree import tree_to_compare
from ..options import AuditedCommand, Comparing, Flag, LockTimeout, Policies, Propose
from ..project.output_files import refuse_to_overwrite_another_kind
from ..project.session import Session


class Plan(AuditedCommand, Comparing, Policies, LockTimeout, Propose):
    IGNORED_FLAGS = ("accept_vanished",)
    IGNORED_KEYWORDS = ("delete_unmanaged",)

    record: Annotated[bool, Flag("Write nothing to the project or the log.", names=("--no-record",))] = True
    out: Annotated[Path | None, Flag("Save it, sealed, for `deed apply FILE`.", "FILE")] = None
    reserve: Annotated[str | None, Flag("Keep others from what it changes.", "DURATION")] = None
    capture: Annotated[Path | None, Flag("Write what was read, for --against recorded.", "FILE")] = None


def plan(session: Session, command: Plan) -> PlanResult:
    _refuse_what_cannot_be_done(command)
    operation = Operation.start(session, "plan", command)
    tree, options = tree_to_compare(operation, command, reads_all=command.capture is not None)
    if command.record:
        keep_answers = command.out is not None
        prepared, result = plan_and_record(
            operation, tree, options, reserve=command.reserve, keep_answers=keep_answers
        )
    else:
        prepared, result = replan_while_locked(
            operation, lambda: preview(operation, tree, options), lambda each: each[0].plan
        )
    if command.capture:
        from ...domain.plans.capture import captured_objects_of
        from ..operations.capture_file import write_capture

        write_capture(command.capture, captured_objects_of(prepared.plan))
        session.note(f"Captured in {command.capture}.")
    if command.out is None or result.exit_code == 1:
        return result
    from ..operations.plan_file import write_plan_file
    from ..operations.saved_plan import as_saved

    write_plan_file(command.out, as_saved(operation, prepared, result), session.open_for_writing())
    return replace(result, saved_to=command.out)


def _refuse_what_cannot_be_done(command: Plan) -> None:
    if command.propose and (command.out or not command.record or command.against == "recorded"):
        raise InvalidCommand(
            "a proposal is kept in the log, and is a plan that can be applied",
            hint="Drop --out, --no-record and --against recorded.",
        )
    if not command.record and (command.out or command.reserve):
        raise InvalidCommand("a plan that is saved or reserves must be recorded", hint="Drop --no-record.")
    if command.against == "recorded" and (command.out or command.reserve):
        raise InvalidCommand(
            "a plan --against recorded cannot be applied, so it is not saved and reserves nothing",
            hint="Drop --out and --reserve, or plan against the providers.",
        )
    if command.capture and command.against in ("state", "recorded"):
        raise InvalidCommand(
            f"--against {command.against} reads nothing to capture", hint="Drop one of them."
        )
    if command.capture and command.against == "changed":
        raise InvalidCommand("a capture holds every resource", hint="Drop --against changed.")
    if command.capture and not real_path(command.capture).parent.is_dir():
        raise InvalidCommand(f"--capture: there is no directory {command.capture.parent}", hint="Make it.")
    if command.out:
        refuse_to_overwrite_another_kind(command.out, "a saved plan", b'"format"', b'"position"')
    if command.capture:
        refuse_to_overwrite_another_kind(command.capture, "a capture", b"format", b"resources")
