"""`replace_triggered_by`: whether a row's change calls for another resource's replacement."""

from collections.abc import Mapping

from ..address import Address
from ..config.nodes import Node, Trigger
from ..providers.contract import differs_at
from ..records.record import Record
from ..values.value import is_known, value_at
from .plan import Action, Change


class Triggers:
    def __init__(
        self, changes: Mapping[Address, Change], records: Mapping[Address, Record], planner_version: int
    ) -> None:
        self._changes, self._records, self._planner_version = changes, records, planner_version

    def call_for_replacing(self, node: Node) -> bool:
        record = self._records.get(node.address)
        is_owed = bool(node.lifecycle.replace_triggered_by and record and record.metadata.triggered_by)
        return is_owed or bool(self.fired(node, record))

    def fired(self, node: Node, record: Record | None) -> list[Change]:
        """The rows of this plan that call for the node's replacement."""
        return [
            change
            for trigger in node.lifecycle.replace_triggered_by
            if (change := self._changes.get(trigger.address)) and self._fires(trigger, change, record)
        ]

    def _fires(self, trigger: Trigger, change: Change, dependent: Record | None) -> bool:
        if change.action is Action.CREATE and self._planner_version > 1:
            gone = self._records.get(change.address)
            before = gone and gone.attributes
            if not (before or (dependent and change.address in dependent.metadata.dependencies)):
                return False  # it is new, and not made again
        elif change.action in (Action.UPDATE, Action.REPLACE):
            before = change.prior and change.prior.object.attributes
        else:
            return False
        if not (trigger.path and change.block and change.planned):
            return True
        path = trigger.path if self._planner_version > 1 else trigger.path[:1]
        after = change.planned.object.attributes
        if before is None:
            # The apply that took its old object out of the records noted whether a known value changed.
            return not is_known(value_at(after, path))
        return differs_at(change.block, before, after, path)
