"""Two records can come to hold one real object: where an id is a name, a read finds the successor."""

from ..address import Address
from ..records.object_identity import SharedObjects
from ..records.record import ResourceObject
from ..text_output import command_line
from .plan import Action, Obstacle, Plan

_DELETING = (Action.DELETE, Action.REPLACE)


def spare_what_stays(plan: Plan) -> None:
    """A second record that is to go is only forgotten. One that is to be replaced is blocked."""
    doomed = [
        (change, change.prior)
        for change in plan.changes
        if change.action in _DELETING and change.prior and not change.obstacle
        if change.address not in plan.options.allow_destroy and not change.deposed
    ]
    if not doomed:
        return
    staying = SharedObjects(_staying(plan).items())
    for change, obj in doomed:
        for holder in staying.holders_of(obj)[:1]:
            record = plan.records.get(change.address)
            if (
                change.action is Action.DELETE
                and record
                and not record.deposed
                and plan.options.planner_version > 1
            ):
                change.shared_with = holder
                continue
            change.obstacle = Obstacle(
                f"{holder} holds the same real object, and would lose it",
                f"Forget this record with `deed state rm {command_line(change.address)}`.",
            )


def _staying(plan: Plan) -> dict[Address, ResourceObject]:
    """Each as it was read, where it was."""
    objects = {at: each.current for at, each in plan.records.items() if each.metadata.mode == "managed"}
    for change in plan.changes:
        if change.mode == "managed" and not change.deposed and (change.reading or change.prior):
            objects[change.address] = None if change.action in _DELETING else change.prior
    return {address: obj for address, obj in objects.items() if obj}
