"""Which element of a list or set became which."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import TypeAlias

from .align import Pair, common_pairs, equal_pairs, gaps, in_order
from .tree import Tree

Fate: TypeAlias = tuple[int | None, int | None]  # old and new index; None for an added or removed element

# A trait that more elements share says little of any, and following it up would take quadratic time.
_MOST_SHARERS = 16
_ALL_BUT_ONE_FIELD = 1_000_000  # outweighs any number of single fields


def list_fates(old: Sequence[Tree], new: Sequence[Tree]) -> Iterator[Fate]:
    """Each element that does not stay as it is, in order."""
    kept = common_pairs([tree.identity for tree in old], [tree.identity for tree in new])
    for gone, come, _ in gaps(kept, range(len(old)), range(len(new))):
        if not gone and not come:
            continue
        for left, right, pair in gaps(in_order(_alike(old, gone, new, come)), gone, come):
            scalars = not any(old[index].parts for index in left) and not any(
                new[index].parts for index in right
            )
            if scalars or len(left) == len(right):
                yield from zip_longest(left, right)
            else:
                yield from ((index, None) for index in left)
                yield from ((None, index) for index in right)
            if pair is not None:
                yield pair


def set_fates(old: Sequence[Tree], new: Sequence[Tree]) -> Iterator[Fate]:
    """Each element that does not stay as it is: the old in their order, and then the added."""
    kept = dict(equal_pairs([tree.identity for tree in old], [tree.identity for tree in new]))
    gone = [index for index in range(len(old)) if index not in kept]
    come = sorted(set(range(len(new))) - set(kept.values()))
    became = dict(_alike(old, gone, new, come))
    yield from ((index, became.get(index)) for index in gone)
    yield from ((None, index) for index in sorted(set(come) - set(became.values())))


def _alike(old: Sequence[Tree], gone: Sequence[int], new: Sequence[Tree], come: Sequence[int]) -> list[Pair]:
    """Pairs of elements that have fields in common, the most alike first."""
    if not gone or not come:
        return []
    sharers: dict[Hashable, list[int]] = defaultdict(list)
    for left in gone:
        for trait, _ in _traits(old[left]):
            sharers[trait].append(left)
    likeness: Counter[Pair] = Counter()
    for right in come:
        for trait, weight in _traits(new[right]):
            if len(sharers[trait]) <= _MOST_SHARERS:
                for left in sharers[trait]:
                    likeness[left, right] += weight
    became: dict[int, int] = {}
    taken: set[int] = set()
    for left, right in sorted(likeness, key=lambda pair: (-likeness[pair], abs(pair[0] - pair[1]), pair)):
        if left not in became and right not in taken:
            became[left] = right
            taken.add(right)
    return list(became.items())


def _traits(element: Tree) -> Iterator[tuple[Hashable, int]]:
    """What another element might share with this one, and how much that would mean."""
    fields = [(step, part.identity) for step, part in element.parts.items() if not part.is_blank]
    if not fields:
        return
    # Squared, because hashes of pairs that differ in a small number lie in a line, so their sums collide.
    shares = [hash(field) ** 2 for field in fields]
    total = sum(shares)
    yield total, _ALL_BUT_ONE_FIELD
    for field, share in zip(fields, shares, strict=True):
        yield field, 1
        yield (total - share, _ALL_BUT_ONE_FIELD) if len(fields) > 1 else ((field[0],), 1)
