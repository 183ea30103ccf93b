"""`deed diff`: a plan as the changes alone. It writes no byte to the project or the log."""

from dataclasses import replace
from typing import get_args

from ...domain.diff import Dependency, Diff, DiffAction, ResourceDiff
from ..operations.operation import Operation
from ..operations.pipeline import preview
from ..operations.plan_result import PlanNotKnown, PlanRow
from ..operations.policies import refuse_violations
from ..operations.working_tree import tree_to_compare
from ..options import Command, Comparing, Policies
from ..project.session import Session

_ACTIONS: dict[str, DiffAction] = {action: action for action in get_args(DiffAction)}


class DiffSpec(Command, Comparing, Policies):
    IGNORED_FLAGS = ("meta", "lock_timeout", "accept_vanished")
    IGNORED_KEYWORDS = ("reason", "delete_unmanaged")


def diff(session: Session, command: DiffSpec) -> Diff:
    operation = Operation.start(session, "plan", command)
    _, result = preview(operation, *tree_to_compare(operation, command))
    if result.status == "unknown":
        raise PlanNotKnown(result)
    refuse_violations(result.violations)
    for waiting in result.deferred:
        session.note(f"{waiting} can be compared only after these changes are applied.")
    if result.excluded:
        session.note(f"--exclude left out: {', '.join(result.excluded)}")
    rows = [row for row in result.rows if row.action in _ACTIONS]
    actions: dict[str, DiffAction] = {row.address: _ACTIONS[row.action] for row in rows if not row.deposed}
    found = Diff.of((_resource(row, actions) for row in rows), unchanged=result.stats.unchanged)
    found = replace(found, policy_changes=tuple((each.policy, each.change) for each in result.policy_changes))
    if found.changed() or result.status == "clean":
        return found
    session.note("No resource would change, but an apply has something to record. `deed plan` shows it.")
    return replace(found, changes_records=True)


def _resource(row: PlanRow, actions: dict[str, DiffAction]) -> ResourceDiff:
    # With no change of its own and no dependency behind it, an update reads as a change made outside deed.
    behind: list[tuple[str, DiffAction]] = [
        (address, actions[address])
        for address in row.dependencies
        if actions.get(address) in ("update", "replace") and not row.undoes_drift
    ]
    return ResourceDiff(
        row.address,
        row.type,
        _ACTIONS[row.action],
        row.reason,
        tuple(Dependency(address, action) for address, action in behind),
        tuple(address for address, action in behind if action == "replace"),
        () if row.undoes_drift else row.changes,
    )
