"""Telling when a plan would bring back what a rollback took away."""

from ..plans.drift import same_but_for_blanks
from ..plans.plan import Action, Change
from ..records.record import Record
from ..values.value import is_known


def redoes(change: Change, before_rollback: Record | None, after_rollback: Record | None) -> bool:
    if change.action is Action.DELETE:
        return before_rollback is None and after_rollback is not None
    if after_rollback is None:
        return before_rollback is not None and (change.action is Action.CREATE or change.imported)
    if before_rollback is None or change.planned is None or change.action is Action.NOOP:
        return False
    undone, restored = before_rollback.attributes or {}, after_rollback.attributes or {}
    planned = change.planned.object.attributes
    settable = {name for name in planned if _is_settable(change, name)}
    return any(
        is_known(planned[name])
        and same_but_for_blanks(planned[name], undone.get(name))
        and not same_but_for_blanks(planned[name], restored.get(name))
        for name in settable
    )


def _is_settable(change: Change, name: str) -> bool:
    attribute = change.block.attributes.get(name) if change.block else None
    return attribute is None or attribute.required or attribute.optional
