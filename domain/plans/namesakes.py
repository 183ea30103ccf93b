"""Going back makes an object whose name another still has. That one must go first, whatever its flags."""

from collections import defaultdict
from collections.abc import Iterator

from ..records.record import ResourceObject
from .plan import Action, Change, Plan

_NAMING = ("name", "filename")


def names_of(obj: ResourceObject) -> set[tuple[str, str]]:
    """Each attribute that names the object, with its value."""
    attributes = obj.object.attributes
    return {
        (name, value)
        for name, value in attributes.items()
        if isinstance(value, str) and value and (name in _NAMING or value == attributes.get("id"))
    }


def has_name_of(planned: ResourceObject, existing: ResourceObject) -> bool:
    shared = {name for name, value in names_of(existing) if planned.object.attributes.get(name) == value}
    one, other = sorted((planned.binding.type, existing.binding.type), key=len)
    is_alike = other.startswith(one) or "filename" in shared  # a later edition of a type has a suffix
    return bool(shared) and is_alike and planned.binding.instance.source == existing.binding.instance.source


def namesakes(plan: Plan) -> Iterator[tuple[Change, Change]]:
    """Each row that deletes an object, with a row that makes one of the same name."""
    going: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in plan.changes:
        if change.action in (Action.DELETE, Action.REPLACE) and change.prior:
            for name in names_of(change.prior):
                going[name].append(change)
    for made in plan.changes if going else ():
        if made.action not in (Action.CREATE, Action.REPLACE) or made.planned is None:
            continue
        earlier = plan.earlier.get(made.address)
        texts = (each for each in made.planned.object.attributes.items() if isinstance(each[1], str))
        for doomed in (each for name, text in texts for each in going.get((name, str(text)), ())):
            can_coexist = doomed is made and earlier is not None and earlier.has_overlapped
            if doomed.prior and has_name_of(made.planned, doomed.prior) and not can_coexist:
                yield doomed, made
