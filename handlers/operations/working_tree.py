"""The working tree as a source, for the commands that compare it with the estate."""

from dataclasses import replace

from ... import spec
from ...domain.errors import InvalidCommand
from ...domain.plans.plan import PlanOptions
from ..options import Comparing, SpecInputs
from ..project.working_spec import has_spec, load_snapshot, working_snapshot
from .operation import Operation
from .source import WorkingTree


def load_tree(operation: Operation, inputs: SpecInputs) -> WorkingTree:
    session = operation.session
    snapshot = working_snapshot(session, inputs)
    if snapshot.language == "hcl":
        from ..project.terraform_root import refuse_to_start_beside_a_state

        refuse_to_start_beside_a_state(session, snapshot)
        if spec.has_files(session.root):
            session.note(
                "Warning: the .cue files here are no part of the spec."
                ' To make them the spec, set language = "cue" in deed.toml.'
            )
    return WorkingTree(snapshot, load_snapshot(snapshot, operation.resolver).declaration)


def tree_to_compare(
    operation: Operation, command: Comparing, *, reads_all: bool = False
) -> tuple[WorkingTree, PlanOptions]:
    session, capture = operation.session, None
    reads_all = reads_all or command.against in ("live", "recorded")
    if command.against is None and not reads_all:
        command = command.model_copy(update={"against": session.location.settings.against})
    options = command.plan_options()
    if command.against == "live":
        from .listing_scope import scope_of

        options = replace(options, scope=scope_of(session))
    if command.recorded:
        from .capture_file import read_capture

        capture = read_capture(command.recorded)
    if command.destroy and not has_spec(session):
        session.require_project()
        if command.tags:  # whoever took -t for a target would lose everything
            raise InvalidCommand(
                f"there is no spec to take the tag {next(iter(command.tags))}",
                hint="Drop -t. To destroy only a part, use --only.",
            )
        tree = WorkingTree()
    else:
        tree = load_tree(operation, command)
    return replace(tree, capture=capture, reads_all=reads_all), options
