"""What the planner is told of each object that a rollback or a revert goes back to."""

from collections.abc import Sequence

from ..immutable import immutable
from ..records.record import ResourceObject
from ..values.value import Attributes


@immutable
class EarlierObject:
    object: ResourceObject  # as it was then
    is_held: bool = True  # today's record has this very object
    is_tainted: bool = False
    was_owed_replacing: bool = False  # by its `replace_triggered_by`
    # Where no spec explains it, its node gives every recorded value, and the planner picks from those.
    is_declared_by_value: bool = False
    owned_by_others: frozenset[str] = frozenset()  # attributes that other resources manage
    configs: Sequence[Attributes] = ()  # all that the resource has been given, since that object was made
    has_overlapped: bool = False  # since then, two of the resource's objects have existed side by side
    # The rest is about one that is not held.
    has_namesake: bool = False  # today's has its name, so a read would find that
    was_released: bool = False  # deed let go of it, and never deleted it
    is_wanted: bool = False  # `--reuse` names it
