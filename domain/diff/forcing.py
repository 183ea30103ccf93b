"""Which changes are behind the paths for which a provider asks for a replacement."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..values.value import Paths, ValuePath, is_covered
from .change import AttributeChange


def explained_paths(forcing: Sequence[ValuePath], changes: Sequence[AttributeChange]) -> Paths:
    """The forcing paths that have a change at, below or above them."""
    if not forcing:
        return frozenset()
    changed = frozenset(change.steps for change in changes)
    holders = _with_ancestors(changed)
    return frozenset(path for path in forcing if path in holders or is_covered(path, changed))


def mark_forcing(changes: Sequence[AttributeChange], forcing: Sequence[ValuePath]) -> list[AttributeChange]:
    if not forcing or not changes:
        return list(changes)
    explained = explained_paths(forcing, changes)
    holders = _with_ancestors(change.steps for change in changes)
    # Providers compare by index, so they may name an element that has only shifted. The cause is then
    # among the changes to the nearest value around it.
    causes = explained | {
        max(_with_ancestors([path]) & holders, key=len) for path in forcing if path not in explained
    }
    around = _with_ancestors(causes)
    return [
        replace(change, forces_replacement=True)
        if change.steps in around or is_covered(change.steps, causes)
        else change
        for change in changes
    ]


def _with_ancestors(paths: Iterable[ValuePath]) -> set[ValuePath]:
    return {path[:length] for path in paths for length in range(len(path) + 1)}
