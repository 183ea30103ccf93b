"""Renames that lack their `$from`: an object is to go, and one just like it is to be made."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from ..address import Address, address_steps
from ..records.record import ResourceObject
from .moves import is_shift
from .plan import Action, Change, Plan


def likely_moves(plan: Plan) -> dict[Address, Address]:
    """The old address for each new one, where a `$from` would be taken."""
    return {new: old for old, new in _twins(plan) if new not in plan.records[old].metadata.moves_done}


def spent_moves(plan: Plan) -> Iterator[str]:
    """Warnings of a `$from` that seems to be meant again, though the log has it as done."""
    for old, new in _twins(plan):
        if new in plan.records[old].metadata.moves_done:
            yield (
                f"{new} is configured as {old} is now, but its `$from` has been carried out before and does"
                " not run twice. To move it again, use `deed state mv`."
            )


def _twins(plan: Plan) -> list[tuple[Address, Address]]:
    if plan.options.going_back:
        return []
    moved = set(plan.edits.moves.values())
    rows = [
        each
        for each in plan.changes
        if each.action in (Action.CREATE, Action.REPLACE, Action.DELETE)
        if not (each.deposed or each.unmanaged or each.imported or each.address in moved)
        if _configuration(each.prior) != _configuration(each.planned)
    ]
    going, coming = [each for each in rows if each.prior], [each for each in rows if each.planned]
    # Among several that are alike, as in a module that was renamed, the last name may still tell.
    pairs = _unique_pairs(going, coming, lambda address: address_steps(address)[-1])
    pairs |= _unique_pairs(going, coming, lambda address: None)
    return [
        (old, new)
        for old, new in pairs.items()
        if new not in plan.records or new in pairs or is_shift(old, new)
    ]


def _unique_pairs(
    going: list[Change], coming: list[Change], label_of: Callable[[Address], Hashable]
) -> dict[Address, Address]:
    groups: dict[Hashable, tuple[list[Address], list[Address]]] = defaultdict(lambda: ([], []))
    for change in going:
        groups[_configuration(change.prior), label_of(change.address)][0].append(change.address)
    for change in coming if going else ():
        groups[_configuration(change.planned), label_of(change.address)][1].append(change.address)
    return {old[0]: new[0] for old, new in groups.values() if len(old) == len(new) == 1}


def _configuration(obj: ResourceObject | None) -> Hashable:
    return obj and (obj.binding.type, obj.binding.instance, obj.config_fingerprint)
