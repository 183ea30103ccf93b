"""A plan as policies read it: every value is there, and the secret ones are marked."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..address import address_steps, format_address
from ..values.value import UNKNOWN, Marked, ValuePath, map_leaves, untyped
from .plan import UNPLANNED, Action, Change, Plan

PLAN_FORMAT = 1

# Every field that the document can have. Keys within those that have no entry of their own are free.
_FIELDS = {
    (): "format created now actor reason git_revision environment stats providers destroy summary changes"
    " outputs approvals",
    ("approvals",): "min",  # a rule sets this one, and no plan has it
    ("summary",): "add change destroy read",
    ("stats",): "total planned declared recorded refreshed not_read drifted unchanged opened called listed",
    ("changes",): "",
    (
        "changes",
        0,
    ): "addr mode type name action provider reasons requires_replace before after refreshed drifted"
    " dependencies",
}
# What a rule is tried on before there is a plan, only to see which fields it has.
BLANK_DOCUMENT = Marked({"changes": [{}]})


def fields_at(path: ValuePath) -> tuple[str, ...] | None:
    """None where any key may be."""
    names = _FIELDS.get(tuple(0 if isinstance(step, int) else step for step in path))
    return None if names is None else tuple(names.split())


def plan_document(plan: Plan, about: Mapping[str, Any]) -> tuple[Marked, list[Change]]:
    """The document, and the change behind each of its `changes`. `about` gives its other top-level keys."""
    moved = set(plan.edits.moves.values())
    changes = [
        each
        for each in plan.changes
        if (each.is_work or each.address in moved) and each.action not in UNPLANNED
    ]
    counts = Counter(change.action for change in changes)
    secret: set[ValuePath] = set()
    for number, change in enumerate(changes):
        either = {path for obj in (change.prior, change.planned) if obj for path in obj.secret}
        secret |= {("changes", number, side, *path) for side in ("before", "after") for path in either}
    outputs = {each.name: each.after for each in plan.outputs if each.after}
    secret |= {("outputs", name, *path) for name, output in outputs.items() for path in output.secret}
    document = {
        "format": PLAN_FORMAT,
        **{key: value for key, value in about.items() if value is not None},
        **({"destroy": True} if plan.options.purpose == "destroy" else {}),
        "summary": {
            "add": counts[Action.CREATE] + counts[Action.REPLACE],
            "change": counts[Action.UPDATE],
            "destroy": counts[Action.DELETE] + counts[Action.REPLACE],
            "read": counts[Action.READ],
        },
        "changes": [_entry(change, change.address in moved) for change in changes],
        "outputs": {name: _plain(output.value) for name, output in outputs.items()},
    }
    return Marked(document, frozenset(secret)), changes


def _entry(change: Change, is_moved: bool) -> dict[str, Any]:
    obj, acts = change.planned or change.prior, change.action is not Action.NOOP
    optional = {
        "provider": obj and obj.binding.instance.key,
        "reasons": [change.reason] if change.reason else None,
        "requires_replace": [format_address(path[:1]) for path in change.forcing],
        "before": acts and change.prior and _plain(change.prior.object.attributes),
        "after": acts
        and change.action is not Action.READ
        and change.planned
        and _plain(change.planned.object.attributes),
        "refreshed": change.reading and change.reading.was_read,
        "drifted": change.reading and bool(change.reading.drifted or change.reading.found is None),
        "dependencies": list(change.dependencies),
    }
    return {
        "addr": change.address,
        "mode": change.mode,
        "type": change.type,
        "name": str(address_steps(change.address)[-1]),
        "action": "move" if is_moved and not acts else change.action.value,
        **{key: value for key, value in optional.items() if value},
    }


def _plain(value: Any) -> Any:
    return map_leaves(untyped(value), lambda leaf: {"$unknown": True} if leaf is UNKNOWN else leaf)
