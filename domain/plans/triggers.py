"""`replace_triggered_by`: whether a row's change calls for another resource's replacement."""

from ..providers.contract import differs_at
from ..values.value import ValuePath
from .plan import Action, Change


def fires(change: Change, path: ValuePath, planner_version: int) -> bool:
    if change.action not in (Action.UPDATE, Action.REPLACE):
        return False
    if not (path and change.block and change.prior and change.planned):
        return True
    before, after = change.prior.object.attributes, change.planned.object.attributes
    return differs_at(change.block, before, after, path if planner_version > 1 else path[:1])
